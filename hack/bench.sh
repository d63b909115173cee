#!/usr/bin/env bash
# Runs the benchmarks that match a pattern. docs/performance.md says what they measure.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

export_test_programs
if [[ $1 == router ]] && ! have nutcracker; then
  PATH=$PATH:$(unpacked nutcracker)/usr/sbin
  LD_LIBRARY_PATH=$(dirname "$(find "$(unpacked libyaml-0-2)" -name 'libyaml-0.so.2')")
  export LD_LIBRARY_PATH
fi
go test -c -tags bench -o bin/bench.test ./test/bench
bin/bench.test -test.timeout 0 -ginkgo.timeout 2h -ginkgo.no-color -ginkgo.silence-skips -ginkgo.succinct -ginkgo.fail-on-empty \
  -ginkgo.focus "$1.*${FOCUS-}"
