version: 0.1
storage:
  filesystem:
    rootdirectory: "@STATE@/registry"
http:
  addr: "@CONTROL_PLANE_IP@:5000"
  tls:
    certificate: "@STATE@/pki/apiserver.crt"
    key: "@STATE@/pki/apiserver.key"
