#!/usr/bin/env bash
# The throwaway cluster of the demo and the end-to-end tests. It never reads or writes your kubeconfig.
#
#   cluster.sh up               start it, unless it runs
#   cluster.sh down             stop it, and delete its data
#   cluster.sh running          succeed if it runs
#   cluster.sh deploy           build the operator's image, and run it there
#   cluster.sh skew             load the images with wrong clocks that the tests use
#   cluster.sh kubectl ARG...   run kubectl against it
#   cluster.sh scorecard ARG... run operator-sdk scorecard against it
#   cluster.sh exec COMMAND...  run a command on its node's network, where pods can be reached
#
# It is kind where a Docker engine answers, and otherwise runs on this host. CLUSTER_DRIVER=kind or
# CLUSTER_DRIVER=native chooses.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

CLUSTER=memcached-demo
# Outside the checkout, since the path of a socket must be short.
STATE=/var/tmp/$CLUSTER-$EUID

driver=$(cat "$STATE/driver" 2>/dev/null || echo "${CLUSTER_DRIVER-}")
if [[ -z $driver ]]; then
  if have docker && docker info &>/dev/null; then driver=kind; else driver=native; fi
fi
[[ $driver == kind || $driver == native ]] || die "CLUSTER_DRIVER must be kind or native"
# shellcheck source=hack/cluster/native.sh
source "$ROOT/hack/cluster/$driver.sh"

kubectl() { on_node kubectl "$@"; }

down() {
  stop
  rm -rf "$STATE"
}

up() {
  is_running && return
  need go "Go 1.26 (https://go.dev/dl)"
  check_prerequisites
  down
  mkdir -m 700 "$STATE"
  echo "$driver" >"$STATE/driver"
  start
  retry 120 kubectl get serviceaccount default
}

deploy() {
  local manager=(--namespace memcached-operator-system deployment/memcached-operator-controller-manager) image
  say "Building the operator (a few minutes, the first time)"
  image=$(load_operator)
  echo "$image" >"$STATE/operator-image"
  say "Deploying $image"
  MEMCACHED_IMG=$(tail -n 1 "$STATE/memcached-images") "$ROOT/hack/render.sh" default "$image" |
    kubectl apply --server-side --force-conflicts -f - >/dev/null
  kubectl wait --for condition=Established crd/memcacheds.cache.example.com >/dev/null
  kubectl rollout status "${manager[@]}" --timeout 3m
}

# run tells a command what the tests need to know of the cluster.
run() {
  on_node env "OPERATOR_IMAGE=$(cat "$STATE/operator-image" 2>/dev/null)" "CLUSTER_DNS=$CLUSTER_DNS" \
    "MEMCACHED_IMAGES=$(paste -s -d , "$STATE/memcached-images")" "SKEWED_IMAGES=$(cat "$STATE/skewed-images" 2>/dev/null)" \
    "SOAK=${SOAK-}" "$@"
}

# skew loads two memcached images, whose clocks are a minute ahead and a minute behind.
skew() {
  [[ ! -s $STATE/skewed-images ]] || return 0
  load_skewed localhost/memcached:ahead +60s
  load_skewed localhost/memcached:behind -60s
  echo localhost/memcached:ahead,localhost/memcached:behind >"$STATE/skewed-images"
}

require_running() { is_running || die "the cluster is not running: start it with make demo"; }

command=${1-}
shift || true
case $command in
  up | down) "$command" ;;
  running) is_running ;;
  deploy | kubectl | scorecard | skew) require_running; "$command" "$@" ;;
  exec) require_running; run "$@" ;;
  *) awk 'NR > 1 && /shellcheck/ { exit } NR > 1 { print substr($0, 3) }' "$0" >&2 && exit 2 ;;
esac
