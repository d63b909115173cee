<?php
// Has a write refused, and reads right after it, through the memcached extension.
$cache = new Memcached();
$cache->setOption(Memcached::OPT_BINARY_PROTOCOL, true);
$cache->setSaslAuthData(getenv('USERNAME'), getenv('PASSWORD'));
[$host, $port] = explode(':', getenv('ADDRESS'));
$cache->addServer($host, (int) $port);

echo $cache->set('secret', 'changed') ? 'stored' : 'refused', ', ', $cache->get('secret'), "\n";
