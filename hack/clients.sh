#!/usr/bin/env bash
# Runs the code in docs/clients.md with the real clients.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

need go "Go 1.26 (https://go.dev/dl)"
need_packages python3-django ruby-activesupport dnsmasq-base iproute2 libsasl2-modules
use_adapters
MEMCACHED_PROGRAMS=$(hack/memcached.sh | cut -d ' ' -f 3 | paste -s -d , -)
export MEMCACHED_PROGRAMS

# The suite builds these too, where nothing can be downloaded.
go build -o /dev/null ./cmd/agent ./cmd/router
go -C test/support/clients/mimir build -o /dev/null .
go test -c -tags clients -o bin/clients.test ./test/clients

# With a network and a resolv.conf of their own, the clients find members under the names in the docs.
PATH=$PATH:/usr/sbin unshare --map-root-user --net --mount bash -euc '
  ip link set lo up
  mount --bind test/clients/testdata/resolv.conf /etc/resolv.conf
  exec bin/clients.test "$@"' - -test.v -ginkgo.timeout "${TIMEOUT:-10m}" -ginkgo.no-color ${FOCUS:+-ginkgo.focus "$FOCUS"} "$@"
