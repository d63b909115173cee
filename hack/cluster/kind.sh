# shellcheck shell=bash
# The cluster as kind nodes. The checkout is mounted at the same path, so tests run there as they are.

NODE=$CLUSTER-control-plane
# shellcheck disable=SC2034 # cluster.sh reads it
CLUSTER_DNS=10.96.0.10
NODE_IMAGE=kindest/node:v$KUBERNETES_VERSION
TEST_IMAGE=localhost/$CLUSTER-tests

kind() { KUBECONFIG=$STATE/kubeconfig "$(tool kind)" "$@" --name "$CLUSTER"; }

check_prerequisites() { docker info &>/dev/null || die "no Docker engine answers: install Docker, or start it"; }

is_running() { [[ -e $STATE/memcached-images && $(docker inspect --format '{{.State.Running}}' "$NODE" 2>/dev/null) == true ]]; }

on_node() { docker exec --interactive --workdir "$PWD" --env KUBECONFIG=/etc/kubernetes/admin.conf "$NODE" "$@"; }

# beside_nodes runs a command on the control plane's network, where it also sees the workers' processes
# and can run cluster.sh. That takes a container of its own, in which the user is root.
beside_nodes() {
  if (($(started_with workers) == 0)); then
    on_node "$@"
    return
  fi
  docker run --rm --interactive --privileged --pid host --cgroupns host --network "container:$NODE" \
    --volume /var/run/docker.sock:/var/run/docker.sock --volume "$ROOT:$ROOT" --workdir "$PWD" \
    --volume "$(cd "$STATE" && pwd -P):/var/tmp/$CLUSTER-0" --env "KUBECONFIG=/var/tmp/$CLUSTER-0/admin.conf" \
    --entrypoint env "$TEST_IMAGE" "$@"
}

worker_names() { docker ps --all --filter "label=io.x-k8s.kind.cluster=$CLUSTER" --filter label=io.x-k8s.kind.role=worker --format '{{.Names}}'; }

cluster_config() {
  local zone
  cat <<END
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
- |
  kind: ClusterConfiguration
  controllerManager:
    extraArgs:
      leader-elect: "false"
      node-monitor-grace-period: ${GRACE_SECONDS}s
      node-monitor-period: $MONITOR_PERIOD
      node-eviction-rate: "$EVICTION_RATE"
  scheduler:
    extraArgs:
      leader-elect: "false"
- |
  kind: KubeletConfiguration
  nodeLeaseDurationSeconds: $LEASE_SECONDS
nodes:
- role: control-plane
  extraMounts: [{hostPath: "$ROOT", containerPath: "$ROOT"}]
END
  for ((zone = 1; zone <= WORKERS; zone++)); do
    echo "- {role: worker, labels: {topology.kubernetes.io/zone: zone-$zone}, extraMounts: [{hostPath: \"$ROOT\", containerPath: \"$ROOT\"}]}"
  done
}

start() {
  say "Starting a kind cluster with $WORKERS workers"
  cluster_config | kind create cluster --image "$NODE_IMAGE" --wait 3m --config -
  on_node kubectl wait --for condition=Ready nodes --all --timeout 3m >/dev/null
  if ((WORKERS > 0)); then
    docker cp "$NODE:/etc/kubernetes/admin.conf" "$STATE/admin.conf"
    docker build --quiet --tag "$TEST_IMAGE" - <<END
FROM $NODE_IMAGE
COPY --from=docker:28-cli /usr/local/bin/docker /usr/local/bin/
END
  fi
  printf '%s\n' memcached:1.6.18-alpine memcached:1.6.45-alpine >"$STATE/memcached-images"
}

stop() { [[ ! -d $STATE ]] || kind delete cluster; }

crash_worker() { docker stop --signal KILL "$1" >/dev/null; }
boot_worker() { docker start "$1" >/dev/null; }
hang_worker() { docker pause "$1" >/dev/null; }
wake_worker() { docker unpause "$1" >/dev/null; }

# Disconnecting the container instead could change its address.
cut_worker() {
  docker exec "$1" iptables --table raw --insert PREROUTING --in-interface eth0 --jump DROP
  docker exec "$1" iptables --table mangle --insert POSTROUTING --out-interface eth0 --jump DROP
}

heal_worker() {
  docker exec "$1" iptables --table raw --delete PREROUTING --in-interface eth0 --jump DROP
  docker exec "$1" iptables --table mangle --delete POSTROUTING --out-interface eth0 --jump DROP
}

signal_api_server() { docker exec "$NODE" pkill "-$1" --exact kube-apiserver; }

# load_operator SOURCE prints the image. The tag follows the content, so that a new build rolls the operator.
load_operator() {
  local build=localhost/memcached-operator:build image
  make -C "$1" docker-build CONTAINER_TOOL=docker IMG=$build >&2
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
