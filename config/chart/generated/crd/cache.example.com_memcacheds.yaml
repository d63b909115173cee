apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: memcacheds.cache.example.com
spec:
  group: cache.example.com
  names:
    kind: Memcached
    listKind: MemcachedList
    plural: memcacheds
    shortNames:
    - mc
    singular: memcached
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.size
      name: Size
      type: integer
    - jsonPath: .status.readyReplicas
      name: Serving
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'Memcached is a cache: a Deployment of memcached pods, and what
          they need around them.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: Spec is the cache that you want. Every field is optional.
            properties:
              auth:
                description: Auth, where present, makes clients log in.
                properties:
                  optional:
                    description: Optional also admits clients that do not log in,
                      and counts them. It needs a router.
                    type: boolean
                  secretName:
                    description: |-
                      SecretName names a kubernetes.io/basic-auth Secret. A new password takes effect with no restart, and the old
                      one works for 90 s more.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of a Secret in this namespace: lower-case
                        letters, digits, ''-'' and ''.'''
                      rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
                  users:
                    description: |-
                      Users are further logins, whose rights can be limited. They need a router. A change replaces no pod, and
                      also holds for open connections.
                    items:
                      description: User is a login with rights of its own.
                      properties:
                        keyPrefixes:
                          description: KeyPrefixes confine the login to keys that
                            start with one of them, and refuse flush_all. Left out,
                            it may use every key.
                          items:
                            maxLength: 250
                            type: string
                            x-kubernetes-validations:
                            - message: 'must be the start of a key, not empty and
                                with no wildcard: for example ''shop:'''
                              rule: size(self) > 0 && !self.endsWith('*')
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'is empty: list a prefix, or leave the field
                              out to allow every key'
                            rule: size(self) > 0
                        readOnly:
                          description: ReadOnly refuses every command that changes
                            an item or its TTL, and flush_all.
                          type: boolean
                        secretName:
                          description: SecretName names a kubernetes.io/basic-auth
                            Secret, with a username that no other login has.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: 'must be the name of a Secret in this namespace:
                              lower-case letters, digits, ''-'' and ''.'''
                            rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
                      required:
                      - secretName
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .secretName
                        message: 'is required: name a kubernetes.io/basic-auth Secret'
                        rule: has(self.secretName) && size(self.secretName) > 0
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - secretName
                    x-kubernetes-list-type: map
                required:
                - secretName
                type: object
                x-kubernetes-validations:
                - fieldPath: .secretName
                  message: 'is required: name a kubernetes.io/basic-auth Secret, or
                    remove spec.auth'
                  rule: has(self.secretName) && size(self.secretName) > 0
                - fieldPath: .users
                  message: 'names the Secret of auth.secretName, whose login may do
                    everything: give each user a Secret of its own'
                  rule: '!has(self.users) || !has(self.secretName) || self.users.all(user,
                    user.secretName != self.secretName)'
              containerPort:
                default: 11211
                description: ContainerPort is the port that memcached listens on and
                  that the Services offer.
                format: int32
                maximum: 65535
                minimum: 1
                type: integer
              deletionProtection:
                description: |-
                  DeletionProtection keeps the cache running after this resource is deleted, until the flag is cleared or the
                  Deployment is gone.
                type: boolean
              disruptionBudget:
                description: DisruptionBudget sets how many pods a drain may take
                  at once.
                properties:
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      MaxUnavailable is a number of pods or a percentage. It cannot be zero, which would block a drain for good.
                      Left out, it is 1.
                    maxLength: 32
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be an unquoted number from 1 to 256, or a percentage
                        from 1% to 100%: zero would block a drain for good'
                      rule: 'type(self) == int ? self >= 1 && self <= 256 : self.matches(''^([1-9][0-9]?|100)%$'')'
                type: object
              extraArgs:
                description: |-
                  ExtraArgs are further memcached arguments, one to an entry. Flags that another field sets, or that open a
                  listener, are refused.
                items:
                  maxLength: 1024
                  type: string
                  x-kubernetes-validations:
                  - message: 'this flag has a field of its own: use spec.memory, maxConnections,
                      threads, maxItemSize or containerPort'
                    rule: '!self.matches(''^(-[AMkrvLCFXW]*[mctIp]|--(memory-limit|conn-limit|threads|max-item-size|port)(=|$))'')'
                  - message: 'this flag opens a listener: remove it, and set the port
                      with spec.containerPort'
                    rule: '!self.matches(''^(-[AMkrvLCFXW]*([ls]|U[1-9])|--(listen|unix-socket)(=|$)|--udp-port=[1-9])'')'
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              extstore:
                description: Extstore, where present, extends each pod's memory with
                  a volume.
                properties:
                  size:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Size is that of each pod's volume. memcached uses
                      nine tenths of it.
                    maxLength: 32
                    pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be from 512Mi to 4Ti, with a unit: for example
                        10Gi'
                      rule: isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('512Mi'))
                        >= 0 && quantity(string(self)).compareTo(quantity('4Ti'))
                        <= 0
                  storageClassName:
                    description: StorageClassName picks the class of the volume. Left
                      out, the node's own disk is used.
                    maxLength: 253
                    type: string
                required:
                - size
                type: object
              handover:
                description: Handover keeps the cache warm through rollouts and drains.
                properties:
                  enabled:
                    description: Enabled turns handover on. It needs stableAddresses
                      and a rollout with surge, and does not go with extstore.
                    type: boolean
                  timeout:
                    description: |-
                      Timeout is how long a terminating pod waits for its successor, and then how long the transfer may take.
                      Left out, it is 2m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be from 5s to 1h, with a unit: for example 90s
                        or 2m'
                      rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?(h|m|s)){1,3}$')
                        && duration(self) >= duration('5s') && duration(self) <= duration('1h')
                type: object
              image:
                description: Image is a memcached image, 1.6.18 or later, with `memcached`
                  on its PATH. Left out, it is the operator's default.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: 'must not contain white space: write it as repository:tag'
                  rule: '!self.matches(''[[:space:]]'')'
              import:
                description: Import, where present, moves the items of other servers
                  in. It needs a router. Removing it ends it.
                properties:
                  auth:
                    description: Auth is the servers' login, in text or by SASL.
                    properties:
                      secretName:
                        description: SecretName names a Secret with username and password.
                        maxLength: 253
                        minLength: 1
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a Secret in this namespace:
                            lower-case letters, digits, ''-'' and ''.'''
                          rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
                    required:
                    - secretName
                    type: object
                  client:
                    description: Client names how the old clients spread keys over
                      the servers.
                    enum:
                    - dalli
                    - gomemcache
                    - libmemcached-ketama
                    - libmemcached-ketama-weighted
                    - loki
                    - memjs
                    - mimir
                    - node-memcached
                    - php-memcache
                    - php-memcached
                    - pylibmc
                    - pymemcache
                    - python-memcached
                    - spymemcached
                    maxLength: 1024
                    type: string
                  servers:
                    description: |-
                      Servers are the old ones, as host:port, in the clients' order and spelling. Left out, they are the cache's own
                      pods from before it had a router.
                    items:
                      maxLength: 260
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be one host or host:port, with no scheme or
                          weight: give each server an entry of its own'
                        rule: self.matches('^([-_.A-Za-z0-9]+|.[.:0-9A-Fa-f]+])(:[0-9]{1,5})?$')
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  step:
                    description: |-
                      Step is Forward, in which the old servers answer every request, or Copy, in which the cache fills and takes
                      over the reads. Left out, it is Forward.
                    enum:
                    - Forward
                    - Copy
                    maxLength: 1024
                    type: string
                  tls:
                    description: TLS, where present, is used to reach the servers.
                    properties:
                      caSecretName:
                        description: CASecretName names a Secret whose ca.crt has
                          their CAs. Left out, those of memcached's image are trusted.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a Secret in this namespace:
                            lower-case letters, digits, ''-'' and ''.'''
                          rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
                      certificateSecretName:
                        description: CertificateSecretName names a kubernetes.io/tls
                          Secret, for servers that ask for a client certificate.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a Secret in this namespace:
                            lower-case letters, digits, ''-'' and ''.'''
                          rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
                      serverName:
                        description: ServerName is the name in their certificates,
                          where that is not each one's host.
                        maxLength: 253
                        type: string
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .client
                  message: 'is required for more than one server: name the client
                    whose way of spreading keys they have'
                  rule: '!has(self.servers) || size(self.servers) < 2 || has(self.client)'
              maxConnections:
                description: MaxConnections is the most connections that one pod accepts.
                  Left out, it is 1024.
                format: int32
                maximum: 262144
                minimum: 25
                type: integer
              maxItemSize:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxItemSize is the size of the largest item, rounded up to a multiple of 512Ki. It may be half of the
                  item memory at most. Left out, it is 1Mi.
                maxLength: 32
                pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: 'must be from 512Ki to 1Gi, with a unit: for example 2Mi'
                  rule: isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('512Ki'))
                    >= 0 && quantity(string(self)).compareTo(quantity('1Gi')) <= 0
              memory:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  Memory is the item memory of one pod, rounded down to whole MiB. The pod's memory request and limit are
                  derived from it. Left out, it is the most that fits in the memory limit, or 64Mi where there is no limit.
                maxLength: 32
                pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: 'must be from 2Mi to 1Ti, with a unit: for example 512Mi
                    or 2Gi'
                  rule: isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('2Mi'))
                    >= 0 && quantity(string(self)).compareTo(quantity('1Ti')) <= 0
              metrics:
                description: Metrics sets up Prometheus metrics and alerts.
                properties:
                  enabled:
                    description: Enabled turns the metrics on, with a ServiceMonitor
                      and a PrometheusRule where the cluster has those kinds.
                    type: boolean
                  labels:
                    additionalProperties:
                      maxLength: 16384
                      type: string
                    description: Labels are added to the ServiceMonitor and the PrometheusRule,
                      for a Prometheus that selects them by label.
                    maxProperties: 64
                    type: object
                type: object
              networkPolicy:
                description: |-
                  NetworkPolicy says who may connect. Left out, a new cache admits its own namespace, and one from before
                  release 0.3.0 stays open.
                properties:
                  allowFrom:
                    description: AllowFrom lists who may use the cache. The default
                      is its namespace, and everyone behind a NodePort or a load balancer.
                    items:
                      description: |-
                        NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain combinations of
                        fields are allowed
                      properties:
                        ipBlock:
                          description: |-
                            ipBlock defines policy on a particular IPBlock. If this field is set then
                            neither of the other fields can be.
                          properties:
                            cidr:
                              description: |-
                                cidr is a string representing the IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                              maxLength: 1024
                              type: string
                            except:
                              description: |-
                                except is a slice of CIDRs that should not be included within an IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                                Except values will be rejected if they are outside the cidr range
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cidr
                          type: object
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows
                            standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the namespaces selected by namespaceSelector.
                            Otherwise it selects all pods in the namespaces selected by namespaceSelector.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    maxLength: 1024
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    maxLength: 1024
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      maxLength: 1024
                                      type: string
                                    maxItems: 256
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                maxLength: 16384
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              maxProperties: 64
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label
                            selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the Namespaces selected by NamespaceSelector.
                            Otherwise it selects the pods matching podSelector in the policy's own namespace.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    maxLength: 1024
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    maxLength: 1024
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      maxLength: 1024
                                      type: string
                                    maxItems: 256
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                maxLength: 16384
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              maxProperties: 64
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  allowMetricsFrom:
                    description: AllowMetricsFrom lists who may scrape the metrics.
                      The default is everyone.
                    items:
                      description: |-
                        NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain combinations of
                        fields are allowed
                      properties:
                        ipBlock:
                          description: |-
                            ipBlock defines policy on a particular IPBlock. If this field is set then
                            neither of the other fields can be.
                          properties:
                            cidr:
                              description: |-
                                cidr is a string representing the IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                              maxLength: 1024
                              type: string
                            except:
                              description: |-
                                except is a slice of CIDRs that should not be included within an IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                                Except values will be rejected if they are outside the cidr range
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cidr
                          type: object
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows
                            standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the namespaces selected by namespaceSelector.
                            Otherwise it selects all pods in the namespaces selected by namespaceSelector.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    maxLength: 1024
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    maxLength: 1024
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      maxLength: 1024
                                      type: string
                                    maxItems: 256
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                maxLength: 16384
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              maxProperties: 64
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label
                            selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the Namespaces selected by NamespaceSelector.
                            Otherwise it selects the pods matching podSelector in the policy's own namespace.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    maxLength: 1024
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    maxLength: 1024
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      maxLength: 1024
                                      type: string
                                    maxItems: 256
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                maxLength: 16384
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              maxProperties: 64
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  enabled:
                    description: |-
                      Enabled, where false, opens the cache to every pod. Where true, a list that is left out keeps its default.
                      Left out, only those who are listed are admitted.
                    type: boolean
                type: object
              paused:
                description: Paused holds back spec changes and repairs. Status stays
                  current, and members are still paired with pods.
                type: boolean
              podTemplate:
                description: PodTemplate sets the pods' metadata, scheduling, identity,
                  environment and sidecars.
                properties:
                  affinity:
                    description: Affinity of the pods. Unless it has a podAntiAffinity,
                      the pods prefer separate nodes.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            maxLength: 1024
                                            type: string
                                          values:
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            maxLength: 1024
                                            type: string
                                          values:
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                weight:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            maxLength: 1024
                                            type: string
                                          values:
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            maxLength: 1024
                                            type: string
                                          values:
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - nodeSelectorTerms
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            maxLength: 1024
                                            type: string
                                          values:
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        maxLength: 16384
                                        type: string
                                      maxProperties: 64
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            maxLength: 1024
                                            type: string
                                          values:
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        maxLength: 16384
                                        type: string
                                      maxProperties: 64
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  maxLength: 1024
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            maxLength: 1024
                                            type: string
                                          values:
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        maxLength: 16384
                                        type: string
                                      maxProperties: 64
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          operator:
                                            maxLength: 1024
                                            type: string
                                          values:
                                            items:
                                              maxLength: 1024
                                              type: string
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        maxLength: 16384
                                        type: string
                                      maxProperties: 64
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  maxLength: 1024
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      maxLength: 16384
                      type: string
                    description: Annotations to add. A value may have 16384 characters.
                    maxProperties: 64
                    type: object
                  containerSecurityContext:
                    description: ContainerSecurityContext is the security context
                      of the containers, merged with the defaults in the same way.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            maxLength: 1024
                            type: string
                          type:
                            maxLength: 1024
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              maxLength: 1024
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          drop:
                            items:
                              maxLength: 1024
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        maxLength: 1024
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            maxLength: 1024
                            type: string
                          role:
                            maxLength: 1024
                            type: string
                          type:
                            maxLength: 1024
                            type: string
                          user:
                            maxLength: 1024
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            maxLength: 1024
                            type: string
                          type:
                            maxLength: 1024
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            maxLength: 1024
                            type: string
                          gmsaCredentialSpecName:
                            maxLength: 1024
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            maxLength: 1024
                            type: string
                        type: object
                    type: object
                  env:
                    description: Env are environment variables of the container that
                      runs memcached, or the router.
                    items:
                      properties:
                        name:
                          maxLength: 1024
                          type: string
                        value:
                          maxLength: 16384
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  maxLength: 1024
                                  type: string
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            fieldRef:
                              properties:
                                apiVersion:
                                  maxLength: 1024
                                  type: string
                                fieldPath:
                                  maxLength: 1024
                                  type: string
                              required:
                              - fieldPath
                              type: object
                              x-kubernetes-map-type: atomic
                            fileKeyRef:
                              properties:
                                key:
                                  maxLength: 1024
                                  type: string
                                optional:
                                  default: false
                                  type: boolean
                                path:
                                  maxLength: 1024
                                  type: string
                                volumeName:
                                  maxLength: 1024
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                              x-kubernetes-map-type: atomic
                            resourceFieldRef:
                              properties:
                                containerName:
                                  maxLength: 1024
                                  type: string
                                divisor:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 32
                                  pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  maxLength: 1024
                                  type: string
                              required:
                              - resource
                              type: object
                              x-kubernetes-map-type: atomic
                            secretKeyRef:
                              properties:
                                key:
                                  maxLength: 1024
                                  type: string
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  imagePullSecrets:
                    description: ImagePullSecrets name the credentials for pulling
                      the pods' images.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          maxLength: 1024
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  labels:
                    additionalProperties:
                      maxLength: 16384
                      type: string
                    description: Labels to add.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: 'a label''s value may have 63 characters at most: shorten
                        it, or use an annotation'
                      rule: self.all(key, size(self[key]) <= 63)
                  nodeSelector:
                    additionalProperties:
                      maxLength: 16384
                      type: string
                    description: NodeSelector limits the pods to nodes with these
                      labels.
                    maxProperties: 64
                    type: object
                  priorityClassName:
                    description: PriorityClassName sets the pods' priority.
                    maxLength: 253
                    type: string
                  schedulerName:
                    description: SchedulerName picks a scheduler other than the default.
                    maxLength: 253
                    type: string
                  securityContext:
                    description: |-
                      SecurityContext of the pod. Each field that is set replaces its default; the defaults meet the restricted
                      Pod Security level.
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            maxLength: 1024
                            type: string
                          type:
                            maxLength: 1024
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        maxLength: 1024
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        maxLength: 1024
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            maxLength: 1024
                            type: string
                          role:
                            maxLength: 1024
                            type: string
                          type:
                            maxLength: 1024
                            type: string
                          user:
                            maxLength: 1024
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            maxLength: 1024
                            type: string
                          type:
                            maxLength: 1024
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      supplementalGroupsPolicy:
                        maxLength: 1024
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              maxLength: 1024
                              type: string
                            value:
                              maxLength: 1024
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            maxLength: 1024
                            type: string
                          gmsaCredentialSpecName:
                            maxLength: 1024
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            maxLength: 1024
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: ServiceAccountName is the pods' service account.
                      Its token is never mounted.
                    maxLength: 253
                    type: string
                  sidecars:
                    description: |-
                      Sidecars are further containers, written as in a pod. They start before the main container and end after it.
                      What their security context leaves out meets the restricted Pod Security level, with a read-only root.
                    items:
                      properties:
                        args:
                          items:
                            maxLength: 16384
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        command:
                          items:
                            maxLength: 16384
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        env:
                          items:
                            properties:
                              name:
                                maxLength: 1024
                                type: string
                              value:
                                maxLength: 16384
                                type: string
                              valueFrom:
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        maxLength: 1024
                                        type: string
                                      name:
                                        default: ""
                                        maxLength: 1024
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        maxLength: 1024
                                        type: string
                                      fieldPath:
                                        maxLength: 1024
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fileKeyRef:
                                    properties:
                                      key:
                                        maxLength: 1024
                                        type: string
                                      optional:
                                        default: false
                                        type: boolean
                                      path:
                                        maxLength: 1024
                                        type: string
                                      volumeName:
                                        maxLength: 1024
                                        type: string
                                    required:
                                    - key
                                    - path
                                    - volumeName
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        maxLength: 1024
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maxLength: 32
                                        pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        maxLength: 1024
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  secretKeyRef:
                                    properties:
                                      key:
                                        maxLength: 1024
                                        type: string
                                      name:
                                        default: ""
                                        maxLength: 1024
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                            required:
                            - name
                            type: object
                          maxItems: 256
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        envFrom:
                          items:
                            properties:
                              configMapRef:
                                properties:
                                  name:
                                    default: ""
                                    maxLength: 1024
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                              prefix:
                                maxLength: 1024
                                type: string
                              secretRef:
                                properties:
                                  name:
                                    default: ""
                                    maxLength: 1024
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        image:
                          maxLength: 1024
                          type: string
                        imagePullPolicy:
                          maxLength: 1024
                          type: string
                        lifecycle:
                          properties:
                            postStart:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        maxLength: 16384
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            maxLength: 1024
                                            type: string
                                          value:
                                            maxLength: 16384
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 1024
                                      type: string
                                    scheme:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            preStop:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        maxLength: 16384
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            maxLength: 1024
                                            type: string
                                          value:
                                            maxLength: 16384
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 1024
                                      type: string
                                    scheme:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            stopSignal:
                              maxLength: 1024
                              type: string
                          type: object
                        livenessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    maxLength: 16384
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  maxLength: 1024
                                  type: string
                                port:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                service:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  maxLength: 1024
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 1024
                                        type: string
                                      value:
                                        maxLength: 16384
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  maxLength: 1024
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  maxLength: 1024
                                  type: string
                                scheme:
                                  maxLength: 1024
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            periodSeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            successThreshold:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  maxLength: 1024
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                          type: object
                        name:
                          maxLength: 1024
                          type: string
                        ports:
                          items:
                            properties:
                              containerPort:
                                format: int32
                                maximum: 2147483647
                                minimum: -2147483648
                                type: integer
                              hostIP:
                                maxLength: 1024
                                type: string
                              hostPort:
                                format: int32
                                maximum: 2147483647
                                minimum: -2147483648
                                type: integer
                              name:
                                maxLength: 1024
                                type: string
                              protocol:
                                default: TCP
                                maxLength: 1024
                                type: string
                            required:
                            - containerPort
                            type: object
                          maxItems: 256
                          type: array
                          x-kubernetes-list-map-keys:
                          - containerPort
                          - protocol
                          x-kubernetes-list-type: map
                        readinessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    maxLength: 16384
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  maxLength: 1024
                                  type: string
                                port:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                service:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  maxLength: 1024
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 1024
                                        type: string
                                      value:
                                        maxLength: 16384
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  maxLength: 1024
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  maxLength: 1024
                                  type: string
                                scheme:
                                  maxLength: 1024
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            periodSeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            successThreshold:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  maxLength: 1024
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                          type: object
                        resizePolicy:
                          items:
                            properties:
                              resourceName:
                                maxLength: 1024
                                type: string
                              restartPolicy:
                                maxLength: 1024
                                type: string
                            required:
                            - resourceName
                            - restartPolicy
                            type: object
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        resources:
                          properties:
                            claims:
                              items:
                                properties:
                                  name:
                                    maxLength: 1024
                                    type: string
                                  request:
                                    maxLength: 1024
                                    type: string
                                required:
                                - name
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            limits:
                              additionalProperties:
                                anyOf:
                                - type: integer
                                - type: string
                                maxLength: 32
                                pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              maxProperties: 64
                              type: object
                            requests:
                              additionalProperties:
                                anyOf:
                                - type: integer
                                - type: string
                                maxLength: 32
                                pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              maxProperties: 64
                              type: object
                          type: object
                        restartPolicy:
                          maxLength: 1024
                          type: string
                        restartPolicyRules:
                          items:
                            properties:
                              action:
                                maxLength: 1024
                                type: string
                              exitCodes:
                                properties:
                                  operator:
                                    maxLength: 1024
                                    type: string
                                  values:
                                    items:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    maxItems: 256
                                    type: array
                                    x-kubernetes-list-type: set
                                required:
                                - operator
                                type: object
                            required:
                            - action
                            type: object
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        securityContext:
                          properties:
                            allowPrivilegeEscalation:
                              type: boolean
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  maxLength: 1024
                                  type: string
                                type:
                                  maxLength: 1024
                                  type: string
                              required:
                              - type
                              type: object
                            capabilities:
                              properties:
                                add:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                drop:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            privileged:
                              type: boolean
                            procMount:
                              maxLength: 1024
                              type: string
                            readOnlyRootFilesystem:
                              type: boolean
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxOptions:
                              properties:
                                level:
                                  maxLength: 1024
                                  type: string
                                role:
                                  maxLength: 1024
                                  type: string
                                type:
                                  maxLength: 1024
                                  type: string
                                user:
                                  maxLength: 1024
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  maxLength: 1024
                                  type: string
                                type:
                                  maxLength: 1024
                                  type: string
                              required:
                              - type
                              type: object
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  maxLength: 1024
                                  type: string
                                gmsaCredentialSpecName:
                                  maxLength: 1024
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  maxLength: 1024
                                  type: string
                              type: object
                          type: object
                        startupProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    maxLength: 16384
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  maxLength: 1024
                                  type: string
                                port:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                service:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  maxLength: 1024
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 1024
                                        type: string
                                      value:
                                        maxLength: 16384
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  maxLength: 1024
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  maxLength: 1024
                                  type: string
                                scheme:
                                  maxLength: 1024
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            periodSeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            successThreshold:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  maxLength: 1024
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                          type: object
                        stdin:
                          type: boolean
                        stdinOnce:
                          type: boolean
                        terminationMessagePath:
                          maxLength: 1024
                          type: string
                        terminationMessagePolicy:
                          maxLength: 1024
                          type: string
                        tty:
                          type: boolean
                        volumeDevices:
                          items:
                            properties:
                              devicePath:
                                maxLength: 1024
                                type: string
                              name:
                                maxLength: 1024
                                type: string
                            required:
                            - devicePath
                            - name
                            type: object
                          maxItems: 256
                          type: array
                          x-kubernetes-list-map-keys:
                          - devicePath
                          x-kubernetes-list-type: map
                        volumeMounts:
                          items:
                            properties:
                              bindMountOptions:
                                items:
                                  maxLength: 1024
                                  type: string
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: set
                              mountPath:
                                maxLength: 1024
                                type: string
                              mountPropagation:
                                maxLength: 1024
                                type: string
                              name:
                                maxLength: 1024
                                type: string
                              readOnly:
                                type: boolean
                              recursiveReadOnly:
                                maxLength: 1024
                                type: string
                              subPath:
                                maxLength: 1024
                                type: string
                              subPathExpr:
                                maxLength: 1024
                                type: string
                            required:
                            - mountPath
                            - name
                            type: object
                          maxItems: 256
                          type: array
                          x-kubernetes-list-map-keys:
                          - mountPath
                          x-kubernetes-list-type: map
                        workingDir:
                          maxLength: 1024
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  tolerations:
                    description: Tolerations of the pods.
                    items:
                      properties:
                        effect:
                          maxLength: 1024
                          type: string
                        key:
                          maxLength: 1024
                          type: string
                        operator:
                          maxLength: 1024
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          maxLength: 1024
                          type: string
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  topologySpreadConstraints:
                    description: |-
                      TopologySpreadConstraints replace the default, which prefers separate zones. One with no labelSelector
                      counts this cache's pods.
                    items:
                      properties:
                        labelSelector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    maxLength: 1024
                                    type: string
                                  operator:
                                    maxLength: 1024
                                    type: string
                                  values:
                                    items:
                                      maxLength: 1024
                                      type: string
                                    maxItems: 256
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                maxLength: 16384
                                type: string
                              maxProperties: 64
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        matchLabelKeys:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        maxSkew:
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        minDomains:
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        nodeAffinityPolicy:
                          maxLength: 1024
                          type: string
                        nodeTaintsPolicy:
                          maxLength: 1024
                          type: string
                        topologyKey:
                          maxLength: 1024
                          type: string
                        whenUnsatisfiable:
                          maxLength: 1024
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - topologyKey
                    - whenUnsatisfiable
                    x-kubernetes-list-type: map
                  volumes:
                    description: Volumes are for the sidecars to mount, written as
                      in a pod.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            partition:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              maxLength: 1024
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              maxLength: 1024
                              type: string
                            diskName:
                              maxLength: 1024
                              type: string
                            diskURI:
                              maxLength: 1024
                              type: string
                            fsType:
                              default: ext4
                              maxLength: 1024
                              type: string
                            kind:
                              maxLength: 1024
                              type: string
                            readOnly:
                              default: false
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              maxLength: 1024
                              type: string
                            shareName:
                              maxLength: 1024
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              maxLength: 1024
                              type: string
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              maxLength: 1024
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeID:
                              maxLength: 1024
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    maxLength: 1024
                                    type: string
                                  mode:
                                    format: int32
                                    maximum: 2147483647
                                    minimum: -2147483648
                                    type: integer
                                  path:
                                    maxLength: 1024
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            name:
                              default: ""
                              maxLength: 1024
                              type: string
                            optional:
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                        csi:
                          properties:
                            driver:
                              maxLength: 1024
                              type: string
                            fsType:
                              maxLength: 1024
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                maxLength: 16384
                                type: string
                              maxProperties: 64
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        maxLength: 1024
                                        type: string
                                      fieldPath:
                                        maxLength: 1024
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  mode:
                                    format: int32
                                    maximum: 2147483647
                                    minimum: -2147483648
                                    type: integer
                                  path:
                                    maxLength: 1024
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        maxLength: 1024
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maxLength: 32
                                        pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        maxLength: 1024
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              maxLength: 1024
                              type: string
                            mode:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            sizeLimit:
                              anyOf:
                              - type: integer
                              - type: string
                              maxLength: 32
                              pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        maxLength: 16384
                                        type: string
                                      maxProperties: 64
                                      type: object
                                    finalizers:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                    labels:
                                      additionalProperties:
                                        maxLength: 16384
                                        type: string
                                      maxProperties: 64
                                      type: object
                                    name:
                                      maxLength: 1024
                                      type: string
                                    namespace:
                                      maxLength: 1024
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          maxLength: 1024
                                          type: string
                                        kind:
                                          maxLength: 1024
                                          type: string
                                        name:
                                          maxLength: 1024
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          maxLength: 1024
                                          type: string
                                        kind:
                                          maxLength: 1024
                                          type: string
                                        name:
                                          maxLength: 1024
                                          type: string
                                        namespace:
                                          maxLength: 1024
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            maxLength: 32
                                            pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                            x-kubernetes-int-or-string: true
                                          maxProperties: 64
                                          type: object
                                        requests:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            maxLength: 32
                                            pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                            x-kubernetes-int-or-string: true
                                          maxProperties: 64
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    storageClassName:
                                      maxLength: 1024
                                      type: string
                                    volumeAttributesClassName:
                                      maxLength: 1024
                                      type: string
                                    volumeMode:
                                      maxLength: 1024
                                      type: string
                                    volumeName:
                                      maxLength: 1024
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            lun:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            wwids:
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              maxLength: 1024
                              type: string
                            fsType:
                              maxLength: 1024
                              type: string
                            options:
                              additionalProperties:
                                maxLength: 16384
                                type: string
                              maxProperties: 64
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              maxLength: 1024
                              type: string
                            datasetUUID:
                              maxLength: 1024
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            partition:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            pdName:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              maxLength: 1024
                              type: string
                            repository:
                              maxLength: 1024
                              type: string
                            revision:
                              maxLength: 1024
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              maxLength: 1024
                              type: string
                            path:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              maxLength: 1024
                              type: string
                            type:
                              maxLength: 1024
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              maxLength: 1024
                              type: string
                            reference:
                              maxLength: 1024
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              maxLength: 1024
                              type: string
                            initiatorName:
                              maxLength: 1024
                              type: string
                            iqn:
                              maxLength: 1024
                              type: string
                            iscsiInterface:
                              default: default
                              maxLength: 1024
                              type: string
                            lun:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            portals:
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            targetPortal:
                              maxLength: 1024
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          maxLength: 1024
                          type: string
                        nfs:
                          properties:
                            path:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              maxLength: 1024
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            pdID:
                              maxLength: 1024
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              maxLength: 1024
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  maxLength: 1024
                                                  type: string
                                                operator:
                                                  maxLength: 1024
                                                  type: string
                                                values:
                                                  items:
                                                    maxLength: 1024
                                                    type: string
                                                  maxItems: 256
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              maxLength: 16384
                                              type: string
                                            maxProperties: 64
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      name:
                                        maxLength: 1024
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        maxLength: 1024
                                        type: string
                                      signerName:
                                        maxLength: 1024
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              maxLength: 1024
                                              type: string
                                            mode:
                                              format: int32
                                              maximum: 2147483647
                                              minimum: -2147483648
                                              type: integer
                                            path:
                                              maxLength: 1024
                                              type: string
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                        maxItems: 256
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      name:
                                        default: ""
                                        maxLength: 1024
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  maxLength: 1024
                                                  type: string
                                                fieldPath:
                                                  maxLength: 1024
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            mode:
                                              format: int32
                                              maximum: 2147483647
                                              minimum: -2147483648
                                              type: integer
                                            path:
                                              maxLength: 1024
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  maxLength: 1024
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  maxLength: 32
                                                  pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  maxLength: 1024
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - path
                                          type: object
                                        maxItems: 256
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  podCertificate:
                                    properties:
                                      certificateChainPath:
                                        maxLength: 1024
                                        type: string
                                      credentialBundlePath:
                                        maxLength: 1024
                                        type: string
                                      keyPath:
                                        maxLength: 1024
                                        type: string
                                      keyType:
                                        maxLength: 1024
                                        type: string
                                      maxExpirationSeconds:
                                        format: int32
                                        maximum: 2147483647
                                        minimum: -2147483648
                                        type: integer
                                      signerName:
                                        maxLength: 1024
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                      userAnnotations:
                                        additionalProperties:
                                          maxLength: 16384
                                          type: string
                                        maxProperties: 64
                                        type: object
                                    required:
                                    - keyType
                                    - signerName
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              maxLength: 1024
                                              type: string
                                            mode:
                                              format: int32
                                              maximum: 2147483647
                                              minimum: -2147483648
                                              type: integer
                                            path:
                                              maxLength: 1024
                                              type: string
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                        maxItems: 256
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      name:
                                        default: ""
                                        maxLength: 1024
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        maxLength: 1024
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        maxLength: 1024
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        quobyte:
                          properties:
                            group:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              maxLength: 1024
                              type: string
                            tenant:
                              maxLength: 1024
                              type: string
                            user:
                              maxLength: 1024
                              type: string
                            volume:
                              maxLength: 1024
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            image:
                              maxLength: 1024
                              type: string
                            keyring:
                              default: /etc/ceph/keyring
                              maxLength: 1024
                              type: string
                            monitors:
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            pool:
                              default: rbd
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              default: admin
                              maxLength: 1024
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              default: xfs
                              maxLength: 1024
                              type: string
                            gateway:
                              maxLength: 1024
                              type: string
                            protectionDomain:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            sslEnabled:
                              type: boolean
                            storageMode:
                              default: ThinProvisioned
                              maxLength: 1024
                              type: string
                            storagePool:
                              maxLength: 1024
                              type: string
                            system:
                              maxLength: 1024
                              type: string
                            volumeName:
                              maxLength: 1024
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    maxLength: 1024
                                    type: string
                                  mode:
                                    format: int32
                                    maximum: 2147483647
                                    minimum: -2147483648
                                    type: integer
                                  path:
                                    maxLength: 1024
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            optional:
                              type: boolean
                            secretName:
                              maxLength: 1024
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeName:
                              maxLength: 1024
                              type: string
                            volumeNamespace:
                              maxLength: 1024
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              maxLength: 1024
                              type: string
                            storagePolicyID:
                              maxLength: 1024
                              type: string
                            storagePolicyName:
                              maxLength: 1024
                              type: string
                            volumePath:
                              maxLength: 1024
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              resources:
                description: Resources are those of the memcached container. A memory
                  request or limit that is left out is derived.
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          maxLength: 1024
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          maxLength: 1024
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      maxLength: 32
                      pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    maxProperties: 64
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      maxLength: 32
                      pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    maxProperties: 64
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .claims
                  message: 'resource claims are not supported: remove them'
                  rule: '!has(self.claims)'
              rollout:
                description: Rollout sets how pods are replaced.
                properties:
                  minReadySeconds:
                    description: MinReadySeconds is how long a new pod must be ready
                      before the next is replaced, which gives it time to fill.
                    format: int32
                    maximum: 86400
                    minimum: 0
                    type: integer
                  surge:
                    description: Surge starts each new pod before an old one ends,
                      which needs room for one more pod. Left out, it is true.
                    type: boolean
                type: object
              router:
                description: Router, where present, gives the cache one address for
                  any client. It can be added to a running cache, and not removed.
                properties:
                  copies:
                    description: |-
                      Copies is how many pods hold each member's items, on different nodes and if possible in different zones. It can
                      change at any time. More than one needs memcached 1.6.27 or later. Left out, it is 1.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                    x-kubernetes-validations:
                    - message: 'must be 1, 2 or 3: for more room or throughput, raise
                        spec.size'
                      rule: self >= 1 && self <= 3
                  maxConnections:
                    description: MaxConnections is the most connections that one router
                      accepts. Left out, it is 10000.
                    format: int32
                    maximum: 262144
                    minimum: 1
                    type: integer
                  moveTimeout:
                    description: |-
                      MoveTimeout is how long a member copies items to their new homes, before it drops the rest. A change
                      replaces the members, whose grace period covers it. Left out, it is 7m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be from 1s to 6h, with a unit: for example 90s
                        or 10m'
                      rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?(h|m|s)){1,3}$')
                        && duration(self) >= duration('1s') && duration(self) <= duration('6h')
                  perNode:
                    description: |-
                      PerNode runs a router on every node, and has clients use their own node's. Left out, a new cache that gives no
                      replicas has it, and any other keeps what it has.
                    type: boolean
                  podTemplate:
                    description: |-
                      PodTemplate sets the routers' metadata, scheduling and identity. Each field that is left out, but for
                      labels, annotations, pod anti-affinity, env, sidecars and volumes, is that of spec.podTemplate. With
                      perNode, so is none that chooses nodes, but for the tolerations.
                    properties:
                      affinity:
                        description: Affinity of the pods. Unless it has a podAntiAffinity,
                          the pods prefer separate nodes.
                        properties:
                          nodeAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    preference:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchFields:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    weight:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                  required:
                                  - preference
                                  - weight
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                properties:
                                  nodeSelectorTerms:
                                    items:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchFields:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    maxItems: 256
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - nodeSelectorTerms
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          podAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    maxLength: 1024
                                                    type: string
                                                  operator:
                                                    maxLength: 1024
                                                    type: string
                                                  values:
                                                    items:
                                                      maxLength: 1024
                                                      type: string
                                                    maxItems: 256
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              maxItems: 256
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                maxLength: 16384
                                                type: string
                                              maxProperties: 64
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          items:
                                            maxLength: 1024
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          items:
                                            maxLength: 1024
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    maxLength: 1024
                                                    type: string
                                                  operator:
                                                    maxLength: 1024
                                                    type: string
                                                  values:
                                                    items:
                                                      maxLength: 1024
                                                      type: string
                                                    maxItems: 256
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              maxItems: 256
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                maxLength: 16384
                                                type: string
                                              maxProperties: 64
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        namespaces:
                                          items:
                                            maxLength: 1024
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          maxLength: 1024
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          podAntiAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    maxLength: 1024
                                                    type: string
                                                  operator:
                                                    maxLength: 1024
                                                    type: string
                                                  values:
                                                    items:
                                                      maxLength: 1024
                                                      type: string
                                                    maxItems: 256
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              maxItems: 256
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                maxLength: 16384
                                                type: string
                                              maxProperties: 64
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          items:
                                            maxLength: 1024
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          items:
                                            maxLength: 1024
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    maxLength: 1024
                                                    type: string
                                                  operator:
                                                    maxLength: 1024
                                                    type: string
                                                  values:
                                                    items:
                                                      maxLength: 1024
                                                      type: string
                                                    maxItems: 256
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              maxItems: 256
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                maxLength: 16384
                                                type: string
                                              maxProperties: 64
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        namespaces:
                                          items:
                                            maxLength: 1024
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          maxLength: 1024
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                maxLength: 1024
                                                type: string
                                              operator:
                                                maxLength: 1024
                                                type: string
                                              values:
                                                items:
                                                  maxLength: 1024
                                                  type: string
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                        type: object
                      annotations:
                        additionalProperties:
                          maxLength: 16384
                          type: string
                        description: Annotations to add. A value may have 16384 characters.
                        maxProperties: 64
                        type: object
                      containerSecurityContext:
                        description: ContainerSecurityContext is the security context
                          of the containers, merged with the defaults in the same
                          way.
                        properties:
                          allowPrivilegeEscalation:
                            type: boolean
                          appArmorProfile:
                            properties:
                              localhostProfile:
                                maxLength: 1024
                                type: string
                              type:
                                maxLength: 1024
                                type: string
                            required:
                            - type
                            type: object
                          capabilities:
                            properties:
                              add:
                                items:
                                  maxLength: 1024
                                  type: string
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: atomic
                              drop:
                                items:
                                  maxLength: 1024
                                  type: string
                                maxItems: 256
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          privileged:
                            type: boolean
                          procMount:
                            maxLength: 1024
                            type: string
                          readOnlyRootFilesystem:
                            type: boolean
                          runAsGroup:
                            format: int64
                            type: integer
                          runAsNonRoot:
                            type: boolean
                          runAsUser:
                            format: int64
                            type: integer
                          seLinuxOptions:
                            properties:
                              level:
                                maxLength: 1024
                                type: string
                              role:
                                maxLength: 1024
                                type: string
                              type:
                                maxLength: 1024
                                type: string
                              user:
                                maxLength: 1024
                                type: string
                            type: object
                          seccompProfile:
                            properties:
                              localhostProfile:
                                maxLength: 1024
                                type: string
                              type:
                                maxLength: 1024
                                type: string
                            required:
                            - type
                            type: object
                          windowsOptions:
                            properties:
                              gmsaCredentialSpec:
                                maxLength: 1024
                                type: string
                              gmsaCredentialSpecName:
                                maxLength: 1024
                                type: string
                              hostProcess:
                                type: boolean
                              runAsUserName:
                                maxLength: 1024
                                type: string
                            type: object
                        type: object
                      env:
                        description: Env are environment variables of the container
                          that runs memcached, or the router.
                        items:
                          properties:
                            name:
                              maxLength: 1024
                              type: string
                            value:
                              maxLength: 16384
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      maxLength: 1024
                                      type: string
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      maxLength: 1024
                                      type: string
                                    fieldPath:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fileKeyRef:
                                  properties:
                                    key:
                                      maxLength: 1024
                                      type: string
                                    optional:
                                      default: false
                                      type: boolean
                                    path:
                                      maxLength: 1024
                                      type: string
                                    volumeName:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - key
                                  - path
                                  - volumeName
                                  type: object
                                  x-kubernetes-map-type: atomic
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      maxLength: 1024
                                      type: string
                                    divisor:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secretKeyRef:
                                  properties:
                                    key:
                                      maxLength: 1024
                                      type: string
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      imagePullSecrets:
                        description: ImagePullSecrets name the credentials for pulling
                          the pods' images.
                        items:
                          description: |-
                            LocalObjectReference contains enough information to let you locate the
                            referenced object inside the same namespace.
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              maxLength: 1024
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      labels:
                        additionalProperties:
                          maxLength: 16384
                          type: string
                        description: Labels to add.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: 'a label''s value may have 63 characters at most:
                            shorten it, or use an annotation'
                          rule: self.all(key, size(self[key]) <= 63)
                      nodeSelector:
                        additionalProperties:
                          maxLength: 16384
                          type: string
                        description: NodeSelector limits the pods to nodes with these
                          labels.
                        maxProperties: 64
                        type: object
                      priorityClassName:
                        description: PriorityClassName sets the pods' priority.
                        maxLength: 253
                        type: string
                      schedulerName:
                        description: SchedulerName picks a scheduler other than the
                          default.
                        maxLength: 253
                        type: string
                      securityContext:
                        description: |-
                          SecurityContext of the pod. Each field that is set replaces its default; the defaults meet the restricted
                          Pod Security level.
                        properties:
                          appArmorProfile:
                            properties:
                              localhostProfile:
                                maxLength: 1024
                                type: string
                              type:
                                maxLength: 1024
                                type: string
                            required:
                            - type
                            type: object
                          fsGroup:
                            format: int64
                            type: integer
                          fsGroupChangePolicy:
                            maxLength: 1024
                            type: string
                          runAsGroup:
                            format: int64
                            type: integer
                          runAsNonRoot:
                            type: boolean
                          runAsUser:
                            format: int64
                            type: integer
                          seLinuxChangePolicy:
                            maxLength: 1024
                            type: string
                          seLinuxOptions:
                            properties:
                              level:
                                maxLength: 1024
                                type: string
                              role:
                                maxLength: 1024
                                type: string
                              type:
                                maxLength: 1024
                                type: string
                              user:
                                maxLength: 1024
                                type: string
                            type: object
                          seccompProfile:
                            properties:
                              localhostProfile:
                                maxLength: 1024
                                type: string
                              type:
                                maxLength: 1024
                                type: string
                            required:
                            - type
                            type: object
                          supplementalGroups:
                            items:
                              format: int64
                              type: integer
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          supplementalGroupsPolicy:
                            maxLength: 1024
                            type: string
                          sysctls:
                            items:
                              properties:
                                name:
                                  maxLength: 1024
                                  type: string
                                value:
                                  maxLength: 1024
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          windowsOptions:
                            properties:
                              gmsaCredentialSpec:
                                maxLength: 1024
                                type: string
                              gmsaCredentialSpecName:
                                maxLength: 1024
                                type: string
                              hostProcess:
                                type: boolean
                              runAsUserName:
                                maxLength: 1024
                                type: string
                            type: object
                        type: object
                      serviceAccountName:
                        description: ServiceAccountName is the pods' service account.
                          Its token is never mounted.
                        maxLength: 253
                        type: string
                      sidecars:
                        description: |-
                          Sidecars are further containers, written as in a pod. They start before the main container and end after it.
                          What their security context leaves out meets the restricted Pod Security level, with a read-only root.
                        items:
                          properties:
                            args:
                              items:
                                maxLength: 16384
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              items:
                                maxLength: 16384
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              items:
                                properties:
                                  name:
                                    maxLength: 1024
                                    type: string
                                  value:
                                    maxLength: 16384
                                    type: string
                                  valueFrom:
                                    properties:
                                      configMapKeyRef:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          name:
                                            default: ""
                                            maxLength: 1024
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      fieldRef:
                                        properties:
                                          apiVersion:
                                            maxLength: 1024
                                            type: string
                                          fieldPath:
                                            maxLength: 1024
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      fileKeyRef:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          optional:
                                            default: false
                                            type: boolean
                                          path:
                                            maxLength: 1024
                                            type: string
                                          volumeName:
                                            maxLength: 1024
                                            type: string
                                        required:
                                        - key
                                        - path
                                        - volumeName
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      resourceFieldRef:
                                        properties:
                                          containerName:
                                            maxLength: 1024
                                            type: string
                                          divisor:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            maxLength: 32
                                            pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            maxLength: 1024
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      secretKeyRef:
                                        properties:
                                          key:
                                            maxLength: 1024
                                            type: string
                                          name:
                                            default: ""
                                            maxLength: 1024
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    type: object
                                required:
                                - name
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            envFrom:
                              items:
                                properties:
                                  configMapRef:
                                    properties:
                                      name:
                                        default: ""
                                        maxLength: 1024
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  prefix:
                                    maxLength: 1024
                                    type: string
                                  secretRef:
                                    properties:
                                      name:
                                        default: ""
                                        maxLength: 1024
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            image:
                              maxLength: 1024
                              type: string
                            imagePullPolicy:
                              maxLength: 1024
                              type: string
                            lifecycle:
                              properties:
                                postStart:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            maxLength: 16384
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
                                      properties:
                                        host:
                                          maxLength: 1024
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                maxLength: 1024
                                                type: string
                                              value:
                                                maxLength: 16384
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          maxLength: 1024
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          maxLength: 32
                                          maximum: 2147483647
                                          minimum: -2147483648
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          maxLength: 1024
                                          type: string
                                        scheme:
                                          maxLength: 1024
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    sleep:
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      properties:
                                        host:
                                          maxLength: 1024
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          maxLength: 32
                                          maximum: 2147483647
                                          minimum: -2147483648
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                preStop:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            maxLength: 16384
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    httpGet:
                                      properties:
                                        host:
                                          maxLength: 1024
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                maxLength: 1024
                                                type: string
                                              value:
                                                maxLength: 16384
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          maxLength: 1024
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          maxLength: 32
                                          maximum: 2147483647
                                          minimum: -2147483648
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          maxLength: 1024
                                          type: string
                                        scheme:
                                          maxLength: 1024
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    sleep:
                                      properties:
                                        seconds:
                                          format: int64
                                          type: integer
                                      required:
                                      - seconds
                                      type: object
                                    tcpSocket:
                                      properties:
                                        host:
                                          maxLength: 1024
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          maxLength: 32
                                          maximum: 2147483647
                                          minimum: -2147483648
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                  type: object
                                stopSignal:
                                  maxLength: 1024
                                  type: string
                              type: object
                            livenessProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        maxLength: 16384
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    service:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            maxLength: 1024
                                            type: string
                                          value:
                                            maxLength: 16384
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 1024
                                      type: string
                                    scheme:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                successThreshold:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                              type: object
                            name:
                              maxLength: 1024
                              type: string
                            ports:
                              items:
                                properties:
                                  containerPort:
                                    format: int32
                                    maximum: 2147483647
                                    minimum: -2147483648
                                    type: integer
                                  hostIP:
                                    maxLength: 1024
                                    type: string
                                  hostPort:
                                    format: int32
                                    maximum: 2147483647
                                    minimum: -2147483648
                                    type: integer
                                  name:
                                    maxLength: 1024
                                    type: string
                                  protocol:
                                    default: TCP
                                    maxLength: 1024
                                    type: string
                                required:
                                - containerPort
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-map-keys:
                              - containerPort
                              - protocol
                              x-kubernetes-list-type: map
                            readinessProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        maxLength: 16384
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    service:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            maxLength: 1024
                                            type: string
                                          value:
                                            maxLength: 16384
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 1024
                                      type: string
                                    scheme:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                successThreshold:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                              type: object
                            resizePolicy:
                              items:
                                properties:
                                  resourceName:
                                    maxLength: 1024
                                    type: string
                                  restartPolicy:
                                    maxLength: 1024
                                    type: string
                                required:
                                - resourceName
                                - restartPolicy
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            resources:
                              properties:
                                claims:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 1024
                                        type: string
                                      request:
                                        maxLength: 1024
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                                limits:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maxLength: 32
                                    pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                    x-kubernetes-int-or-string: true
                                  maxProperties: 64
                                  type: object
                                requests:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maxLength: 32
                                    pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                    x-kubernetes-int-or-string: true
                                  maxProperties: 64
                                  type: object
                              type: object
                            restartPolicy:
                              maxLength: 1024
                              type: string
                            restartPolicyRules:
                              items:
                                properties:
                                  action:
                                    maxLength: 1024
                                    type: string
                                  exitCodes:
                                    properties:
                                      operator:
                                        maxLength: 1024
                                        type: string
                                      values:
                                        items:
                                          format: int32
                                          maximum: 2147483647
                                          minimum: -2147483648
                                          type: integer
                                        maxItems: 256
                                        type: array
                                        x-kubernetes-list-type: set
                                    required:
                                    - operator
                                    type: object
                                required:
                                - action
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            securityContext:
                              properties:
                                allowPrivilegeEscalation:
                                  type: boolean
                                appArmorProfile:
                                  properties:
                                    localhostProfile:
                                      maxLength: 1024
                                      type: string
                                    type:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - type
                                  type: object
                                capabilities:
                                  properties:
                                    add:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    drop:
                                      items:
                                        maxLength: 1024
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                privileged:
                                  type: boolean
                                procMount:
                                  maxLength: 1024
                                  type: string
                                readOnlyRootFilesystem:
                                  type: boolean
                                runAsGroup:
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  format: int64
                                  type: integer
                                seLinuxOptions:
                                  properties:
                                    level:
                                      maxLength: 1024
                                      type: string
                                    role:
                                      maxLength: 1024
                                      type: string
                                    type:
                                      maxLength: 1024
                                      type: string
                                    user:
                                      maxLength: 1024
                                      type: string
                                  type: object
                                seccompProfile:
                                  properties:
                                    localhostProfile:
                                      maxLength: 1024
                                      type: string
                                    type:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - type
                                  type: object
                                windowsOptions:
                                  properties:
                                    gmsaCredentialSpec:
                                      maxLength: 1024
                                      type: string
                                    gmsaCredentialSpecName:
                                      maxLength: 1024
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      maxLength: 1024
                                      type: string
                                  type: object
                              type: object
                            startupProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        maxLength: 16384
                                        type: string
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                failureThreshold:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                grpc:
                                  properties:
                                    mode:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    service:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - port
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            maxLength: 1024
                                            type: string
                                          value:
                                            maxLength: 16384
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 256
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      maxLength: 1024
                                      type: string
                                    scheme:
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - port
                                  type: object
                                initialDelaySeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                successThreshold:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      maxLength: 1024
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maxLength: 32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                              type: object
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              maxLength: 1024
                              type: string
                            terminationMessagePolicy:
                              maxLength: 1024
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              items:
                                properties:
                                  devicePath:
                                    maxLength: 1024
                                    type: string
                                  name:
                                    maxLength: 1024
                                    type: string
                                required:
                                - devicePath
                                - name
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-map-keys:
                              - devicePath
                              x-kubernetes-list-type: map
                            volumeMounts:
                              items:
                                properties:
                                  bindMountOptions:
                                    items:
                                      maxLength: 1024
                                      type: string
                                    maxItems: 256
                                    type: array
                                    x-kubernetes-list-type: set
                                  mountPath:
                                    maxLength: 1024
                                    type: string
                                  mountPropagation:
                                    maxLength: 1024
                                    type: string
                                  name:
                                    maxLength: 1024
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    maxLength: 1024
                                    type: string
                                  subPath:
                                    maxLength: 1024
                                    type: string
                                  subPathExpr:
                                    maxLength: 1024
                                    type: string
                                required:
                                - mountPath
                                - name
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-map-keys:
                              - mountPath
                              x-kubernetes-list-type: map
                            workingDir:
                              maxLength: 1024
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      tolerations:
                        description: Tolerations of the pods.
                        items:
                          properties:
                            effect:
                              maxLength: 1024
                              type: string
                            key:
                              maxLength: 1024
                              type: string
                            operator:
                              maxLength: 1024
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
                              maxLength: 1024
                              type: string
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      topologySpreadConstraints:
                        description: |-
                          TopologySpreadConstraints replace the default, which prefers separate zones. One with no labelSelector
                          counts this cache's pods.
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        maxLength: 1024
                                        type: string
                                      operator:
                                        maxLength: 1024
                                        type: string
                                      values:
                                        items:
                                          maxLength: 1024
                                          type: string
                                        maxItems: 256
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    maxLength: 16384
                                    type: string
                                  maxProperties: 64
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            matchLabelKeys:
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            maxSkew:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            minDomains:
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            nodeAffinityPolicy:
                              maxLength: 1024
                              type: string
                            nodeTaintsPolicy:
                              maxLength: 1024
                              type: string
                            topologyKey:
                              maxLength: 1024
                              type: string
                            whenUnsatisfiable:
                              maxLength: 1024
                              type: string
                          required:
                          - maxSkew
                          - topologyKey
                          - whenUnsatisfiable
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - topologyKey
                        - whenUnsatisfiable
                        x-kubernetes-list-type: map
                      volumes:
                        description: Volumes are for the sidecars to mount, written
                          as in a pod.
                        items:
                          properties:
                            awsElasticBlockStore:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                partition:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                readOnly:
                                  type: boolean
                                volumeID:
                                  maxLength: 1024
                                  type: string
                              required:
                              - volumeID
                              type: object
                            azureDisk:
                              properties:
                                cachingMode:
                                  maxLength: 1024
                                  type: string
                                diskName:
                                  maxLength: 1024
                                  type: string
                                diskURI:
                                  maxLength: 1024
                                  type: string
                                fsType:
                                  default: ext4
                                  maxLength: 1024
                                  type: string
                                kind:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  default: false
                                  type: boolean
                              required:
                              - diskName
                              - diskURI
                              type: object
                            azureFile:
                              properties:
                                readOnly:
                                  type: boolean
                                secretName:
                                  maxLength: 1024
                                  type: string
                                shareName:
                                  maxLength: 1024
                                  type: string
                              required:
                              - secretName
                              - shareName
                              type: object
                            cephfs:
                              properties:
                                monitors:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                                secretFile:
                                  maxLength: 1024
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                user:
                                  maxLength: 1024
                                  type: string
                              required:
                              - monitors
                              type: object
                            cinder:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                volumeID:
                                  maxLength: 1024
                                  type: string
                              required:
                              - volumeID
                              type: object
                            configMap:
                              properties:
                                defaultMode:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                defaultUser:
                                  format: int64
                                  type: integer
                                items:
                                  items:
                                    properties:
                                      key:
                                        maxLength: 1024
                                        type: string
                                      mode:
                                        format: int32
                                        maximum: 2147483647
                                        minimum: -2147483648
                                        type: integer
                                      path:
                                        maxLength: 1024
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                    required:
                                    - key
                                    - path
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                name:
                                  default: ""
                                  maxLength: 1024
                                  type: string
                                optional:
                                  type: boolean
                              type: object
                              x-kubernetes-map-type: atomic
                            csi:
                              properties:
                                driver:
                                  maxLength: 1024
                                  type: string
                                fsType:
                                  maxLength: 1024
                                  type: string
                                nodePublishSecretRef:
                                  properties:
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                readOnly:
                                  type: boolean
                                volumeAttributes:
                                  additionalProperties:
                                    maxLength: 16384
                                    type: string
                                  maxProperties: 64
                                  type: object
                              required:
                              - driver
                              type: object
                            downwardAPI:
                              properties:
                                defaultMode:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                defaultUser:
                                  format: int64
                                  type: integer
                                items:
                                  items:
                                    properties:
                                      fieldRef:
                                        properties:
                                          apiVersion:
                                            maxLength: 1024
                                            type: string
                                          fieldPath:
                                            maxLength: 1024
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      mode:
                                        format: int32
                                        maximum: 2147483647
                                        minimum: -2147483648
                                        type: integer
                                      path:
                                        maxLength: 1024
                                        type: string
                                      resourceFieldRef:
                                        properties:
                                          containerName:
                                            maxLength: 1024
                                            type: string
                                          divisor:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            maxLength: 32
                                            pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            maxLength: 1024
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      user:
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            emptyDir:
                              properties:
                                medium:
                                  maxLength: 1024
                                  type: string
                                mode:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                sizeLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 32
                                  pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                  x-kubernetes-int-or-string: true
                              type: object
                            ephemeral:
                              properties:
                                volumeClaimTemplate:
                                  properties:
                                    metadata:
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                        finalizers:
                                          items:
                                            maxLength: 1024
                                            type: string
                                          maxItems: 256
                                          type: array
                                        labels:
                                          additionalProperties:
                                            maxLength: 16384
                                            type: string
                                          maxProperties: 64
                                          type: object
                                        name:
                                          maxLength: 1024
                                          type: string
                                        namespace:
                                          maxLength: 1024
                                          type: string
                                      type: object
                                    spec:
                                      properties:
                                        accessModes:
                                          items:
                                            maxLength: 1024
                                            type: string
                                          maxItems: 256
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        dataSource:
                                          properties:
                                            apiGroup:
                                              maxLength: 1024
                                              type: string
                                            kind:
                                              maxLength: 1024
                                              type: string
                                            name:
                                              maxLength: 1024
                                              type: string
                                          required:
                                          - kind
                                          - name
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        dataSourceRef:
                                          properties:
                                            apiGroup:
                                              maxLength: 1024
                                              type: string
                                            kind:
                                              maxLength: 1024
                                              type: string
                                            name:
                                              maxLength: 1024
                                              type: string
                                            namespace:
                                              maxLength: 1024
                                              type: string
                                          required:
                                          - kind
                                          - name
                                          type: object
                                        resources:
                                          properties:
                                            limits:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                maxLength: 32
                                                pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                                x-kubernetes-int-or-string: true
                                              maxProperties: 64
                                              type: object
                                            requests:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                maxLength: 32
                                                pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                                x-kubernetes-int-or-string: true
                                              maxProperties: 64
                                              type: object
                                          type: object
                                        selector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    maxLength: 1024
                                                    type: string
                                                  operator:
                                                    maxLength: 1024
                                                    type: string
                                                  values:
                                                    items:
                                                      maxLength: 1024
                                                      type: string
                                                    maxItems: 256
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              maxItems: 256
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                maxLength: 16384
                                                type: string
                                              maxProperties: 64
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        storageClassName:
                                          maxLength: 1024
                                          type: string
                                        volumeAttributesClassName:
                                          maxLength: 1024
                                          type: string
                                        volumeMode:
                                          maxLength: 1024
                                          type: string
                                        volumeName:
                                          maxLength: 1024
                                          type: string
                                      type: object
                                  required:
                                  - spec
                                  type: object
                              type: object
                            fc:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                lun:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                readOnly:
                                  type: boolean
                                targetWWNs:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                wwids:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            flexVolume:
                              properties:
                                driver:
                                  maxLength: 1024
                                  type: string
                                fsType:
                                  maxLength: 1024
                                  type: string
                                options:
                                  additionalProperties:
                                    maxLength: 16384
                                    type: string
                                  maxProperties: 64
                                  type: object
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - driver
                              type: object
                            flocker:
                              properties:
                                datasetName:
                                  maxLength: 1024
                                  type: string
                                datasetUUID:
                                  maxLength: 1024
                                  type: string
                              type: object
                            gcePersistentDisk:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                partition:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                pdName:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - pdName
                              type: object
                            gitRepo:
                              properties:
                                directory:
                                  maxLength: 1024
                                  type: string
                                repository:
                                  maxLength: 1024
                                  type: string
                                revision:
                                  maxLength: 1024
                                  type: string
                              required:
                              - repository
                              type: object
                            glusterfs:
                              properties:
                                endpoints:
                                  maxLength: 1024
                                  type: string
                                path:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - endpoints
                              - path
                              type: object
                            hostPath:
                              properties:
                                path:
                                  maxLength: 1024
                                  type: string
                                type:
                                  maxLength: 1024
                                  type: string
                              required:
                              - path
                              type: object
                            image:
                              properties:
                                pullPolicy:
                                  maxLength: 1024
                                  type: string
                                reference:
                                  maxLength: 1024
                                  type: string
                              type: object
                            iscsi:
                              properties:
                                chapAuthDiscovery:
                                  type: boolean
                                chapAuthSession:
                                  type: boolean
                                fsType:
                                  maxLength: 1024
                                  type: string
                                initiatorName:
                                  maxLength: 1024
                                  type: string
                                iqn:
                                  maxLength: 1024
                                  type: string
                                iscsiInterface:
                                  default: default
                                  maxLength: 1024
                                  type: string
                                lun:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                portals:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                targetPortal:
                                  maxLength: 1024
                                  type: string
                              required:
                              - iqn
                              - lun
                              - targetPortal
                              type: object
                            name:
                              maxLength: 1024
                              type: string
                            nfs:
                              properties:
                                path:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                                server:
                                  maxLength: 1024
                                  type: string
                              required:
                              - path
                              - server
                              type: object
                            persistentVolumeClaim:
                              properties:
                                claimName:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - claimName
                              type: object
                            photonPersistentDisk:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                pdID:
                                  maxLength: 1024
                                  type: string
                              required:
                              - pdID
                              type: object
                            portworxVolume:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                                volumeID:
                                  maxLength: 1024
                                  type: string
                              required:
                              - volumeID
                              type: object
                            projected:
                              properties:
                                defaultMode:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                defaultUser:
                                  format: int64
                                  type: integer
                                sources:
                                  items:
                                    properties:
                                      clusterTrustBundle:
                                        properties:
                                          labelSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      maxLength: 1024
                                                      type: string
                                                    operator:
                                                      maxLength: 1024
                                                      type: string
                                                    values:
                                                      items:
                                                        maxLength: 1024
                                                        type: string
                                                      maxItems: 256
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                maxItems: 256
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  maxLength: 16384
                                                  type: string
                                                maxProperties: 64
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          name:
                                            maxLength: 1024
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            maxLength: 1024
                                            type: string
                                          signerName:
                                            maxLength: 1024
                                            type: string
                                          user:
                                            format: int64
                                            type: integer
                                        required:
                                        - path
                                        type: object
                                      configMap:
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                key:
                                                  maxLength: 1024
                                                  type: string
                                                mode:
                                                  format: int32
                                                  maximum: 2147483647
                                                  minimum: -2147483648
                                                  type: integer
                                                path:
                                                  maxLength: 1024
                                                  type: string
                                                user:
                                                  format: int64
                                                  type: integer
                                              required:
                                              - key
                                              - path
                                              type: object
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          name:
                                            default: ""
                                            maxLength: 1024
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      downwardAPI:
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                fieldRef:
                                                  properties:
                                                    apiVersion:
                                                      maxLength: 1024
                                                      type: string
                                                    fieldPath:
                                                      maxLength: 1024
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                mode:
                                                  format: int32
                                                  maximum: 2147483647
                                                  minimum: -2147483648
                                                  type: integer
                                                path:
                                                  maxLength: 1024
                                                  type: string
                                                resourceFieldRef:
                                                  properties:
                                                    containerName:
                                                      maxLength: 1024
                                                      type: string
                                                    divisor:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      maxLength: 32
                                                      pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      maxLength: 1024
                                                      type: string
                                                  required:
                                                  - resource
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                user:
                                                  format: int64
                                                  type: integer
                                              required:
                                              - path
                                              type: object
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        type: object
                                      podCertificate:
                                        properties:
                                          certificateChainPath:
                                            maxLength: 1024
                                            type: string
                                          credentialBundlePath:
                                            maxLength: 1024
                                            type: string
                                          keyPath:
                                            maxLength: 1024
                                            type: string
                                          keyType:
                                            maxLength: 1024
                                            type: string
                                          maxExpirationSeconds:
                                            format: int32
                                            maximum: 2147483647
                                            minimum: -2147483648
                                            type: integer
                                          signerName:
                                            maxLength: 1024
                                            type: string
                                          user:
                                            format: int64
                                            type: integer
                                          userAnnotations:
                                            additionalProperties:
                                              maxLength: 16384
                                              type: string
                                            maxProperties: 64
                                            type: object
                                        required:
                                        - keyType
                                        - signerName
                                        type: object
                                      secret:
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                key:
                                                  maxLength: 1024
                                                  type: string
                                                mode:
                                                  format: int32
                                                  maximum: 2147483647
                                                  minimum: -2147483648
                                                  type: integer
                                                path:
                                                  maxLength: 1024
                                                  type: string
                                                user:
                                                  format: int64
                                                  type: integer
                                              required:
                                              - key
                                              - path
                                              type: object
                                            maxItems: 256
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          name:
                                            default: ""
                                            maxLength: 1024
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      serviceAccountToken:
                                        properties:
                                          audience:
                                            maxLength: 1024
                                            type: string
                                          expirationSeconds:
                                            format: int64
                                            type: integer
                                          path:
                                            maxLength: 1024
                                            type: string
                                          user:
                                            format: int64
                                            type: integer
                                        required:
                                        - path
                                        type: object
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            quobyte:
                              properties:
                                group:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                                registry:
                                  maxLength: 1024
                                  type: string
                                tenant:
                                  maxLength: 1024
                                  type: string
                                user:
                                  maxLength: 1024
                                  type: string
                                volume:
                                  maxLength: 1024
                                  type: string
                              required:
                              - registry
                              - volume
                              type: object
                            rbd:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                image:
                                  maxLength: 1024
                                  type: string
                                keyring:
                                  default: /etc/ceph/keyring
                                  maxLength: 1024
                                  type: string
                                monitors:
                                  items:
                                    maxLength: 1024
                                    type: string
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                pool:
                                  default: rbd
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                user:
                                  default: admin
                                  maxLength: 1024
                                  type: string
                              required:
                              - image
                              - monitors
                              type: object
                            scaleIO:
                              properties:
                                fsType:
                                  default: xfs
                                  maxLength: 1024
                                  type: string
                                gateway:
                                  maxLength: 1024
                                  type: string
                                protectionDomain:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                sslEnabled:
                                  type: boolean
                                storageMode:
                                  default: ThinProvisioned
                                  maxLength: 1024
                                  type: string
                                storagePool:
                                  maxLength: 1024
                                  type: string
                                system:
                                  maxLength: 1024
                                  type: string
                                volumeName:
                                  maxLength: 1024
                                  type: string
                              required:
                              - gateway
                              - secretRef
                              - system
                              type: object
                            secret:
                              properties:
                                defaultMode:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                defaultUser:
                                  format: int64
                                  type: integer
                                items:
                                  items:
                                    properties:
                                      key:
                                        maxLength: 1024
                                        type: string
                                      mode:
                                        format: int32
                                        maximum: 2147483647
                                        minimum: -2147483648
                                        type: integer
                                      path:
                                        maxLength: 1024
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                    required:
                                    - key
                                    - path
                                    type: object
                                  maxItems: 256
                                  type: array
                                  x-kubernetes-list-type: atomic
                                optional:
                                  type: boolean
                                secretName:
                                  maxLength: 1024
                                  type: string
                              type: object
                            storageos:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      default: ""
                                      maxLength: 1024
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                volumeName:
                                  maxLength: 1024
                                  type: string
                                volumeNamespace:
                                  maxLength: 1024
                                  type: string
                              type: object
                            vsphereVolume:
                              properties:
                                fsType:
                                  maxLength: 1024
                                  type: string
                                storagePolicyID:
                                  maxLength: 1024
                                  type: string
                                storagePolicyName:
                                  maxLength: 1024
                                  type: string
                                volumePath:
                                  maxLength: 1024
                                  type: string
                              required:
                              - volumePath
                              type: object
                          required:
                          - name
                          type: object
                        maxItems: 32
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                    type: object
                  replicas:
                    description: Replicas is the number of routers, where there is
                      not one on every node. Left out, it is 2.
                    format: int32
                    maximum: 64
                    minimum: 1
                    type: integer
                  resources:
                    description: Resources are those of the router's container. A
                      memory request or limit that is left out is derived.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              maxLength: 1024
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              maxLength: 1024
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 256
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 32
                          pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        maxProperties: 64
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 32
                          pattern: ^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        maxProperties: 64
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .claims
                      message: 'resource claims are not supported: remove them'
                      rule: '!has(self.claims)'
                  service:
                    description: Service sets how the routers' Service is reached.
                    properties:
                      annotations:
                        additionalProperties:
                          maxLength: 16384
                          type: string
                        description: Annotations to add. A value may have 16384 characters.
                        maxProperties: 64
                        type: object
                      externalTrafficPolicy:
                        description: ExternalTrafficPolicy is Cluster or Local, as
                          on any Service.
                        enum:
                        - Cluster
                        - Local
                        maxLength: 1024
                        type: string
                      labels:
                        additionalProperties:
                          maxLength: 16384
                          type: string
                        description: Labels to add.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: 'a label''s value may have 63 characters at most:
                            shorten it, or use an annotation'
                          rule: self.all(key, size(self[key]) <= 63)
                      loadBalancerClass:
                        description: LoadBalancerClass picks a load balancer other
                          than the cluster's default.
                        maxLength: 1024
                        type: string
                      loadBalancerSourceRanges:
                        description: LoadBalancerSourceRanges are the CIDRs that the
                          load balancer admits.
                        items:
                          maxLength: 1024
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      nodePort:
                        description: NodePort is the cache port's number on each node.
                          Left out, Kubernetes picks one.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      type:
                        description: Type is ClusterIP, NodePort or LoadBalancer.
                          Left out, it is ClusterIP.
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        maxLength: 1024
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .type
                      message: 'must be NodePort or LoadBalancer for nodePort and
                        externalTrafficPolicy: set it, or remove those'
                      rule: has(self.type) && self.type != 'ClusterIP' || !has(self.nodePort)
                        && !has(self.externalTrafficPolicy)
                    - fieldPath: .type
                      message: 'must be LoadBalancer for loadBalancerClass and loadBalancerSourceRanges:
                        set it, or remove those'
                      rule: has(self.type) && self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                        && !has(self.loadBalancerSourceRanges)
                  timeout:
                    description: Timeout is how long a request waits for a member
                      that has no other copy. A change replaces no pod. Left out,
                      it is 700ms.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be from 100ms to 10s, with a unit: for example
                        500ms or 2s'
                      rule: self.matches('^[0-9]{1,5}([.][0-9]{1,3})?(ms|s)$') &&
                        duration(self) >= duration('100ms') && duration(self) <= duration('10s')
                type: object
                x-kubernetes-validations:
                - fieldPath: .replicas
                  message: 'has no use with perNode: remove one of the two'
                  rule: '!has(self.perNode) || !self.perNode || !has(self.replicas)'
              service:
                description: Service holds labels and annotations for the cache's
                  Services.
                properties:
                  annotations:
                    additionalProperties:
                      maxLength: 16384
                      type: string
                    description: Annotations to add. A value may have 16384 characters.
                    maxProperties: 64
                    type: object
                  labels:
                    additionalProperties:
                      maxLength: 16384
                      type: string
                    description: Labels to add.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: 'a label''s value may have 63 characters at most: shorten
                        it, or use an annotation'
                      rule: self.all(key, size(self[key]) <= 63)
                type: object
              size:
                default: 1
                description: Size is the number of memcached pods. With router.copies
                  it is the number of members, each of which has that many pods.
                format: int32
                maximum: 256
                minimum: 0
                type: integer
              stableAddresses:
                description: StableAddresses gives each member, 0 to size - 1, a name
                  and an IP that outlive any pod.
                type: boolean
              threads:
                description: Threads is the number of worker threads in one pod. Left
                  out, it is 4.
                format: int32
                maximum: 64
                minimum: 1
                type: integer
              tls:
                description: TLS, where present, puts the cache port behind TLS.
                properties:
                  clientCASecretName:
                    description: |-
                      ClientCASecretName names a Secret whose ca.crt holds the CAs that clients' certificates must come from.
                      Without a router, removing a CA from it replaces the pods.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of a Secret in this namespace: lower-case
                        letters, digits, ''-'' and ''.'''
                      rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
                  optional:
                    description: Optional also admits clients without TLS on the cache
                      port, and counts them. It needs a router.
                    type: boolean
                  plaintextPort:
                    description: PlaintextPort opens a second port, with no TLS and
                      no client certificates.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  secretName:
                    description: SecretName names a kubernetes.io/tls Secret. A renewed
                      certificate is served with no restart.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of a Secret in this namespace: lower-case
                        letters, digits, ''-'' and ''.'''
                      rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
                required:
                - secretName
                type: object
                x-kubernetes-validations:
                - fieldPath: .secretName
                  message: 'is required: name a kubernetes.io/tls Secret, or remove
                    spec.tls'
                  rule: has(self.secretName) && size(self.secretName) > 0
            type: object
            x-kubernetes-validations:
            - fieldPath: .maxItemSize
              message: 'may be half of spec.memory at most: lower it, or raise spec.memory'
              rule: '!has(self.memory) || !has(self.maxItemSize) || quantity(string(self.maxItemSize)).asApproximateFloat()
                * 2.0 <= quantity(string(self.memory)).asApproximateFloat()'
            - fieldPath: .tls.plaintextPort
              message: 'is the same as spec.containerPort: choose another, such as
                11212'
              rule: '!has(self.tls) || !has(self.tls.plaintextPort) || self.tls.plaintextPort
                != self.containerPort'
            - fieldPath: .handover.enabled
              message: 'needs members to hand over: set spec.stableAddresses to true'
              rule: '!has(self.handover) || !has(self.handover.enabled) || !self.handover.enabled
                || (has(self.stableAddresses) && self.stableAddresses)'
            - fieldPath: .handover.enabled
              message: 'needs the new pod to run beside the old: set spec.rollout.surge
                to true, or turn handover off'
              rule: '!has(self.handover) || !has(self.handover.enabled) || !self.handover.enabled
                || !has(self.rollout) || !has(self.rollout.surge) || self.rollout.surge'
            - fieldPath: .handover.enabled
              message: 'cannot carry the items of spec.extstore: remove one of the
                two'
              rule: '!has(self.handover) || !has(self.handover.enabled) || !self.handover.enabled
                || !has(self.extstore)'
            - fieldPath: .router
              message: 'cannot be removed, since keys are placed differently without
                it: create another Memcached'
              rule: has(self.router) || !has(oldSelf.router)
            - fieldPath: .router
              message: 'must know how the clients spread keys over the running pods:
                name their client in spec.import.client'
              rule: '!has(self.router) || has(oldSelf.router) || oldSelf.size < 2
                || has(self.__import__) && has(self.__import__.client)'
            - fieldPath: .router
              message: 'is required for spec.import: add it, as router: {}'
              rule: has(self.router) || !has(self.__import__)
            - fieldPath: .router
              message: 'is required for auth.optional and tls.optional, since memcached
                itself admits only one kind of client: add it, or remove those'
              rule: has(self.router) || !(has(self.auth) && has(self.auth.optional)
                && self.auth.optional || has(self.tls) && has(self.tls.optional) &&
                self.tls.optional)
            - fieldPath: .router
              message: 'is required for auth.users, since memcached itself gives every
                login the same rights: add it, as router: {}'
              rule: has(self.router) || !has(self.auth) || !has(self.auth.users) ||
                size(self.auth.users) == 0
            - fieldPath: .router
              message: 'replaces spec.stableAddresses and spec.handover: remove those'
              rule: '!has(self.router) || !has(self.stableAddresses) || !self.stableAddresses'
            - fieldPath: .maxConnections
              message: 'must be at least 5 for each thread plus 20, since memcached
                counts its own descriptors: raise it, or lower spec.threads'
              rule: '(has(self.maxConnections) ? self.maxConnections : 1024) >= 5
                * (has(self.threads) ? self.threads : 4) + 20'
            - fieldPath: .resources.limits
              message: 'the memory limit is too small: it must cover memory x 7/6
                + 56Mi + maxConnections x 48Ki, and 32Mi more with tls, auth, metrics
                or router, or 71Mi more with handover. Raise it, lower spec.memory
                or spec.maxConnections, or leave the limit out to have it derived'
              rule: '!has(self.resources) || !has(self.resources.limits) || !(''memory''
                in self.resources.limits) || int(quantity(string(self.resources.limits[''memory''])).asApproximateFloat()
                / 1048576.0) >= ((has(self.memory) ? int(quantity(string(self.memory)).asApproximateFloat()
                / 1048576.0) : 2) * 7 + 5) / 6 + 56 + ((has(self.maxConnections) ?
                self.maxConnections : 1024) * 48 + 1023) / 1024 + (has(self.handover)
                && has(self.handover.enabled) && self.handover.enabled ? 71 : has(self.tls)
                || has(self.auth) || has(self.router) || (has(self.metrics) && has(self.metrics.enabled)
                && self.metrics.enabled) ? 32 : 0)'
          status:
            default:
              observedGeneration: -1
            description: Status is the cache as the operator last saw it.
            properties:
              binding:
                description: Binding names the Secret that tells an application how
                  to connect, with stableAddresses or a router.
                properties:
                  name:
                    description: Name is the Secret's name.
                    type: string
                required:
                - name
                type: object
              conditions:
                description: |-
                  Conditions are Available, Progressing, Degraded and their summary, Ready. UpdateAvailable joins them while a
                  newer default image or pod revision is waiting, CopiesReady where router.copies is above 1, LocalRouters
                  with router.perNode, ImportReady during an import, and Open while other namespaces are not kept out.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              discovery:
                description: Discovery is the DNS name whose SRV records list the
                  cache's servers.
                type: string
              endpoints:
                description: |-
                  Endpoints are host:port addresses that outlive pods. With stableAddresses there is one for each member, in
                  order. With a router there is one. Otherwise only a cache of size 1 has one.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              import:
                description: Import is present until one has ended.
                properties:
                  connected:
                    description: Connected are up to 16 IP addresses of others that
                      are connected to the old servers.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  dropped:
                    description: Dropped is how many had no room here.
                    format: int64
                    type: integer
                  hitsFromOldServersPercent:
                    description: HitsFromOldServersPercent is, in Copy, the share
                      of recent hits that still came from there.
                    format: int32
                    type: integer
                  items:
                    description: Items is how many the present pods have copied from
                      the old servers' listings.
                    format: int64
                    type: integer
                  remaining:
                    description: Remaining is how many they have listed, and are yet
                      to copy.
                    format: int64
                    type: integer
                  step:
                    description: Step is Checking, Forward or Copy.
                    type: string
                  unlisted:
                    description: Unlisted are the servers that cannot list their keys.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  unwatched:
                    description: Unwatched are the servers that do not show who writes
                      to them.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  writers:
                    description: Writers are those of others that have stored items
                      there in the last 10 s, or used any from memcached 1.6.40 on.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - step
                type: object
              members:
                description: Members tell which pod serves each member, where, and
                  how it stands, with stableAddresses or a router.
                items:
                  description: Member is a numbered place in a cache, which outlives
                    the pods that serve it.
                  properties:
                    copies:
                      description: Copies are, behind routers, the pods that hold
                        its items, starting with the primary.
                      items:
                        description: Copy is a pod that holds a member's items.
                        properties:
                          node:
                            description: Node is its node.
                            type: string
                          pod:
                            description: Pod is its name.
                            type: string
                          role:
                            description: Role is Primary or Follower.
                            type: string
                          state:
                            description: State is InSync, Filling, Leaving or Away.
                            type: string
                          zone:
                            description: Zone is that node's zone.
                            type: string
                        required:
                        - pod
                        - role
                        - state
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    index:
                      description: Index is the member's place in the endpoints.
                      format: int32
                      type: integer
                    lastOutcome:
                      description: LastOutcome tells how the member's last handover
                        or move went.
                      properties:
                        bytes:
                          description: Bytes is how much was carried over, counted
                            in the same way.
                          format: int64
                          type: integer
                        items:
                          description: Items is how many were carried over. For a
                            move, it counts those of all its members.
                          format: int64
                          type: integer
                        kind:
                          description: Kind is Handover or Move.
                          type: string
                        pause:
                          description: Pause is how long a handover kept the member
                            from answering.
                          type: string
                        result:
                          description: 'Result is warm, partial or empty: all of the
                            items were kept, some, or none.'
                          type: string
                        time:
                          description: Time is when the operator learned of the end.
                          format: date-time
                          type: string
                        why:
                          description: Why is the reason for a result other than warm.
                          type: string
                      required:
                      - bytes
                      - items
                      - kind
                      - result
                      - time
                      type: object
                    node:
                      description: Node is that pod's node.
                      type: string
                    pod:
                      description: Pod is the pod that serves it, which behind routers
                        is its primary. It is absent while the member is vacant.
                      type: string
                    state:
                      description: State is Serving, Joining, Leaving, Moving, NotReady,
                        NodeLost or Vacant.
                      type: string
                    zone:
                      description: Zone is that node's zone. Before Kubernetes 1.35,
                        it is absent where the operator may not list nodes.
                      type: string
                  required:
                  - index
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - index
                x-kubernetes-list-type: map
              nodes:
                description: Nodes are the names of the cache's pods, sorted.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes, or -1 until the operator has seen the resource.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of those that are ready.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of pods, leaving out those that
                  are ending. With several copies it counts members.
                format: int32
                type: integer
              router:
                description: Router counts the routers of a cache that has them.
                properties:
                  connectionsWithoutLogin:
                    description: ConnectionsWithoutLogin counts, with auth.optional,
                      those of the last 10 s that requiring it would refuse.
                    format: int32
                    type: integer
                  connectionsWithoutTLS:
                    description: ConnectionsWithoutTLS is the same for tls.optional.
                    format: int32
                    type: integer
                  draining:
                    description: Draining is the number of routers that are ending,
                      and still serve their open connections.
                    format: int32
                    type: integer
                  lastMove:
                    description: LastMove is the latest move that has ended.
                    properties:
                      bytes:
                        description: Bytes is the size of their keys and values.
                        format: int64
                        type: integer
                      completionTime:
                        description: CompletionTime is when it ended.
                        format: date-time
                        type: string
                      dropped:
                        description: Dropped is how many items the move has cost,
                          apart from those of a lost pod.
                        format: int64
                        type: integer
                      items:
                        description: Items is how many have arrived.
                        format: int64
                        type: integer
                      members:
                        description: Members are those that give or take items.
                        items:
                          format: int32
                          type: integer
                        type: array
                        x-kubernetes-list-type: atomic
                      remaining:
                        description: Remaining is how many items are still to go,
                          once they have been listed.
                        format: int64
                        type: integer
                      result:
                        description: 'Result is set at the end: warm where the move
                          cost one item in a hundred at most, and else partial or
                          empty.'
                        type: string
                      startTime:
                        description: StartTime is when the move began.
                        format: date-time
                        type: string
                      why:
                        description: Why gives the reasons for any loss.
                        type: string
                    required:
                    - bytes
                    - items
                    - startTime
                    type: object
                  move:
                    description: Move is the move in progress.
                    properties:
                      bytes:
                        description: Bytes is the size of their keys and values.
                        format: int64
                        type: integer
                      completionTime:
                        description: CompletionTime is when it ended.
                        format: date-time
                        type: string
                      dropped:
                        description: Dropped is how many items the move has cost,
                          apart from those of a lost pod.
                        format: int64
                        type: integer
                      items:
                        description: Items is how many have arrived.
                        format: int64
                        type: integer
                      members:
                        description: Members are those that give or take items.
                        items:
                          format: int32
                          type: integer
                        type: array
                        x-kubernetes-list-type: atomic
                      remaining:
                        description: Remaining is how many items are still to go,
                          once they have been listed.
                        format: int64
                        type: integer
                      result:
                        description: 'Result is set at the end: warm where the move
                          cost one item in a hundred at most, and else partial or
                          empty.'
                        type: string
                      startTime:
                        description: StartTime is when the move began.
                        format: date-time
                        type: string
                      why:
                        description: Why gives the reasons for any loss.
                        type: string
                    required:
                    - bytes
                    - items
                    - startTime
                    type: object
                  perNode:
                    description: PerNode is true where there is a router on every
                      node.
                    type: boolean
                  readyReplicas:
                    description: ReadyReplicas is the number of those that are ready.
                    format: int32
                    type: integer
                  replicas:
                    description: Replicas is the number of routers, leaving out those
                      that are ending.
                    format: int32
                    type: integer
                required:
                - readyReplicas
                - replicas
                type: object
              selector:
                description: Selector is the label selector of the pods, which an
                  autoscaler reads. With several copies it picks the primaries.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.size
        statusReplicasPath: .status.replicas
      status: {}
