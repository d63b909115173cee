apiVersion: v2
name: memcached
description: Three memcached pods with names of their own, for an import to move out of.
version: 1.0.0
