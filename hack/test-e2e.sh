#!/usr/bin/env bash
# Runs the end-to-end suite on a cluster with three workers. It stops the cluster afterwards only if it started it.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
export CLUSTER_NAME=${CLUSTER_NAME:-memcached-e2e} CLUSTER_WORKERS=3

hack/cluster.sh running || trap 'hack/cluster.sh down' EXIT
hack/cluster.sh up
hack/cluster.sh deploy
[[ -z ${SOAK-} ]] || hack/cluster.sh skew
hack/cluster.sh releases

labels='!soak'
[[ -z ${SOAK-} ]] || labels=
if [[ $(hack/cluster.sh driver) == native ]]; then
  need_packages python3-django libsasl2-modules ruby-activesupport
  use_adapters
  export NODE_PATH=$ADAPTERS/node_modules
  use_helm
else
  say "Leaving out the specs labelled clients and install: with kind, the suite runs in a container that has no clients, Helm, make or git"
  labels="${labels:+$labels && }!clients && !install"
fi

say "Running the end-to-end suite"
GOOS=linux go test -c -tags e2e -o bin/e2e.test ./test/e2e
GOOS=linux go build -o bin/e2e-ginkgo github.com/onsi/ginkgo/v2/ginkgo
GOOS=linux go build -o bin/e2e-plugins/kubectl-memcached ./cmd/kubectl-memcached
ending_with_failures hack/cluster.sh exec bin/e2e-ginkgo --procs "${PROCS:-3}" --timeout "${TIMEOUT:-60m}" -v --silence-skips --no-color \
  --fail-on-empty --label-filter "$labels" ${FOCUS:+--focus "$FOCUS"} "$@" bin/e2e.test
