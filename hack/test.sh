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
  leave_out cross-version "upgrades, downgrades, faults in a handover, cut-off dumps and imports from 1.6.9 need Debian's builds of memcached, and only the host's is here"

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

# The race detector is for the manager's goroutines and a replica's listings, and the agent's suites build their agents
# with it. For the rest it would multiply the time, so they get it only when soaking.
raced='^\./(internal/(controller|manager/election)|test/simulation/races)$'
[[ -z ${SOAK-} ]] || raced='^\./(internal/(controller|manager/.*|router.*|contract|pod)|test/simulation/races)$'
# The specs of these mostly wait, so several processes share them.
shared='^\./internal/(controller|agent/handover)$'

# A compiler beside the specs would starve their processes, which have real timeouts.
compile() { go list -export -deps -test "$@" >/dev/null; }
# shellcheck disable=SC2086 # lists
compile $packages $plain_packages ./cmd/agent ./cmd/router
# shellcheck disable=SC2046 # a list
CGO_ENABLED=1 compile -race $(grep -E "$raced" <<<"$packages") ./cmd/agent

options=(--timeout "${TIMEOUT:-25m}" --vet off --label-filter "$labels" --silence-skips --keep-going ${FOCUS:+-v --focus "$FOCUS"})
ginkgo=$(go tool -n ginkgo)

# run_side_by_side PACKAGE... sets status to 1 where one fails.
run_side_by_side() {
  local pids='' others='' package pid
  # Background jobs ignore an interrupt, so it is passed on.
  trap 'kill $pids; exit 130' INT
  for package; do
    if [[ $package =~ $raced && $package =~ $shared ]]; then
      CGO_ENABLED=1 "$ginkgo" "${options[@]}" --race --procs "${PROCS:-3}" "$package" &
    elif [[ $package =~ $raced ]]; then
      CGO_ENABLED=1 "$ginkgo" "${options[@]}" --race "$package" &
    elif [[ $package =~ $shared ]]; then
      "$ginkgo" "${options[@]}" --procs "${PROCS:-3}" "$package" &
    else
      others+=" $package"
      continue
    fi
    pids+=" $!"
  done
  if [[ -n $others ]]; then
    # shellcheck disable=SC2086 # a list
    go test -count 1 -vet off -timeout "${TIMEOUT:-25m}" -p 3 $others -ginkgo.label-filter "$labels" ${FOCUS:+-v -ginkgo.focus "$FOCUS"} || status=1
  fi
  for pid in $pids; do wait "$pid" || status=1; done
}

# shellcheck disable=SC2046,SC2086 # lists
run_suites() {
  # API servers and planners take all the processor that they get, so the specs with timeouts have a turn of their own.
  local status=0 timed='^\./(internal/(agent|router)|test/monitoring)'
  # With the race detector, the router's suite needs the machine to itself.
  local alone='^$'
  [[ -z ${SOAK-} ]] || alone='^\./internal/router$'
  run_side_by_side $(grep -E "$alone" <<<"$packages")
  run_side_by_side $(grep -E "$timed" <<<"$packages" | grep -Ev "$alone")
  run_side_by_side $(grep -Ev "$timed" <<<"$packages")
  if [[ -n $plain_packages && -z ${FOCUS-} ]]; then
    go test -count 1 -vet off -timeout "${TIMEOUT:-25m}" $plain_packages || status=1
  fi
  return $status
}

ending_with_failures run_suites
