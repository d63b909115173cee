# shellcheck shell=bash
# The cluster as processes of this host: one real node, with no Docker and no image to pull. It has
# network, mount and PID namespaces of its own, so it reaches no other host and ends with its first
# process. It enforces no NetworkPolicy, and has no storage provisioner.

export NODE_IP=10.240.0.1 POD_RANGE=10.241.0.0/16 SERVICE_RANGE=10.242.0.0/16 CLUSTER STATE
CLUSTER_DNS=$NODE_IP
PATH=$PATH:/usr/sbin:$DOWNLOADS/containerd/usr/bin:$DOWNLOADS/docker-registry/usr/bin
# shellcheck source=hack/cluster/images.sh
source "$ROOT/hack/cluster/images.sh"

check_prerequisites() {
  [[ $(uname) == Linux ]] || die "no Docker engine answers: install Docker, or start it"
  ((EUID == 0)) || die "no Docker engine answers: install Docker, or run this as root for a cluster without it"
  kubernetes_bin >/dev/null
  need_packages runc containernetworking-plugins iptables iproute2 conntrack
  # Installing these two would start them as services of the host.
  have containerd || unpacked containerd >/dev/null
  have docker-registry || unpacked docker-registry >/dev/null
}

# node_pid prints the process that holds the node's namespaces. Its number may have been reused since.
node_pid() {
  local pid
  pid=$(cat "$STATE/pid" 2>/dev/null) && grep -qsa cluster/node.sh "/proc/$pid/cmdline" && echo "$pid"
}

is_running() { node_pid >/dev/null && [[ -e $STATE/memcached-images ]]; }

on_node() {
  PATH=$(kubernetes_bin):$PATH KUBECONFIG=$STATE/config/super-admin.conf SSL_CERT_FILE=$STATE/pki/ca.crt \
    nsenter --net --target "$(node_pid)" "$@"
}

start() {
  say "Starting a Kubernetes $KUBERNETES_VERSION node without Docker (logs in $STATE/log)"
  mkdir "$STATE/log"
  PATH=$(kubernetes_bin):$PATH setsid unshare --net --mount --pid --fork --kill-child --mount-proc \
    "$ROOT/hack/cluster/node.sh" "v$KUBERNETES_VERSION" </dev/null &>"$STATE/log/node.log" &
  echo $! >"$STATE/pid"
  disown

  local builds version root images=
  builds=$("$ROOT/hack/memcached.sh")
  retry 60 ctr --address "$STATE/containerd.sock" version
  copy_with_libraries "$(type -P sleep)" "$STATE/pause"
  import_image localhost/pause:1 "$STATE/pause" 65535 '"sleep", "infinity"'
  while read -r version root _; do
    import_image "localhost/memcached:$version" "$root" memcache '"memcached"'
    images+=localhost/memcached:$version$'\n'
  done <<<"$builds"
  retry 180 on_node kubectl wait --for condition=Ready "node/$CLUSTER" --timeout 10s
  printf %s "$images" >"$STATE/memcached-images"
}

stop() {
  local pid network
  pid=$(node_pid) || return 0
  network=$(readlink "/proc/$pid/ns/net")
  local first
  first=$(cat "/proc/$pid/task/$pid/children" 2>/dev/null || pgrep -P "$pid")
  kill -KILL "$pid"
  # The first process of a PID namespace is the last to go.
  retry 60 has_left "${first%% *}" "$network"
}

has_left() { [[ $(readlink "/proc/$1/ns/net") != "$2" ]]; }

# The tag follows the content, so that a new build rolls the operator.
load_operator() {
  local root=$STATE/operator image
  make -s -C "$ROOT" build BIN="$root" >&2
  image=localhost/memcached-operator:$(cat "$root"/* | sha256sum | cut -c 1-12)
  import_image "$image" "$root" 65532:65532 '"/manager"'
  echo "$image"
}

# The scorecard's images cannot be pulled here, so they are made from its pinned source and the host's tar.
scorecard() {
  local sdk root=$STATE/scorecard tests
  sdk=$(tool operator-sdk)
  tests=$(awk '$2 == "image:" { print $3; exit }' "$ROOT/config/scorecard/config.yaml")
  copy_with_libraries "$(type -P tar)" "$root"
  copy_with_libraries "$(type -P gzip)" "$root"
  install "$ROOT/bin/tools/scorecard-test" "$root/usr/bin"
  install -d -m 1777 "$root/tmp"
  import_image "$tests" "$root" 0 ''
  on_node "$sdk" scorecard --untar-image "$tests" "$@"
}

# load_skewed NAME OFFSET
load_skewed() {
  local root=$STATE/skewed faketime
  faketime=$(unpacked libfaketime)
  rm -rf "$root"
  cp -a "$("$ROOT/hack/memcached.sh" | tail -n 1 | cut -d ' ' -f 2)" "$root"
  cp "$(find "$faketime" -name libfaketimeMT.so.1)" "$root/faketime.so"
  echo /faketime.so >"$root/etc/ld.so.preload"
  echo "$2" >"$root/etc/faketimerc"
  import_image "$1" "$root" memcache '"memcached"'
}
