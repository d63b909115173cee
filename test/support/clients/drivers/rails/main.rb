require "active_support"
require "active_support/cache"

config = ActiveSupport::OrderedOptions.new

{{snippets}}

# As Rails makes Rails.cache.
cache = ActiveSupport::Cache.lookup_store(*config.cache_store)
Dalli.logger = Logger.new($stderr, level: :error)
$stdout.sync = true
puts "ready"
$stdin.each_line do |line|
  command, key, value = line.split
  case command
  when "get" then found = cache.read(key)
  when "set" then cache.write(key, value)
  when "delete" then cache.delete(key)
  end
  puts "ok #{found}"
rescue StandardError => error
  puts "error #{error.inspect}"
end
