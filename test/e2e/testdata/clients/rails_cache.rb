# Stores, reads and deletes through Rails' cache store.
require "active_support"
require "active_support/cache"
require "dalli"
require "openssl"

Dalli.logger = Logger.new($stderr)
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
# Dalli 3.0.6 cannot read several keys at once over TLS, from any server.
found = ENV["CA_FILE"] ? keys.to_h { |key| [key, cache.read(key, raw: true)] }.compact : cache.read_multi(*keys, raw: true)
puts "#{found.size} #{found[keys.first]}"
