apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "auth"
          },
          "spec": {
            "auth": {
              "secretName": "auth-login"
            }
          }
        },
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "extstore"
          },
          "spec": {
            "extstore": {
              "size": "2Gi"
            },
            "memory": "128Mi"
          }
        },
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "memcached-sample"
          },
          "spec": {
            "size": 3
          }
        },
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "monitored"
          },
          "spec": {
            "metrics": {
              "enabled": true
            },
            "networkPolicy": {
              "allowFrom": [
                {
                  "podSelector": {
                    "matchLabels": {
                      "app.kubernetes.io/name": "shop"
                    }
                  }
                }
              ],
              "allowMetricsFrom": [
                {
                  "namespaceSelector": {
                    "matchLabels": {
                      "kubernetes.io/metadata.name": "monitoring"
                    }
                  }
                }
              ]
            },
            "size": 2
          }
        },
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "routed"
          },
          "spec": {
            "router": {
              "copies": 2
            },
            "size": 3
          }
        },
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "stable"
          },
          "spec": {
            "memory": "256Mi",
            "size": 3,
            "stableAddresses": true
          }
        },
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "tls"
          },
          "spec": {
            "size": 2,
            "stableAddresses": true,
            "tls": {
              "clientCASecretName": "tls-client-ca",
              "secretName": "tls-server"
            }
          }
        },
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "warm"
          },
          "spec": {
            "handover": {
              "enabled": true
            },
            "size": 3,
            "stableAddresses": true
          }
        }
      ]
    capabilities: Seamless Upgrades
    categories: Database
    containerImage: example.com/memcached-operator:v0.3.0
    createdAt: "2026-12-25T00:00:00Z"
    description: Runs memcached with stable addresses, live TLS rotation, and a cache
      that stays warm through rollouts.
    olm.skipRange: '>=0.0.0 <0.3.0'
    operatorframework.io/suggested-namespace: memcached-operator-system
    operators.operatorframework.io/builder: operator-sdk-v1.42.0
    operators.operatorframework.io/project_layout: go.kubebuilder.io/v4
    repository: https://github.com/example/memcached-operator
    support: Community
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: memcached-operator.v0.3.0
  namespace: placeholder
spec:
  apiservicedefinitions: {}
  cleanup:
    enabled: false
  customresourcedefinitions:
    owned:
    - description: A cache of memcached pods.
      displayName: Memcached
      kind: Memcached
      name: memcacheds.cache.example.com
      resources:
      - kind: Deployment
        name: ""
        version: apps/v1
      - kind: Pod
        name: ""
        version: v1
      - kind: Service
        name: ""
        version: v1
      - kind: PodDisruptionBudget
        name: ""
        version: policy/v1
      - kind: EndpointSlice
        name: ""
        version: discovery.k8s.io/v1
      - kind: Secret
        name: ""
        version: v1
      - kind: NetworkPolicy
        name: ""
        version: networking.k8s.io/v1
      - kind: ServiceMonitor
        name: ""
        version: monitoring.coreos.com/v1
      - kind: PrometheusRule
        name: ""
        version: monitoring.coreos.com/v1
      - kind: Event
        name: ""
        version: events.k8s.io/v1
      specDescriptors:
      - description: Auth, where present, makes clients log in.
        displayName: Auth
        path: auth
      - description: Optional also admits clients that do not log in, and counts them.
          It needs a router.
        displayName: Optional
        path: auth.optional
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: SecretName names a kubernetes.io/basic-auth Secret. A new password
          takes effect with no restart, and the old one works for 90 s more.
        displayName: Secret Name
        path: auth.secretName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: Users are further logins, whose rights can be limited. They need
          a router. A change replaces no pod, and also holds for open connections.
        displayName: Users
        path: auth.users
      - description: ContainerPort is the port that memcached listens on and that
          the Services offer.
        displayName: Container Port
        path: containerPort
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: DeletionProtection keeps the cache running after this resource
          is deleted, until the flag is cleared or the Deployment is gone.
        displayName: Deletion Protection
        path: deletionProtection
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: DisruptionBudget sets how many pods a drain may take at once.
        displayName: Disruption Budget
        path: disruptionBudget
      - description: MaxUnavailable is a number of pods or a percentage. It cannot
          be zero, which would block a drain for good. Left out, it is 1.
        displayName: Max Unavailable
        path: disruptionBudget.maxUnavailable
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: ExtraArgs are further memcached arguments, one to an entry. Flags
          that another field sets, or that open a listener, are refused.
        displayName: Extra Args
        path: extraArgs
      - description: Extstore, where present, extends each pod's memory with a volume.
        displayName: Extstore
        path: extstore
      - description: Size is that of each pod's volume. memcached uses nine tenths
          of it.
        displayName: Size
        path: extstore.size
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: StorageClassName picks the class of the volume. Left out, the
          node's own disk is used.
        displayName: Storage Class Name
        path: extstore.storageClassName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Handover keeps the cache warm through rollouts and drains.
        displayName: Handover
        path: handover
      - description: Enabled turns handover on. It needs stableAddresses and a rollout
          with surge, and does not go with extstore.
        displayName: Enabled
        path: handover.enabled
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Timeout is how long a terminating pod waits for its successor,
          and then how long the transfer may take. Left out, it is 2m.
        displayName: Timeout
        path: handover.timeout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Image is a memcached image, 1.6.18 or later, with `memcached`
          on its PATH. Left out, it is the operator's default.
        displayName: Image
        path: image
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Import, where present, moves the items of other servers in. It
          needs a router. Removing it ends it.
        displayName: Import
        path: import
      - description: Auth is the servers' login, in text or by SASL.
        displayName: Auth
        path: import.auth
      - description: Client names how the old clients spread keys over the servers.
        displayName: Client
        path: import.client
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Servers are the old ones, as host:port, in the clients' order
          and spelling. Left out, they are the cache's own pods from before it had
          a router.
        displayName: Servers
        path: import.servers
      - description: Step is Forward, in which the old servers answer every request,
          or Copy, in which the cache fills and takes over the reads. Left out, it
          is Forward.
        displayName: Step
        path: import.step
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: TLS, where present, is used to reach the servers.
        displayName: TLS
        path: import.tls
      - description: MaxConnections is the most connections that one pod accepts.
          Left out, it is 1024.
        displayName: Max Connections
        path: maxConnections
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: MaxItemSize is the size of the largest item, rounded up to a
          multiple of 512Ki. It may be half of the item memory at most. Left out,
          it is 1Mi.
        displayName: Max Item Size
        path: maxItemSize
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Memory is the item memory of one pod, rounded down to whole MiB.
          The pod's memory request and limit are derived from it. Left out, it is
          the most that fits in the memory limit, or 64Mi where there is no limit.
        displayName: Memory
        path: memory
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Metrics sets up Prometheus metrics and alerts.
        displayName: Metrics
        path: metrics
      - description: Enabled turns the metrics on, with a ServiceMonitor and a PrometheusRule
          where the cluster has those kinds.
        displayName: Enabled
        path: metrics.enabled
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Labels are added to the ServiceMonitor and the PrometheusRule,
          for a Prometheus that selects them by label.
        displayName: Labels
        path: metrics.labels
      - description: NetworkPolicy says who may connect. Left out, a new cache admits
          its own namespace, and one from before release 0.3.0 stays open.
        displayName: Network Policy
        path: networkPolicy
      - description: AllowFrom lists who may use the cache. The default is its namespace,
          and everyone behind a NodePort or a load balancer.
        displayName: Allow From
        path: networkPolicy.allowFrom
      - description: AllowMetricsFrom lists who may scrape the metrics. The default
          is everyone.
        displayName: Allow Metrics From
        path: networkPolicy.allowMetricsFrom
      - description: Enabled, where false, opens the cache to every pod. Where true,
          a list that is left out keeps its default. Left out, only those who are
          listed are admitted.
        displayName: Enabled
        path: networkPolicy.enabled
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Paused holds back spec changes and repairs. Status stays current,
          and members are still paired with pods.
        displayName: Paused
        path: paused
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: PodTemplate sets the pods' metadata, scheduling, identity, environment
          and sidecars.
        displayName: Pod Template
        path: podTemplate
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Affinity of the pods. Unless it has a podAntiAffinity, the pods
          prefer separate nodes.
        displayName: Affinity
        path: podTemplate.affinity
      - description: Annotations to add. A value may have 16384 characters.
        displayName: Annotations
        path: podTemplate.annotations
      - description: ContainerSecurityContext is the security context of the containers,
          merged with the defaults in the same way.
        displayName: Container Security Context
        path: podTemplate.containerSecurityContext
      - description: Env are environment variables of the container that runs memcached,
          or the router.
        displayName: Env
        path: podTemplate.env
      - description: ImagePullSecrets name the credentials for pulling the pods' images.
        displayName: Image Pull Secrets
        path: podTemplate.imagePullSecrets
      - description: Labels to add.
        displayName: Labels
        path: podTemplate.labels
      - description: NodeSelector limits the pods to nodes with these labels.
        displayName: Node Selector
        path: podTemplate.nodeSelector
      - description: PriorityClassName sets the pods' priority.
        displayName: Priority Class Name
        path: podTemplate.priorityClassName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: SchedulerName picks a scheduler other than the default.
        displayName: Scheduler Name
        path: podTemplate.schedulerName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: SecurityContext of the pod. Each field that is set replaces its
          default; the defaults meet the restricted Pod Security level.
        displayName: Security Context
        path: podTemplate.securityContext
      - description: ServiceAccountName is the pods' service account. Its token is
          never mounted.
        displayName: Service Account Name
        path: podTemplate.serviceAccountName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:ServiceAccount
      - description: Sidecars are further containers, written as in a pod. They start
          before the main container and end after it. What their security context
          leaves out meets the restricted Pod Security level, with a read-only root.
        displayName: Sidecars
        path: podTemplate.sidecars
      - description: Tolerations of the pods.
        displayName: Tolerations
        path: podTemplate.tolerations
      - description: TopologySpreadConstraints replace the default, which prefers
          separate zones. One with no labelSelector counts this cache's pods.
        displayName: Topology Spread Constraints
        path: podTemplate.topologySpreadConstraints
      - description: Volumes are for the sidecars to mount, written as in a pod.
        displayName: Volumes
        path: podTemplate.volumes
      - description: Resources are those of the memcached container. A memory request
          or limit that is left out is derived.
        displayName: Resources
        path: resources
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
      - description: Rollout sets how pods are replaced.
        displayName: Rollout
        path: rollout
      - description: MinReadySeconds is how long a new pod must be ready before the
          next is replaced, which gives it time to fill.
        displayName: Min Ready Seconds
        path: rollout.minReadySeconds
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Surge starts each new pod before an old one ends, which needs
          room for one more pod. Left out, it is true.
        displayName: Surge
        path: rollout.surge
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Router, where present, gives the cache one address for any client.
          It can be added to a running cache, and not removed.
        displayName: Router
        path: router
      - description: Copies is how many pods hold each member's items, on different
          nodes and if possible in different zones. It can change at any time. More
          than one needs memcached 1.6.27 or later. Left out, it is 1.
        displayName: Copies
        path: router.copies
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: MaxConnections is the most connections that one router accepts.
          Left out, it is 10000.
        displayName: Max Connections
        path: router.maxConnections
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: MoveTimeout is how long a member copies items to their new homes,
          before it drops the rest. A change replaces the members, whose grace period
          covers it. Left out, it is 7m.
        displayName: Move Timeout
        path: router.moveTimeout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: PerNode runs a router on every node, and has clients use their
          own node's. Left out, a new cache that gives no replicas has it, and any
          other keeps what it has.
        displayName: Per Node
        path: router.perNode
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: PodTemplate sets the routers' metadata, scheduling and identity.
          Each field that is left out, but for labels, annotations, pod anti-affinity,
          env, sidecars and volumes, is that of spec.podTemplate. With perNode, so
          is none that chooses nodes, but for the tolerations.
        displayName: Pod Template
        path: router.podTemplate
      - description: Replicas is the number of routers, where there is not one on
          every node. Left out, it is 2.
        displayName: Replicas
        path: router.replicas
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Resources are those of the router's container. A memory request
          or limit that is left out is derived.
        displayName: Resources
        path: router.resources
      - description: Service sets how the routers' Service is reached.
        displayName: Service
        path: router.service
      - description: Timeout is how long a request waits for a member that has no
          other copy. A change replaces no pod. Left out, it is 700ms.
        displayName: Timeout
        path: router.timeout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Service holds labels and annotations for the cache's Services.
        displayName: Service
        path: service
      - description: Annotations to add. A value may have 16384 characters.
        displayName: Annotations
        path: service.annotations
      - description: Labels to add.
        displayName: Labels
        path: service.labels
      - description: Size is the number of memcached pods. With router.copies it is
          the number of members, each of which has that many pods.
        displayName: Size
        path: size
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:podCount
      - description: StableAddresses gives each member, 0 to size - 1, a name and
          an IP that outlive any pod.
        displayName: Stable Addresses
        path: stableAddresses
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Threads is the number of worker threads in one pod. Left out,
          it is 4.
        displayName: Threads
        path: threads
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: TLS, where present, puts the cache port behind TLS.
        displayName: TLS
        path: tls
      - description: ClientCASecretName names a Secret whose ca.crt holds the CAs
          that clients' certificates must come from. Without a router, removing a
          CA from it replaces the pods.
        displayName: Client CA Secret Name
        path: tls.clientCASecretName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: Optional also admits clients without TLS on the cache port, and
          counts them. It needs a router.
        displayName: Optional
        path: tls.optional
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: PlaintextPort opens a second port, with no TLS and no client
          certificates.
        displayName: Plaintext Port
        path: tls.plaintextPort
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: SecretName names a kubernetes.io/tls Secret. A renewed certificate
          is served with no restart.
        displayName: Secret Name
        path: tls.secretName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      statusDescriptors:
      - description: Binding names the Secret that tells an application how to connect,
          with stableAddresses or a router.
        displayName: Binding
        path: binding
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Name is the Secret's name.
        displayName: Name
        path: binding.name
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Conditions are Available, Progressing, Degraded and their summary,
          Ready. UpdateAvailable joins them while a newer default image or pod revision
          is waiting, CopiesReady where router.copies is above 1, LocalRouters with
          router.perNode, ImportReady during an import, and Open while other namespaces
          are not kept out.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: Discovery is the DNS name whose SRV records list the cache's
          servers.
        displayName: Discovery
        path: discovery
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Endpoints are host:port addresses that outlive pods. With stableAddresses
          there is one for each member, in order. With a router there is one. Otherwise
          only a cache of size 1 has one.
        displayName: Endpoints
        path: endpoints
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Import is present until one has ended.
        displayName: Import
        path: import
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Connected are up to 16 IP addresses of others that are connected
          to the old servers.
        displayName: Connected
        path: import.connected
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Dropped is how many had no room here.
        displayName: Dropped
        path: import.dropped
        x-descriptors:
        - urn:alm:descriptor:text
      - description: HitsFromOldServersPercent is, in Copy, the share of recent hits
          that still came from there.
        displayName: Hits From Old Servers Percent
        path: import.hitsFromOldServersPercent
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Items is how many the present pods have copied from the old servers'
          listings.
        displayName: Items
        path: import.items
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Remaining is how many they have listed, and are yet to copy.
        displayName: Remaining
        path: import.remaining
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Step is Checking, Forward or Copy.
        displayName: Step
        path: import.step
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Unlisted are the servers that cannot list their keys.
        displayName: Unlisted
        path: import.unlisted
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Unwatched are the servers that do not show who writes to them.
        displayName: Unwatched
        path: import.unwatched
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Writers are those of others that have stored items there in the
          last 10 s, or used any from memcached 1.6.40 on.
        displayName: Writers
        path: import.writers
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Members tell which pod serves each member, where, and how it
          stands, with stableAddresses or a router.
        displayName: Members
        path: members
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Nodes are the names of the cache's pods, sorted.
        displayName: Nodes
        path: nodes
        x-descriptors:
        - urn:alm:descriptor:text
      - description: ObservedGeneration is the generation that this status describes,
          or -1 until the operator has seen the resource.
        displayName: Observed Generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:text
      - description: ReadyReplicas is the number of those that are ready.
        displayName: Ready Replicas
        path: readyReplicas
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Replicas is the number of pods, leaving out those that are ending.
          With several copies it counts members.
        displayName: Replicas
        path: replicas
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Router counts the routers of a cache that has them.
        displayName: Router
        path: router
        x-descriptors:
        - urn:alm:descriptor:text
      - description: ConnectionsWithoutLogin counts, with auth.optional, those of
          the last 10 s that requiring it would refuse.
        displayName: Connections Without Login
        path: router.connectionsWithoutLogin
        x-descriptors:
        - urn:alm:descriptor:text
      - description: ConnectionsWithoutTLS is the same for tls.optional.
        displayName: Connections Without TLS
        path: router.connectionsWithoutTLS
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Draining is the number of routers that are ending, and still
          serve their open connections.
        displayName: Draining
        path: router.draining
        x-descriptors:
        - urn:alm:descriptor:text
      - description: LastMove is the latest move that has ended.
        displayName: Last Move
        path: router.lastMove
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Move is the move in progress.
        displayName: Move
        path: router.move
        x-descriptors:
        - urn:alm:descriptor:text
      - description: PerNode is true where there is a router on every node.
        displayName: Per Node
        path: router.perNode
        x-descriptors:
        - urn:alm:descriptor:text
      - description: ReadyReplicas is the number of those that are ready.
        displayName: Ready Replicas
        path: router.readyReplicas
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Replicas is the number of routers, leaving out those that are
          ending.
        displayName: Replicas
        path: router.replicas
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Selector is the label selector of the pods, which an autoscaler
          reads. With several copies it picks the primaries.
        displayName: Selector
        path: selector
        x-descriptors:
        - urn:alm:descriptor:text
      version: v1alpha1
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
  displayName: Memcached
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA5NiA5NiI+CjxyZWN0IHdpZHRoPSI5NiIgaGVpZ2h0PSI5NiIgcng9IjIwIiBmaWxsPSIjMTczMjRkIi8+CjxwYXRoIGQ9Ik0yMCA1NmgxNHYyMkgyMHptMjEgMGgxNHYyMkg0MXoiIGZpbGw9IiM1ZmM0YjgiLz4KPHBhdGggZD0iTTYyIDU2aDE0djIySDYyeiIgZmlsbD0iI2ZmYjM0NyIvPgo8cGF0aCBkPSJNMjcgNDdDMjcgMTcgNjkgMTcgNjkgNDEiIGZpbGw9Im5vbmUiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSI2IiBzdHJva2UtbGluZWNhcD0icm91bmQiLz4KPHBhdGggZD0iTTU5IDM4aDIwTDY5IDUxeiIgZmlsbD0iI2ZmZiIvPgo8L3N2Zz4K
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - nodes
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        serviceAccountName: memcached-operator-controller-manager
      deployments:
      - label:
          app.kubernetes.io/name: memcached-operator
          control-plane: controller-manager
        name: memcached-operator-controller-manager
        spec:
          replicas: 2
          selector:
            matchLabels:
              app.kubernetes.io/name: memcached-operator
              control-plane: controller-manager
          strategy: {}
          template:
            metadata:
              annotations:
                kubectl.kubernetes.io/default-container: manager
              labels:
                app.kubernetes.io/name: memcached-operator
                control-plane: controller-manager
            spec:
              affinity:
                podAntiAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                  - podAffinityTerm:
                      labelSelector:
                        matchLabels:
                          app.kubernetes.io/name: memcached-operator
                          control-plane: controller-manager
                      matchLabelKeys:
                      - pod-template-hash
                      topologyKey: kubernetes.io/hostname
                    weight: 100
                  - podAffinityTerm:
                      labelSelector:
                        matchLabels:
                          app.kubernetes.io/name: memcached-operator
                          control-plane: controller-manager
                      matchLabelKeys:
                      - pod-template-hash
                      topologyKey: topology.kubernetes.io/zone
                    weight: 100
              containers:
              - args:
                - --leader-elect
                - --health-probe-bind-address=:8081
                - --metrics-bind-address=:8443
                command:
                - /manager
                env:
                - name: RELATED_IMAGE_AGENT
                  value: example.com/memcached-operator:v0.3.0
                - name: WATCH_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['olm.targetNamespaces']
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RELATED_IMAGE_MEMCACHED
                  value: docker.io/library/memcached:1.6.45-alpine
                image: example.com/memcached-operator:v0.3.0
                imagePullPolicy: IfNotPresent
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: health
                  periodSeconds: 20
                  timeoutSeconds: 5
                name: manager
                ports:
                - containerPort: 8443
                  name: https
                  protocol: TCP
                - containerPort: 8081
                  name: health
                  protocol: TCP
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: health
                  periodSeconds: 5
                  timeoutSeconds: 5
                resources:
                  limits:
                    memory: 512Mi
                  requests:
                    cpu: 10m
                    memory: 96Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: memcached-operator-controller-manager
              terminationGracePeriodSeconds: 10
              tolerations:
              - effect: NoExecute
                key: node.kubernetes.io/not-ready
                operator: Exists
                tolerationSeconds: 20
              - effect: NoExecute
                key: node.kubernetes.io/unreachable
                operator: Exists
                tolerationSeconds: 20
      permissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - configmaps
          verbs:
          - create
        - apiGroups:
          - ""
          resourceNames:
          - memcached-operator-lock
          resources:
          - configmaps
          verbs:
          - get
          - delete
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - get
          - delete
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - memcached-operator-lock
          resources:
          - leases
          verbs:
          - get
          - update
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
        - apiGroups:
          - ""
          resources:
          - configmaps
          - endpoints
          - secrets
          - services
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - endpoints/restricted
          verbs:
          - create
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - get
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - delete
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - pods/status
          verbs:
          - patch
        - apiGroups:
          - apps
          resources:
          - daemonsets
          - deployments
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - cache.example.com
          resources:
          - memcacheds
          verbs:
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - cache.example.com
          resources:
          - memcacheds/finalizers
          - memcacheds/status
          verbs:
          - update
        - apiGroups:
          - discovery.k8s.io
          resources:
          - endpointslices
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - discovery.k8s.io
          resources:
          - endpointslices/restricted
          verbs:
          - create
        - apiGroups:
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - monitoring.coreos.com
          resources:
          - prometheusrules
          - servicemonitors
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - networking.k8s.io
          resources:
          - networkpolicies
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        serviceAccountName: memcached-operator-controller-manager
    strategy: deployment
  installModes:
  - supported: true
    type: OwnNamespace
  - supported: true
    type: SingleNamespace
  - supported: true
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - memcached
  - cache
  - key-value
  links:
  - name: Documentation
    url: https://github.com/example/memcached-operator/tree/main/docs
  maintainers:
  - email: maintainers@example.com
    name: Memcached operator project
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: Memcached operator project
    url: https://github.com/example/memcached-operator
  relatedImages:
  - image: example.com/memcached-operator:v0.3.0
    name: agent
  - image: docker.io/library/memcached:1.6.45-alpine
    name: memcached
  replaces: memcached-operator.v0.2.0
  version: 0.3.0
