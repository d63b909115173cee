#!/usr/bin/env bash
# Runs the suites that need no cluster, against a real API server and real memcached.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

need go "Go 1.26 (https://go.dev/dl)"
need "$(go env CC)" "a C compiler, which the race detector needs"
export_test_programs

labels=
leave_out() {
  [[ -z ${CI-} ]] || die "CI must run every spec, but $2"
  say "Leaving out the specs labelled $1: $2"
  labels="${labels:+$labels && }!$1"
}
[[ $(uname) == Linux ]] || leave_out linux "the agent, its handover and its metrics need Linux"
[[ $MEMCACHED_PROGRAMS == *,* ]] ||
  leave_out cross-version "upgrades, downgrades, faults in a handover and cut-off dumps need Debian's builds of memcached, and only the host's is here"

# shellcheck disable=SC2086 # PACKAGES is a list
tested=$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}} {{.TestImports}} {{.XTestImports}}{{end}}' ${PACKAGES:-./...} | sed "s|^$PWD|.|")
[[ -n $tested ]] || die "PACKAGES names no package with tests"
# A test without Ginkgo refuses its flags.
packages=$(awk '/onsi.ginkgo/ { print $1 }' <<<"$tested")
plain_packages=$(awk '!/onsi.ginkgo/ { print $1 }' <<<"$tested")
if [[ $packages == *./test/monitoring* ]]; then
  have prometheus || PATH=$PATH:$(unpacked prometheus)/usr/bin
  # Later releases of Debian package it apart.
  have promtool || PATH=$PATH:$(unpacked promtool)/usr/bin
fi
if [[ $packages == *./internal/router* && $(uname) == Linux ]]; then
  have memccapable || PATH=$PATH:$(unpacked libmemcached-tools)/usr/bin
fi

# The handover's specs mostly wait, so several processes share them. They only drive agents, which the suite
# builds with the race detector itself.
handover=./internal/agent/handover
# The planner has no goroutine, and the race detector makes its simulation ten times as slow.
planner=./internal/members

go_test() { go test -count 1 -timeout "${TIMEOUT:-25m}" "$@" -ginkgo.label-filter "$labels" ${FOCUS:+-v -ginkgo.focus "$FOCUS"}; }

# Background jobs ignore an interrupt, so it is passed on.
pids=
trap 'kill $pids' INT
if grep -qxF $handover <<<"$packages"; then
  ginkgo=$(go tool -n ginkgo)
  "$ginkgo" --procs "${PROCS:-4}" --timeout "${TIMEOUT:-25m}" --label-filter "$labels" --silence-skips \
    ${FOCUS:+-v --focus "$FOCUS"} $handover &
  pids+=" $!"
fi
if grep -qxF $planner <<<"$packages"; then
  go_test $planner &
  pids+=" $!"
fi
status=0
if others=$(grep -vxF -e $handover -e $planner -e '' <<<"$packages"); then
  # shellcheck disable=SC2086 # a list
  CGO_ENABLED=1 go_test -race -p 4 $others || status=1
fi
if [[ -n $plain_packages && -z ${FOCUS-} ]]; then
  # shellcheck disable=SC2086 # a list
  CGO_ENABLED=1 go test -count 1 -timeout "${TIMEOUT:-25m}" -race $plain_packages || status=1
fi
for pid in $pids; do wait "$pid" || status=1; done
exit $status
