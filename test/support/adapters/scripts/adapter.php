<?php
$isLibmemcached = $argv[1] == "php-memcached";
$client = $isLibmemcached ? new Memcached() : new Memcache();
foreach (array_slice($argv, 2) as $server) {
    [$host, $port] = explode(":", $server);
    $client->addServer($host, (int) $port);
}
set_error_handler(function ($level, $message) use (&$notice) {
    $notice = $level == E_DEPRECATED ? $notice : $message;
});

while ($line = fgets(STDIN)) {
    [$verb, $key, $value] = array_pad(explode(" ", trim($line)), 3, null);
    $notice = null;
    $result = match ($verb) {
        "get", "delete" => $client->$verb($key),
        "incr" => $client->increment($key),
        default => $client->$verb($key, $value),
    };
    if ($isLibmemcached && !in_array($client->getResultCode(), [Memcached::RES_SUCCESS, Memcached::RES_NOTFOUND, Memcached::RES_NOTSTORED])) {
        $notice = $client->getResultMessage();
    }
    echo $notice ? "error " . strtr($notice, "\r\n", "  ") : ($result === false ? "no" : ($result === true ? "ok" : "value $result")), "\n";
}
