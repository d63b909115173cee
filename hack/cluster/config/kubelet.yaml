apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: "@STATE@/pki/ca.crt"
containerRuntimeEndpoint: unix://@NODE_DIR@/containerd.sock
podLogsDir: "@NODE_DIR@/log/pods"
cgroupDriver: cgroupfs
cgroupRoot: /@NODE_NAME@
nodeLeaseDurationSeconds: @LEASE_SECONDS@
clusterDomain: cluster.local
clusterDNS: ["@CONTROL_PLANE_IP@"]
resolvConf: ""
# The node shares a workstation: it takes the host as it is, and raises no limit of it.
failSwapOn: false
oomScoreAdj: 0
featureGates:
  KubeletInUserNamespace: true
# An image that was collected could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
  nodefs.available: 0%
  imagefs.available: 0%
