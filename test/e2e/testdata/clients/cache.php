<?php
// Stores, reads and deletes through the memcached extension.
$cache = new Memcached();
if (getenv('PASSWORD')) {
    $cache->setOption(Memcached::OPT_BINARY_PROTOCOL, true);
    $cache->setSaslAuthData(getenv('USERNAME'), getenv('PASSWORD'));
}
[$host, $port] = explode(':', getenv('ADDRESS'));
$cache->addServer($host, (int) $port);

$keys = array_map(fn ($i) => "php:$i", range(0, 99));
$cache->setMulti(array_combine($keys, range(0, 99)));
$cache->increment('php:0', 5);
$cache->delete('php:99');
$found = $cache->getMulti($keys);
echo count($found), ' ', $found['php:0'], "\n";
