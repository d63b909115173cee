# shellcheck shell=bash
# The cluster as a kind node. The checkout is mounted in it at the same path, so tests run there as they are.

NODE=$CLUSTER-control-plane
CLUSTER_DNS=10.96.0.10

kind() { KUBECONFIG=$STATE/kubeconfig "$(tool kind)" "$@" --name "$CLUSTER"; }

check_prerequisites() { docker info &>/dev/null || die "no Docker engine answers: install Docker, or start it"; }

is_running() { [[ -e $STATE/memcached-images && $(docker inspect --format '{{.State.Running}}' "$NODE" 2>/dev/null) == true ]]; }

on_node() { docker exec --interactive --workdir "$PWD" --env KUBECONFIG=/etc/kubernetes/admin.conf "$NODE" "$@"; }

start() {
  say "Starting a kind cluster"
  kind create cluster --wait 3m --config - <<END
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
- role: control-plane
  extraMounts: [{hostPath: "$ROOT", containerPath: "$ROOT"}]
END
  printf '%s\n' memcached:1.6.18-alpine memcached:1.6.45-alpine >"$STATE/memcached-images"
}

stop() { [[ ! -d $STATE ]] || kind delete cluster; }

# The tag follows the content, so that a new build rolls the operator.
load_operator() {
  local build=localhost/memcached-operator:build image
  make -C "$ROOT" docker-build CONTAINER_TOOL=docker IMG=$build >&2
  image=localhost/memcached-operator:$(docker inspect --format '{{.Id}}' $build | cut -c 8-19)
  docker tag $build "$image"
  kind load docker-image "$image" >&2
  echo "$image"
}

scorecard() { "$(tool operator-sdk)" scorecard --kubeconfig "$STATE/kubeconfig" "$@"; }

# load_skewed NAME OFFSET
load_skewed() {
  docker build --quiet --tag "$1" - <<END
FROM $(tail -n 1 "$STATE/memcached-images")
USER root
RUN apk add --no-cache libfaketime
ENV LD_PRELOAD=/usr/lib/faketime/libfaketimeMT.so.1 FAKETIME=$2
USER memcache
END
  kind load docker-image "$1"
}
