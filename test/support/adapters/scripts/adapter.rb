require "dalli"
require "logger"

Dalli.logger = Logger.new($stderr)
$stdout.sync = true
client = Dalli::Client.new(ARGV.drop(1))
$stdin.each_line do |line|
  verb, key, value = line.split
  case verb
  when "get", "incr"
    found = verb == "get" ? client.get(key, raw: true) : client.incr(key, 1)
    puts found ? "value #{found}" : "no"
  when "delete" then puts client.delete(key) ? "ok" : "no"
  else puts client.public_send(verb, key, value, nil, raw: true) ? "ok" : "no"
  end
rescue StandardError => e
  puts "error #{e.inspect}"
end
