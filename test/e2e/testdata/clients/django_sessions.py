"""Logs users in and out with Django's cache sessions, until the file in STOP_FILE exists. Prints what went wrong."""
import json
import os
import random
import sys
import time

import django
from django.conf import settings

settings.configure(SECRET_KEY="test", CACHES={"default": {
    "BACKEND": "django.core.cache.backends.memcached." + sys.argv[1],
    "LOCATION": os.environ["ADDRESS"],
}})
django.setup()

from django.contrib.sessions.backends.cache import SessionStore
from django.core.signals import request_finished

random.seed(1)
visits, logged_out = {}, []
seen = {"Requests": 0, "Lost": 0, "Undone": 0, "Errors": []}


def log_in():
    session = SessionStore()
    session["visits"] = 0
    session.save()
    visits[session.session_key] = 0


def visit(key):
    session = SessionStore(key)
    if session.get("visits") != visits[key]:
        seen["Lost"] += 1
        del visits[key]
        return
    session["visits"] = visits[key] = visits[key] + 1
    session.save()


def log_out(key):
    del visits[key]
    logged_out.append(key)
    SessionStore(key).flush()


def come_back(key):
    seen["Undone"] += "visits" in SessionStore(key)


def request(view, *args):
    try:
        view(*args)
    except Exception as error:
        seen["Errors"].append(repr(error))
    seen["Requests"] += 1
    request_finished.send(sender=None)


while not os.path.exists(os.environ["STOP_FILE"]):
    time.sleep(0.02)
    request(log_in)
    if len(visits) > 200:
        request(visit, random.choice(list(visits)))
        request(log_out, random.choice(list(visits)))
        request(come_back, random.choice(logged_out[-50:]))
for key in list(visits):
    request(visit, key)
for key in logged_out:
    request(come_back, key)
print(json.dumps(seen))
