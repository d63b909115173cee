#!/usr/bin/env bash
# Runs the operator and a cache on a throwaway cluster.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"
export CLUSTER_WORKERS=${CLUSTER_WORKERS:-0}

sample=config/samples/stable_addresses.yaml
cache=memcached/stable
kubectl() { hack/cluster.sh kubectl "$@"; }

await_ready() {
  kubectl wait $cache --timeout 3m --for "jsonpath={.status.readyReplicas}=$1" >/dev/null
  kubectl wait $cache --timeout 3m --for condition=Ready >/dev/null
  kubectl get $cache
}

# ask HOST REQUEST prints memcached's reply.
ask() {
  # shellcheck disable=SC2016 # the inner shell expands them
  hack/cluster.sh exec timeout 10 bash -c 'exec 3<>"/dev/tcp/$0/11211" && printf "%b\r\nquit\r\n" "$1" >&3 && tr -d "\r" <&3' "$@"
}

# roll LABEL fills the cache, and shows its hit ratio while every pod is replaced.
roll() {
  local servers
  servers=$(kubectl get service stable-member-{0,1,2} -o 'jsonpath={range .items[*]}{.spec.clusterIP}:11211,{end}')
  hack/cluster.sh exec bin/hitratio measure "$1" "${servers%,}" \
    sh -c 'kubectl rollout restart deployment/stable && kubectl rollout status deployment/stable' >>dist/hit-ratio.json
}

set_handover() {
  kubectl patch $cache --type merge -p "{\"spec\": {\"handover\": {\"enabled\": $1}}}" >/dev/null
  await_ready 3
}

hack/cluster.sh up
hack/cluster.sh deploy

say "Creating a cache from $sample"
kubectl apply -f $sample
set_handover false

say "Scaling to 5, and back"
kubectl scale $cache --replicas 5
await_ready 5
kubectl scale $cache --replicas 3
await_ready 3

say "Replacing every pod under load. The line is the hit ratio"
GOOS=linux go build -o bin/hitratio ./hack/hitratio
mkdir -p dist
: >dist/hit-ratio.json
roll "handover off"

say "Turning handover on"
set_handover true
member=$(kubectl get $cache -o 'jsonpath={.status.endpoints[0]}')
address=$(kubectl get service stable-member-0 -o 'jsonpath={.spec.clusterIP}')
retry 30 ask "$address" version
stored="hello-$RANDOM"
say "Storing greeting=$stored in $member"
ask "$address" "set greeting 0 0 ${#stored}\r\n$stored"

say "Replacing every pod again"
roll "handover on"

read_back=$(ask "$address" "get greeting" | sed -n 2p)
[[ $read_back == "$stored" ]] || die "stored '$stored', but read back '$read_back'"
say "Read back from $member, whose pod has been replaced since: $read_back"

cat <<END

Look around:  hack/cluster.sh kubectl get memcached,deployments,pods,services
              hack/cluster.sh kubectl describe $cache
Stop:         make demo-down
END
