#!/usr/bin/env bash
# Runs the suites that need no cluster, against a real API server and real memcached.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

need go "Go 1.26 (https://go.dev/dl)"
need "$(go env CC)" "a C compiler, which the race detector needs"
KUBEBUILDER_ASSETS=$(envtest_assets)
MEMCACHED_PROGRAMS=$(hack/memcached.sh | cut -d ' ' -f 3 | paste -s -d , -)
have prometheus || PATH=$PATH:$(unpacked prometheus)/usr/bin
# Later releases of Debian package it apart.
have promtool || PATH=$PATH:$(unpacked promtool)/usr/bin
export KUBEBUILDER_ASSETS MEMCACHED_PROGRAMS

# shellcheck disable=SC2086 # PACKAGES is a list
CGO_ENABLED=1 go test -race -count 1 -timeout "${TIMEOUT:-25m}" ${PACKAGES:-./...} ${FOCUS:+-v -ginkgo.focus "$FOCUS"}
