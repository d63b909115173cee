require "dalli"

Dalli.logger.level = Logger::FATAL
cache = Dalli::Client.new(ARGV[0], username: "shop", password: "second")
(1..3).each { |n| cache.set("shop:#{n}", n) }

{
  multiget: -> { cache.get_multi("bank:1", "shop:1").values.join(" ") },
  get: -> { cache.get("bank:1") },
  set: -> { cache.set("bank:1", 1) },
  incr: -> { cache.incr("bank:1") }
}.each do |name, request|
  result = begin
    request.call
  rescue Dalli::DalliError
    nil
  end
  puts "#{name}: #{result || "refused"}, then #{(1..3).map { |n| cache.get("shop:#{n}") }.join(" ")}"
end
