#!/usr/bin/env bash
# Compares the chart with the kustomize manifests and the bundle. It needs no cluster.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
use_helm
go test -count 1 -tags e2e ./test/chart ${FOCUS:+-v -ginkgo.focus "$FOCUS"}
