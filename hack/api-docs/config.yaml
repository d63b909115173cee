processor:
  ignoreTypes: ["MemcachedList$"]
  ignoreFields: ["TypeMeta$"]
render:
  kubernetesVersion: "1.34"
