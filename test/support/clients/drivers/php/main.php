<?php

{{snippets}}

echo "ready\n";
while ($line = fgets(STDIN)) {
    $arguments = explode(' ', trim($line));
    $command = array_shift($arguments);
    try {
        $result = function_exists('acknowledged') ? acknowledged($cache, $command, ...$arguments) : $cache->$command(...$arguments);
        echo 'ok ', $command === 'get' ? $result : '', "\n";
    } catch (Exception $error) {
        echo 'error ', $error->getMessage(), "\n";
    }
}
