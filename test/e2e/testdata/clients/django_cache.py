"""Stores, reads and deletes through Django's cache, with the backend that is named in the argument."""
import os
import ssl
import sys

from django.conf import settings

options = {}
if "PASSWORD" in os.environ:
    options = {"binary": True, "username": os.environ["USERNAME"], "password": os.environ["PASSWORD"]}
if "CA_FILE" in os.environ:
    options = {"tls_context": ssl.create_default_context(cafile=os.environ["CA_FILE"])}
settings.configure(CACHES={"default": {
    "BACKEND": "django.core.cache.backends.memcached." + sys.argv[1],
    "LOCATION": os.environ["ADDRESS"],
    "OPTIONS": options,
}})

from django.core.cache import cache

values = {f"{sys.argv[1]}:{i}": i for i in range(100)}
cache.set_many(values)
first = next(iter(values))
cache.incr(first, 5)
cache.delete(f"{sys.argv[1]}:99")
found = cache.get_many(values)
print(len(found), found[first])
