#!/usr/bin/env bash
# Runs the SDK's scorecard on the demo's cluster. It stops the cluster afterwards only if it started it.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
tool operator-sdk >/dev/null

hack/cluster.sh running || trap 'hack/cluster.sh down' EXIT
hack/cluster.sh up
hack/cluster.sh scorecard bundle --namespace default --wait-time 3m
