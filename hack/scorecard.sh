#!/usr/bin/env bash
# Runs the SDK's scorecard on the demo's cluster. It stops the cluster afterwards only if it started it.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
export CLUSTER_WORKERS=${CLUSTER_WORKERS:-0}
tool operator-sdk >/dev/null

if ! hack/cluster.sh running; then
  trap 'hack/cluster.sh down' EXIT
  hack/cluster.sh up
fi
# Each test's log quotes the whole CRD, so the report is shown only on a failure.
report=$(hack/cluster.sh scorecard bundle --namespace default --wait-time 3m) || die "$(cut -c 1-300 <<<"$report")"
grep -E '^[[:space:]]*(Name|State):' <<<"$report" | paste - -
