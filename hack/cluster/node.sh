#!/usr/bin/env bash
# The first process of a native node's namespaces: it sets up the node and starts its daemons.
#
#   node.sh KUBERNETES_VERSION NUMBER NAME
set -euo pipefail
version=$1 number=$2 name=$3 config=$STATE/config pki=$STATE/pki
dir=$STATE/$number address=$NODE_NETWORK.$((number + 1))
kubeadm=(--kubernetes-version "$version" --cert-dir "$pki" --apiserver-advertise-address "$CONTROL_PLANE_IP")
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
  touch "$dir/isolated"
}

connect() {
  local link=eth0 other
  ip link set lo up
  if ((number == 0)); then
    link=nodes
    # A bridge would otherwise take the address of one of its ports, which come and go.
    ip link add name $link address 02:00:00:00:01:00 type bridge
    # It is the wire between the workers, whose traffic this node's firewall must not see.
    ((WORKERS == 0)) || sysctl --ignore --write net.bridge.bridge-nf-call-iptables=0
  fi
  until ip link set $link up; do sleep 0.1; done
  ip address add "$address/24" dev $link
  ip route add "$SERVICE_RANGE" dev $link
  for other in $(seq 0 "$WORKERS"); do
    ((other == number)) || ip route add "$POD_NETWORK.$other.0/24" via "$NODE_NETWORK.$((other + 1))"
  done
  sysctl --write net.ipv4.ip_forward=1
}

configure_cluster() {
  kubeadm init phase certs all "${kubeadm[@]}" --service-cidr "$SERVICE_RANGE"
  kubeadm init phase kubeconfig all "${kubeadm[@]}" --node-name "$name" --kubeconfig-dir "$config"
}

configure_node() {
  local template
  kubeadm init phase kubeconfig kubelet "${kubeadm[@]}" --node-name "$name" --kubeconfig-dir "$dir"
  for template in "$(dirname "$0")"/config/*; do
    sed "s|@STATE@|$STATE|g; s|@NODE_DIR@|$dir|g; s|@NODE_NAME@|$name|g; s|@CONTROL_PLANE_IP@|$CONTROL_PLANE_IP|g
      s|@POD_RANGE@|$POD_NETWORK.$number.0/24|g; s|@LEASE_SECONDS@|$LEASE_SECONDS|g" "$template" >"$dir/${template##*/}"
  done
  install -D "$dir/pods.conflist" "$dir/cni/pods.conflist"
}

daemon() { "$@" >>"$dir/log/$1.log" 2>&1 & }

await_api_server() { until kubectl get --raw /readyz; do sleep 1; done; }

start_control_plane() {
  local etcd=http://127.0.0.1:2379
  daemon etcd --data-dir /run/etcd --listen-client-urls $etcd --advertise-client-urls $etcd
  daemon kube-apiserver --etcd-servers $etcd --advertise-address "$address" --service-cluster-ip-range "$SERVICE_RANGE" \
    --tls-cert-file "$pki/apiserver.crt" --tls-private-key-file "$pki/apiserver.key" --client-ca-file "$pki/ca.crt" \
    --authorization-mode Node,RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-signing-key-file "$pki/sa.key" --service-account-key-file "$pki/sa.pub" \
    --kubelet-preferred-address-types InternalIP \
    --kubelet-client-certificate "$pki/apiserver-kubelet-client.crt" --kubelet-client-key "$pki/apiserver-kubelet-client.key"
  await_api_server
  kubectl create clusterrolebinding apiserver-to-kubelet --clusterrole system:kubelet-api-admin --user kube-apiserver-kubelet-client
  daemon kube-scheduler --kubeconfig "$config/scheduler.conf" --secure-port 0 --leader-elect=false
  daemon kube-controller-manager --kubeconfig "$config/controller-manager.conf" --secure-port 0 --leader-elect=false \
    --root-ca-file "$pki/ca.crt" --service-account-private-key-file "$pki/sa.key" --use-service-account-credentials \
    --kube-api-qps 100 --kube-api-burst 200 \
    --node-monitor-grace-period "${GRACE_SECONDS}s" --node-monitor-period "$MONITOR_PERIOD" --node-eviction-rate "$EVICTION_RATE"
  daemon coredns -conf "$dir/Corefile"
  daemon docker-registry serve "$dir/registry.yaml"
}

start_node() {
  local labels=
  ((number == 0)) || labels=topology.kubernetes.io/zone=zone-$number
  daemon kubelet --kubeconfig "$dir/kubelet.conf" --config "$dir/kubelet.yaml" --hostname-override "$name" \
    --node-ip "$address" --node-labels "$labels" --root-dir "$dir/kubelet" --cert-dir "$dir/kubelet/pki"
  # The zeros leave the host's own settings alone.
  daemon kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override "$name" --cluster-cidr "$POD_NETWORK.0.0/16" --oom-score-adj 0 \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-close-wait 0 --conntrack-tcp-timeout-established 0
  # Pods run on the control plane only where it is alone.
  ((number == 0 && WORKERS > 0)) || keep_enforcing >>"$dir/log/enforcer.log" 2>&1 &
}

# The enforcer exits while its node is not registered yet, and when iptables fails. A DaemonSet would restart it too.
keep_enforcing() {
  # It rewrites the whole filter table. That can fail kube-proxy's first sync, which makes this chain at its end, and
  # the node then reaches no Service until one changes.
  until iptables --table nat --list-rules KUBE-MARK-MASQ; do sleep 0.5; done
  until enforcer --kubeconfig "$KUBECONFIG" --hostname-override "$name" --service-cluster-ip-range "$SERVICE_RANGE"; do sleep 1; done
}

isolate
connect
((number > 0)) || configure_cluster
# A worker that boots again keeps the settings that it had.
[[ -e $dir/cni/pods.conflist ]] || configure_node
# The registry uses the API server's certificate.
SSL_CERT_FILE=$pki/ca.crt daemon containerd --config "$dir/containerd.toml"
if ((number == 0)); then start_control_plane; else await_api_server; fi
start_node
wait
