# Stores, reads and deletes through Rails' cache store.
require "active_support"
require "active_support/cache"
require "openssl"

options = {}
options.merge!(username: ENV["USERNAME"], password: ENV["PASSWORD"]) if ENV["PASSWORD"]
if ENV["CA_FILE"]
  options[:ssl_context] = OpenSSL::SSL::SSLContext.new.tap { |context| context.set_params(ca_file: ENV["CA_FILE"]) }
end
cache = ActiveSupport::Cache.lookup_store(:mem_cache_store, ENV.fetch("ADDRESS"), options)

keys = Array.new(100) { |i| "rails:#{i}" }
keys.each_with_index { |key, i| cache.write(key, i, raw: true) }
cache.increment(keys.first, 5)
cache.delete(keys.last)
found = cache.read_multi(*keys, raw: true)
puts "#{found.size} #{found[keys.first]}"
