#!/usr/bin/env bash
# Runs the suites that need no cluster, against a real API server and real memcached.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

need go "Go 1.26 (https://go.dev/dl)"
need "$(go env CC)" "a C compiler, which the race detector needs"
export_test_programs
have prometheus || PATH=$PATH:$(unpacked prometheus)/usr/bin
# Later releases of Debian package it apart.
have promtool || PATH=$PATH:$(unpacked promtool)/usr/bin

run() { go test -count 1 -timeout "${TIMEOUT:-25m}" "$@" ${FOCUS:+-v -ginkgo.focus "$FOCUS"}; }

# The planner has no goroutine, and the race detector makes its simulation ten times as slow.
planner=$(go list ./internal/members)
# shellcheck disable=SC2086 # PACKAGES is a list
packages=$(go list ${PACKAGES:-./...})
[[ $packages != *$planner* ]] || run "$planner"
# shellcheck disable=SC2086 # a list
[[ $packages == "$planner" ]] || CGO_ENABLED=1 run -race ${packages/$planner/}
