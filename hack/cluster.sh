#!/usr/bin/env bash
# The throwaway cluster of the demo and the end-to-end tests. It never reads or writes your kubeconfig.
#
#   cluster.sh up               start it, unless it runs
#   cluster.sh down             stop it, and delete its data
#   cluster.sh running          succeed if it runs
#   cluster.sh driver           print its driver
#   cluster.sh deploy           build the operator's image, and run it there
#   cluster.sh skew             load the images with wrong clocks that the tests use
#   cluster.sh releases         load the images of the commits in hack/releases.txt, for the upgrade test
#   cluster.sh kubectl ARG...   run kubectl against it
#   cluster.sh scorecard ARG... run operator-sdk scorecard against it
#   cluster.sh exec COMMAND...  run a command on its node's network, where pods can be reached
#   cluster.sh admit NAMESPACE  let such commands past the NetworkPolicies of a namespace's caches
#   cluster.sh crash NODE       cut a worker's power, and with boot NODE start it again
#   cluster.sh hang NODE        freeze every process of a worker, until wake NODE
#   cluster.sh cut NODE         drop all traffic to and from a worker, until heal NODE
#   cluster.sh stop-api         freeze the API server, until resume-api
#
# CLUSTER_NAME         names it, so that several can run side by side (memcached-demo)
# CLUSTER_WORKERS      is the number of workers, each in its own zone. With 0, pods run on the control plane (3)
# NODE_GRACE_SECONDS   is how long a silent node stays Ready (15, or with SOAK Kubernetes' own 50)
#
# It is kind where a Docker engine answers, and otherwise runs on this host. CLUSTER_DRIVER=kind or
# CLUSTER_DRIVER=native chooses.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

CLUSTER=${CLUSTER_NAME:-memcached-demo}
[[ $CLUSTER =~ ^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$ ]] || die "CLUSTER_NAME must be at most 32 lower-case letters, digits and inner dashes"
# Outside the checkout, since the path of a socket must be short.
STATE=/var/tmp/$CLUSTER-$EUID
# Inside the checkout, which the tests see with either driver.
MANIFESTS=$ROOT/bin/manifests/$CLUSTER

KUBERNETES_GRACE_SECONDS=50
[[ -z ${SOAK-} ]] || : "${NODE_GRACE_SECONDS:=$KUBERNETES_GRACE_SECONDS}"
WORKERS=${CLUSTER_WORKERS:-3} GRACE_SECONDS=${NODE_GRACE_SECONDS:-15}
[[ $WORKERS =~ ^[0-9]$ ]] || die "CLUSTER_WORKERS must be from 0 to 9"
[[ $GRACE_SECONDS =~ ^[1-9][0-9]{1,2}$ ]] || die "NODE_GRACE_SECONDS must be from 10 to 999"
# These keep the proportions of Kubernetes' defaults. A kubelet renews its lease four times in its duration.
LEASE_SECONDS=$((GRACE_SECONDS * 4 / 5)) MONITOR_PERIOD=$((GRACE_SECONDS * 100))ms
# Nodes a second. The default would hold up a test that loses one node after another.
if ((GRACE_SECONDS < KUBERNETES_GRACE_SECONDS)); then EVICTION_RATE=100; else EVICTION_RATE=0.1; fi

# started_with SETTING prints what the cluster was started with, whatever the variables say now.
started_with() { cat "$STATE/$1" 2>/dev/null || echo 0; }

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
  rm -rf "$STATE" "$MANIFESTS"
}

up() {
  if is_running; then
    local has wants="$WORKERS workers and a node grace period of $GRACE_SECONDS s"
    has="$(started_with workers) workers and a node grace period of $(started_with grace-seconds) s"
    [[ $has == "$wants" ]] || die "$CLUSTER has $has, not $wants: run CLUSTER_NAME=$CLUSTER hack/cluster.sh down, or set another CLUSTER_NAME"
    return
  fi
  need go "Go 1.26 (https://go.dev/dl)"
  check_prerequisites
  down
  mkdir -m 700 "$STATE"
  echo "$driver" >"$STATE/driver"
  echo "$WORKERS" >"$STATE/workers"
  echo "$GRACE_SECONDS" >"$STATE/grace-seconds"
  start
  retry 120 kubectl get serviceaccount default
}

deploy() {
  local manager=(--namespace memcached-operator-system deployment/memcached-operator-controller-manager) image
  say "Building the operator (a few minutes, the first time)"
  image=$(load_operator "$ROOT")
  echo "$image" >"$STATE/operator-image"
  say "Deploying $image"
  mkdir -p "$MANIFESTS"
  MEMCACHED_IMG=$(tail -n 1 "$STATE/memcached-images") "$ROOT/hack/render.sh" default "$image" >"$MANIFESTS/current.yaml"
  kubectl apply --server-side --force-conflicts -f - <"$MANIFESTS/current.yaml" >/dev/null
  kubectl wait --for condition=Established crd/memcacheds.cache.example.com >/dev/null
  kubectl rollout status "${manager[@]}" --timeout 3m
}

released_commits() { grep -v '^#' "$ROOT/hack/releases.txt"; }

# releases builds each release from the history, and renders its manifests with its own script.
releases() {
  local commit source image manifests
  mkdir -p "$MANIFESTS"
  for commit in $(released_commits); do
    [[ ! -e $MANIFESTS/$commit.yaml ]] || continue
    git -C "$ROOT" cat-file -e "$commit" || die "release $commit is not in this clone: run git fetch --unshallow"
    say "Building release $commit"
    source=$STATE/releases/$commit
    mkdir -p "$source/bin/tools"
    git -C "$ROOT" archive "$commit" | tar -x -C "$source"
    cp "$(tool kustomize)" "$source/bin/tools"
    image=$(load_operator "$source")
    manifests=$(MEMCACHED_IMG='' "$source/hack/render.sh" default "$image")
    echo "$manifests" >"$MANIFESTS/$commit.yaml"
  done
}

# run tells a command what the tests need to know of the cluster.
run() {
  beside_nodes env "OPERATOR_IMAGE=$(cat "$STATE/operator-image" 2>/dev/null)" "CLUSTER_DNS=$CLUSTER_DNS" \
    "MEMCACHED_IMAGES=$(paste -s -d , "$STATE/memcached-images")" "SKEWED_IMAGES=$(cat "$STATE/skewed-images" 2>/dev/null)" \
    "MANIFESTS_DIR=$MANIFESTS" "RELEASES=$(released_commits | paste -s -d , -)" \
    "CLUSTER_NAME=$CLUSTER" "NODE_GRACE_SECONDS=$(started_with grace-seconds)" "SOAK=${SOAK-}" "$@"
}

# admit also closes an open cache to everyone else, as any policy that selects its pods does.
admit() {
  local address
  address=$(kubectl get nodes --selector node-role.kubernetes.io/control-plane -o 'jsonpath={..addresses[?(@.type=="InternalIP")].address}' </dev/null)
  kubectl apply --namespace "$1" -f - >/dev/null <<END
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: admit-control-plane}
spec:
  podSelector: {matchExpressions: [{key: cache.example.com/memcached, operator: Exists}]}
  ingress: [{from: [{ipBlock: {cidr: $address/32}}]}]
END
}

# skew loads two memcached images, whose clocks are a minute ahead and a minute behind.
skew() {
  [[ ! -s $STATE/skewed-images ]] || return 0
  load_skewed localhost/memcached:ahead +60s
  load_skewed localhost/memcached:behind -60s
  echo localhost/memcached:ahead,localhost/memcached:behind >"$STATE/skewed-images"
}

require_running() { is_running || die "the cluster is not running: start it with make demo, or hack/cluster.sh up"; }

require_worker() {
  local workers
  workers=$(worker_names)
  [[ -n $1 && $1 != *$'\n'* ]] && grep -qxF -e "$1" <<<"$workers" && return
  die "'$1' is no worker of $CLUSTER, which has: $(paste -s -d ' ' - <<<"${workers:-none}")"
}

command=${1-}
shift || true
case $command in
  up | down) "$command" ;;
  running) is_running ;;
  driver) echo "$driver" ;;
  admit | deploy | kubectl | releases | scorecard | skew) require_running; "$command" "$@" ;;
  crash | boot | hang | wake | cut | heal) require_running; require_worker "${1-}"; "${command}_worker" "$1" ;;
  stop-api) require_running; signal_api_server STOP ;;
  resume-api) require_running; signal_api_server CONT; retry 60 kubectl get --raw /readyz ;;
  exec) require_running; run "$@" ;;
  *) awk 'NR > 1 && /shellcheck/ { exit } NR > 1 { print substr($0, 3) }' "$0" >&2 && exit 2 ;;
esac
