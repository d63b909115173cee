#!/usr/bin/env bash
# Compares the chart with the kustomize manifests and the bundle. It needs no cluster.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

versions=$HELM_VERSION
# Without micromamba there is only the host's Helm.
! have micromamba || versions+=" 3.19.0"
for HELM_VERSION in $versions; do
  use_helm
  say "Testing the chart with Helm $(helm version --short)"
  go test -count 1 -tags e2e ./test/chart ${FOCUS:+-v -ginkgo.focus "$FOCUS"}
done
