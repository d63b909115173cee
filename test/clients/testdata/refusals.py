import sys

import pylibmc

cache = pylibmc.Client([sys.argv[1]], binary=True, username="shop", password="second")
for n in "123":
    cache.set("shop:" + n, n)

for name, request in {
    "multiget": lambda: " ".join(cache.get_multi(["bank:1", "shop:1"]).values()),
    "get": lambda: cache.get("bank:1"),
    "set": lambda: cache.set("bank:1", "1"),
    "incr": lambda: cache.incr("bank:1"),
}.items():
    try:
        result = request()
    except pylibmc.Error:
        result = None
    print(f"{name}: {result or 'refused'}, then", *(cache.get("shop:" + n) for n in "123"))
