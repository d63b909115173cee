#!/usr/bin/env bash
# Runs the operator on a throwaway cluster, and puts a plain cache and a routed one through the same changes.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

kubectl() { hack/cluster.sh kubectl "$@"; }

# ask HOST REQUEST prints memcached's reply.
ask() {
  # shellcheck disable=SC2016 # the inner shell expands them
  hack/cluster.sh exec timeout 10 bash -c 'exec 3<>"/dev/tcp/$0/11211" && printf "%b\r\nquit\r\n" "$1" >&3 && tr -d "\r" <&3' "$@"
}

# measure LABEL NAME shows what an application sees while the cache is restarted, scaled to 5 and back, and loses a pod.
measure() {
  # shellcheck disable=SC2016 # the inner shell expands them
  hack/cluster.sh exec bin/hitratio measure "$1" "$2.default.svc.cluster.local." sh -ec '
    kubectl rollout restart "deployment/$0"
    kubectl rollout status "deployment/$0"
    for size in 5 3; do
      kubectl scale "memcached/$0" --replicas $size
      kubectl wait "memcached/$0" --timeout 3m --for "jsonpath={.status.readyReplicas}=$size"
      kubectl wait "memcached/$0" --timeout 3m --for condition=Ready
      sleep 5
    done
    # Every process of one pod, found by the UID in its cgroup, which systemd writes with underscores.
    uid=$(kubectl get pods --selector "$(kubectl get "memcached/$0" -o "jsonpath={.status.selector}")" -o "jsonpath={.items[0].metadata.uid}")
    kill -KILL $(grep -ls "$(echo "$uid" | tr - .)" /proc/[0-9]*/cgroup | cut -d / -f 3)
    sleep 10
    kubectl wait "memcached/$0" --timeout 3m --for condition=Ready' "$2" >>dist/hit-ratio.json
}

hack/cluster.sh up
hack/cluster.sh deploy
GOOS=linux go build -o bin/hitratio ./hack/hitratio

say "Creating a plain cache, and a routed one"
# The load comes from outside the namespace, which a cache does not admit by itself.
hack/cluster.sh admit default
kubectl apply -f config/samples/cache_v1alpha1_memcached.yaml -f config/samples/routed.yaml
kubectl wait memcached/memcached-sample memcached/routed --timeout 3m --for condition=Ready >/dev/null
kubectl get memcached

address=$(kubectl get service routed -o 'jsonpath={.spec.clusterIP}')
retry 30 ask "$address" version
stored="hello-$RANDOM"
say "Storing greeting=$stored in the routed cache"
ask "$address" "set greeting 0 0 ${#stored}\r\n$stored"

say "Under load: replacing every pod, scaling to 5 and back to 3, and killing a member outright. Each line is the hit ratio"
mkdir -p dist
: >dist/hit-ratio.json
measure plain memcached-sample
measure routed routed

read_back=$(ask "$address" "get greeting" | sed -n 2p)
[[ $read_back == "$stored" ]] || die "stored '$stored', but read back '$read_back'"
say "Read back, with every member replaced since: $read_back"

cat <<END

Look around:  hack/cluster.sh kubectl get memcached,deployments,pods,services
              hack/cluster.sh kubectl describe memcached/routed
Stop:         make demo-down
END
