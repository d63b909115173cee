import sys

name, servers = sys.argv[1], sys.argv[2:]
options = {}
if name == "python-memcached":
    import memcache
    client = memcache.Client(servers)
elif name == "pymemcache":
    import pymemcache
    client = pymemcache.Client(servers[0]) if len(servers) == 1 else pymemcache.HashClient(servers)
    # Otherwise it asks for no reply, and reports every write as a success.
    options = {"noreply": False}
else:
    import pylibmc
    behaviors = {"libmemcached-ketama": {"ketama": True}, "libmemcached-ketama-weighted": {"ketama_weighted": True}}
    client = pylibmc.Client(servers, behaviors=behaviors.get(name))


def run(verb, key, value=None):
    if verb in ("get", "incr"):
        found = client.get(key) if verb == "get" else client.incr(key, 1)
        return "no" if found is None else "value " + (found.decode() if isinstance(found, bytes) else str(found))
    done = client.delete(key, **options) if verb == "delete" else getattr(client, verb)(key, value, **options)
    return "ok" if done else "no"


for line in sys.stdin:
    try:
        print(run(*line.split()), flush=True)
    except Exception as error:
        print("error", repr(error), flush=True)
