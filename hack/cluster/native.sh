# shellcheck shell=bash
# The cluster as processes of this host: real nodes, with no Docker and no image to pull. Each node has
# network, mount and PID namespaces of its own, so it reaches no other host and ends with its first
# process. It enforces NetworkPolicy, and has no storage provisioner.
#
# Nodes go by number here, and the control plane is 0.

export NODE_NETWORK=10.240.0 POD_NETWORK=10.241 SERVICE_RANGE=10.242.0.0/16 CONTROL_PLANE_IP=10.240.0.1
export CLUSTER STATE GRACE_SECONDS LEASE_SECONDS MONITOR_PERIOD EVICTION_RATE
export CLUSTER_DNS=$CONTROL_PLANE_IP
PATH=$PATH:/usr/sbin:$DOWNLOADS/containerd/usr/bin:$DOWNLOADS/docker-registry/usr/bin
# shellcheck source=hack/cluster/images.sh
source "$ROOT/hack/cluster/images.sh"
# shellcheck source=hack/cluster/cgroups.sh
source "$ROOT/hack/cluster/cgroups.sh"

check_prerequisites() {
  [[ $(uname) == Linux ]] || die "no Docker engine answers: install Docker, or start it"
  ((EUID == 0)) || die "no Docker engine answers: install Docker, or run this as root for a cluster without it"
  kubernetes_bin >/dev/null
  tool enforcer >/dev/null
  need_packages runc containernetworking-plugins iptables ipset iproute2 conntrack procps
  # Installing these two would start them as services of the host.
  have containerd || unpacked containerd >/dev/null
  have docker-registry || unpacked docker-registry >/dev/null
}

node_numbers() { seq 0 "$(started_with workers)"; }
node_name() { if (($1)); then echo "$CLUSTER-worker$1"; else echo "$CLUSTER-control-plane"; fi; }
worker_names() { seq -f "$CLUSTER-worker%g" 1 "$(started_with workers)"; }
number_of() { echo "${1##*-worker}"; }

# node_pid NUMBER prints the process that holds a node's namespaces. Its ID may have been reused since.
node_pid() {
  local pid
  pid=$(cat "$STATE/$1/pid" 2>/dev/null) && grep -qsa cluster/node.sh "/proc/$pid/cmdline" && echo "$pid"
}

is_running() { node_pid 0 >/dev/null && [[ -e $STATE/memcached-images ]]; }

on_node() {
  PATH=$(kubernetes_bin):$PATH KUBECONFIG=$STATE/config/super-admin.conf SSL_CERT_FILE=$STATE/pki/ca.crt \
    nsenter --net --target "$(node_pid 0)" "$@"
}

# The host already sees every node's processes.
beside_nodes() { on_node "$@"; }

start_node() {
  local name
  name=$(node_name "$1")
  mkdir -p "$STATE/$1/log"
  # Kubelets that share a cgroup kill each other's pods.
  make_cgroup "$name"
  PATH=$(kubernetes_bin):$PATH:$ROOT/bin/tools WORKERS=$(started_with workers) setsid unshare --net --mount --pid --fork --kill-child --mount-proc \
    "$ROOT/hack/cluster/node.sh" "v$KUBERNETES_VERSION" "$1" "$name" </dev/null >>"$STATE/$1/log/node.log" 2>&1 &
  echo $! >"$STATE/$1/pid"
  disown
}

# start_worker NUMBER starts a worker, and plugs it into the control plane's bridge.
start_worker() {
  rm -f "$STATE/$1/isolated"
  start_node "$1"
  retry 60 test -e "$STATE/$1/isolated"
  # With a fixed hardware address, what its neighbours know of it holds after a crash.
  on_node ip link add "worker$1" up master nodes type veth peer name eth0 address "02:00:00:00:01:0$1" netns "$(node_pid "$1")"
}

start() {
  say "Starting Kubernetes $KUBERNETES_VERSION with $WORKERS workers, without Docker (logs in $STATE/*/log)"
  local builds node version files images=
  builds=$("$ROOT/hack/memcached.sh")
  start_node 0
  retry 120 ctr --address "$STATE/0/containerd.sock" version
  for node in $(seq 1 "$WORKERS"); do start_worker "$node"; done
  for node in $(seq 1 "$WORKERS"); do retry 120 ctr --address "$STATE/$node/containerd.sock" version; done

  copy_with_libraries "$(type -P sleep)" "$STATE/pause"
  import_image localhost/pause:1 "$STATE/pause" 65535 '"sleep", "infinity"'
  while read -r version files _; do
    import_image "localhost/memcached:$version" "$files" memcache '"memcached"'
    images+=localhost/memcached:$version$'\n'
  done <<<"$builds"
  for node in $(node_numbers); do
    retry 180 on_node kubectl wait --for condition=Ready "node/$(node_name "$node")" --timeout 10s
  done
  on_node kubectl label node "$(node_name 0)" node-role.kubernetes.io/control-plane= >/dev/null
  ((WORKERS == 0)) || on_node kubectl taint node "$(node_name 0)" node-role.kubernetes.io/control-plane:NoSchedule >/dev/null
  printf %s "$images" >"$STATE/memcached-images"
}

stop() {
  local node
  for node in $(node_numbers); do
    kill_node "$node"
    remove_cgroup "$(node_name "$node")"
  done
}

crash_worker() {
  local node
  node=$(number_of "$1")
  node_pid "$node" >/dev/null || return 0
  # The link goes first, so that no peer hears of a closed connection.
  on_node ip link delete "worker$node"
  kill_node "$node"
}

boot_worker() { node_pid "$(number_of "$1")" >/dev/null || start_worker "$(number_of "$1")"; }
hang_worker() { signal_tree STOP "$(node_pid "$(number_of "$1")")"; }
wake_worker() { signal_tree CONT "$(node_pid "$(number_of "$1")")"; }

# signal_tree SIGNAL PID signals all below a process, at once. One may have ended meanwhile.
signal_tree() {
  local generation=$2 all=
  while generation=$(pgrep --delimiter , --parent "$generation"); do all+=" ${generation//,/ }"; done
  # shellcheck disable=SC2086 # a list
  kill "-$1" $all 2>/dev/null || true
}

cut_worker() { on_node ip link set "worker$(number_of "$1")" nomaster; }
heal_worker() { on_node ip link set "worker$(number_of "$1")" master nodes; }

signal_api_server() { kill "-$1" "$(pgrep --parent "$(pgrep --parent "$(node_pid 0)")" --exact kube-apiserver)"; }

kill_node() {
  local pid network first
  pid=$(node_pid "$1") || return 0
  network=$(readlink "/proc/$pid/ns/net")
  first=$(pgrep --parent "$pid")
  kill -KILL "$pid"
  # The first process of a PID namespace is the last to go.
  retry 60 has_left "$first" "$network"
}

has_left() { [[ $(readlink "/proc/$1/ns/net") != "$2" ]]; }

# load_operator SOURCE prints the image. The tag follows the content, so that a new build rolls the operator.
load_operator() {
  local files=$STATE/operator image
  make -s -C "$1" build BIN="$files" >&2
  image=localhost/memcached-operator:$(cat "$files"/* | sha256sum | cut -c 1-12)
  import_image "$image" "$files" 65532:65532 '"/manager"'
  echo "$image"
}

# The scorecard's images cannot be pulled here, so they are made from its pinned source and the host's tar.
scorecard() {
  local sdk files=$STATE/scorecard tests
  sdk=$(tool operator-sdk)
  tests=$(awk '$2 == "image:" { print $3; exit }' "$ROOT/config/scorecard/config.yaml")
  copy_with_libraries "$(type -P tar)" "$files"
  copy_with_libraries "$(type -P gzip)" "$files"
  install "$ROOT/bin/tools/scorecard-test" "$files/usr/bin"
  install -d -m 1777 "$files/tmp"
  import_image "$tests" "$files" 0 ''
  on_node "$sdk" scorecard --untar-image "$tests" "$@"
}

# load_skewed NAME OFFSET
load_skewed() {
  local files=$STATE/skewed faketime
  faketime=$(unpacked libfaketime)
  rm -rf "$files"
  cp -a "$("$ROOT/hack/memcached.sh" | tail -n 1 | cut -d ' ' -f 2)" "$files"
  cp "$(find "$faketime" -name libfaketimeMT.so.1)" "$files/faketime.so"
  echo /faketime.so >"$files/etc/ld.so.preload"
  echo "$2" >"$files/etc/faketimerc"
  import_image "$1" "$files" memcache '"memcached"'
}
