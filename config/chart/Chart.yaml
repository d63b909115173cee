apiVersion: v2
name: memcached-operator
description: Runs memcached on Kubernetes, behind one address or one for each member.
type: application
version: 0.3.0
# The default image tag.
appVersion: v0.3.0
kubeVersion: ">=1.30.0-0"
home: https://github.com/example/memcached-operator
keywords: [memcached, cache, operator]
