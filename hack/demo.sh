#!/usr/bin/env bash
# Runs the operator and a cache on a throwaway cluster.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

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

hack/cluster.sh up
hack/cluster.sh deploy

say "Creating a cache from $sample"
kubectl apply -f $sample
await_ready 3

member=$(kubectl get $cache -o 'jsonpath={.status.endpoints[0]}')
address=$(kubectl get service stable-member-0 -o 'jsonpath={.spec.clusterIP}')
retry 30 ask "$address" version
stored="hello-$RANDOM"
say "Storing greeting=$stored in $member"
ask "$address" "set greeting 0 0 ${#stored}\r\n$stored"

say "Scaling to 5"
kubectl scale $cache --replicas 5
await_ready 5

read_back=$(ask "$address" "get greeting" | sed -n 2p)
[[ $read_back == "$stored" ]] || die "stored '$stored', but read back '$read_back'"
say "Read back from $member: $read_back"

cat <<END

Look around:  hack/cluster.sh kubectl get memcached,deployments,pods,services
              hack/cluster.sh kubectl describe $cache
Stop:         make demo-down
END
