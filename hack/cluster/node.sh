#!/usr/bin/env bash
# The first process of the native cluster's namespaces: it sets up the node and starts its daemons.
set -euo pipefail
version=$1 config=$STATE/config pki=$STATE/pki
export KUBECONFIG=$config/super-admin.conf

# Keeps what the daemons write outside $STATE from reaching the host.
isolate() {
  mount --make-rshared /
  local path copy
  for path in /run /var/lib/cni /var/lib/kubelet /var/log; do
    mkdir -p "$path"
    mount -t tmpfs none "$path"
  done
  # The kubelet sets these, and no namespace covers them.
  for path in /proc/sys/{vm/{overcommit_memory,panic_on_oom},kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}}; do
    [[ -f $path ]] || continue
    copy=$(mktemp -p /run)
    cat "$path" >"$copy"
    mount --bind "$copy" "$path"
  done
}

connect() {
  ip link set lo up
  ip link add name node up type bridge
  ip address add "$NODE_IP/24" dev node
  ip route add "$SERVICE_RANGE" dev node
  echo 1 >/proc/sys/net/ipv4/ip_forward
}

configure() {
  local kubeadm=(--kubernetes-version "$version" --cert-dir "$pki" --apiserver-advertise-address "$NODE_IP") template
  kubeadm init phase certs all "${kubeadm[@]}" --service-cidr "$SERVICE_RANGE"
  kubeadm init phase kubeconfig all "${kubeadm[@]}" --node-name "$CLUSTER" --kubeconfig-dir "$config"
  for template in "$(dirname "$0")"/config/*; do
    sed "s|@STATE@|$STATE|g; s|@NODE_IP@|$NODE_IP|g; s|@POD_RANGE@|$POD_RANGE|g" "$template" >"$config/${template##*/}"
  done
  install -D "$config/pods.conflist" "$STATE/cni/pods.conflist"
}

daemon() { "$@" &>"$STATE/log/$1.log" & }

start_control_plane() {
  local etcd=http://127.0.0.1:2379
  daemon etcd --data-dir /run/etcd --listen-client-urls $etcd --advertise-client-urls $etcd
  daemon kube-apiserver --etcd-servers $etcd --advertise-address "$NODE_IP" --service-cluster-ip-range "$SERVICE_RANGE" \
    --tls-cert-file "$pki/apiserver.crt" --tls-private-key-file "$pki/apiserver.key" --client-ca-file "$pki/ca.crt" \
    --authorization-mode Node,RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-signing-key-file "$pki/sa.key" --service-account-key-file "$pki/sa.pub" \
    --kubelet-preferred-address-types InternalIP \
    --kubelet-client-certificate "$pki/apiserver-kubelet-client.crt" --kubelet-client-key "$pki/apiserver-kubelet-client.key"
  until kubectl get --raw /readyz; do sleep 0.5; done
  kubectl create clusterrolebinding apiserver-to-kubelet --clusterrole system:kubelet-api-admin --user kube-apiserver-kubelet-client
  daemon kube-scheduler --kubeconfig "$config/scheduler.conf" --secure-port 0 --leader-elect=false
  daemon kube-controller-manager --kubeconfig "$config/controller-manager.conf" --secure-port 0 --leader-elect=false \
    --root-ca-file "$pki/ca.crt" --service-account-private-key-file "$pki/sa.key" --use-service-account-credentials \
    --kube-api-qps 100 --kube-api-burst 200
}

start_node() {
  daemon kubelet --kubeconfig "$config/kubelet.conf" --config "$config/kubelet.yaml" --hostname-override "$CLUSTER" \
    --node-ip "$NODE_IP" --root-dir "$STATE/kubelet" --cert-dir "$STATE/kubelet/pki"
  # The zeros leave the host's own settings alone.
  daemon kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override "$CLUSTER" --cluster-cidr "$POD_RANGE" --oom-score-adj 0 \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-close-wait 0 --conntrack-tcp-timeout-established 0
  daemon coredns -conf "$config/Corefile"
  daemon docker-registry serve "$config/registry.yaml"
}

isolate
connect
configure
# The registry uses the API server's certificate.
SSL_CERT_FILE=$pki/ca.crt daemon containerd --config "$config/containerd.toml"
start_control_plane
start_node
wait
