import os
import sys

import django
from django.contrib.sessions.backends.cache import SessionStore
from django.core import signals
from django.core.cache import cache


class Cache:
    def get(self, key):
        return cache.get(key)

    def set(self, key, value):
        cache.set(key, value, 3600)

    def delete(self, key):
        cache.delete(key)


class Sessions:
    """A key is a browser, and its value a user: set logs in, delete logs out, and get replays the last cookie."""

    def __init__(self):
        self.cookies = {}

    def get(self, browser):
        return SessionStore(self.cookies.get(browser)).get("user")

    def set(self, browser, user):
        session = SessionStore(self.cookies.get(browser))
        session["user"] = user
        session.save()
        self.cookies[browser] = session.session_key

    def delete(self, browser):
        session = SessionStore(self.cookies.get(browser))
        # django.contrib.auth.logout reads the user first, too.
        session.get("user")
        session.flush()


os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
django.setup()
store = {"cache": Cache, "sessions": Sessions}[sys.argv[1]]()
print("ready", flush=True)
for line in sys.stdin:
    command, *arguments = line.split()
    try:
        print("ok", getattr(store, command)(*arguments) or "", flush=True)
    except Exception as error:
        print("error", repr(error), flush=True)
    # Django closes its connections after a request. The plain cache keeps them, as in a background worker.
    if isinstance(store, Sessions):
        signals.request_finished.send(None)
