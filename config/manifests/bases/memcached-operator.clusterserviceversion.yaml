# make bundle adds the icon, the descriptors, the upgrade edges and all that config/default holds.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: memcached-operator.v0.0.0
  namespace: placeholder
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  annotations:
    capabilities: Seamless Upgrades
    categories: Database
    createdAt: "2026-12-25T00:00:00Z"
    description: Runs memcached with stable addresses, live TLS rotation, and a cache that stays warm through rollouts.
    repository: https://github.com/example/memcached-operator
    support: Community
    operatorframework.io/suggested-namespace: memcached-operator-system
spec:
  displayName: Memcached
  version: 0.0.0
  maturity: alpha
  minKubeVersion: 1.30.0
  keywords: [memcached, cache, key-value]
  provider:
    name: Memcached operator project
    url: https://github.com/example/memcached-operator
  maintainers:
  - name: Memcached operator project
    email: maintainers@example.com
  links:
  - name: Documentation
    url: https://github.com/example/memcached-operator/tree/main/docs
  description: |
    Runs [memcached](https://memcached.org) on Kubernetes. Give a size and an amount of memory, and get
    pods that evict when they are full and are not killed for it.

    ## Start a cache

    ```yaml
    apiVersion: cache.example.com/v1alpha1
    kind: Memcached
    metadata:
      name: sessions
    spec:
      size: 3
      memory: 1Gi
    ```

    Wait for it with `kubectl wait memcached/sessions --for condition=Ready`. Clients find the servers
    through the SRV name in `status.discovery`. If something is wrong, the `Degraded` condition gives
    the cause and the fix.

    ## For production

    | Field | Gives |
    |---|---|
    | `router` | One address for any client, with SASL |
    | `stableAddresses` | A name and an IP for each member that outlive any pod, and a Service Binding Secret |
    | `handover` | A cache that keeps its items through rollouts and node drains, for values that never change |
    | `tls`, `auth` | Certificates and passwords that rotate with no restart |
    | `metrics` | memcached_exporter's metrics, with a ServiceMonitor and alerts |
    | `networkPolicy`, `extstore` | A closed network; large values on disk |

    ## Upgrading and uninstalling

    Neither restarts a cache, but one with `stableAddresses` or `router` needs the operator to replace a pod. An upgrade waits while a cache's rollout is making progress.
    **Deleting the CRD, as `operator-sdk cleanup` does, deletes every cache.**
  installModes:
  - {type: OwnNamespace, supported: true}
  - {type: SingleNamespace, supported: true}
  - {type: MultiNamespace, supported: true}
  - {type: AllNamespaces, supported: true}
  install:
    strategy: deployment
  customresourcedefinitions:
    owned:
    - name: memcacheds.cache.example.com
      kind: Memcached
      version: v1alpha1
      displayName: Memcached
      description: A cache of memcached pods.
      resources:
      - {kind: Deployment, version: apps/v1, name: ""}
      - {kind: Pod, version: v1, name: ""}
      - {kind: Service, version: v1, name: ""}
      - {kind: PodDisruptionBudget, version: policy/v1, name: ""}
      - {kind: EndpointSlice, version: discovery.k8s.io/v1, name: ""}
      - {kind: Secret, version: v1, name: ""}
      - {kind: NetworkPolicy, version: networking.k8s.io/v1, name: ""}
      - {kind: ServiceMonitor, version: monitoring.coreos.com/v1, name: ""}
      - {kind: PrometheusRule, version: monitoring.coreos.com/v1, name: ""}
      - {kind: Event, version: events.k8s.io/v1, name: ""}
