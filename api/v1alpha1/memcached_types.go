package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Memcached is a cache: a Deployment of memcached pods, and what they need around them.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mc
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.size,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Size",type=integer,JSONPath=`.spec.size`
// +kubebuilder:printcolumn:name="Serving",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Memcached struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the cache that you want. Every field is optional.
	// +kubebuilder:default={}
	// +optional
	Spec MemcachedSpec `json:"spec,omitzero"`

	// Status is the cache as the operator last saw it.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status MemcachedStatus `json:"status,omitzero"`
}

// MemcachedList is a list of Memcached resources.
// +kubebuilder:object:root=true
type MemcachedList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Memcached `json:"items"`
}

// MemcachedSpec describes a cache.
// +kubebuilder:validation:XValidation:rule="!has(self.memory) || !has(self.maxItemSize) || quantity(string(self.maxItemSize)).asApproximateFloat() * 2.0 <= quantity(string(self.memory)).asApproximateFloat()",fieldPath=".maxItemSize",message="may be half of spec.memory at most: lower it, or raise spec.memory"
// +kubebuilder:validation:XValidation:rule="!has(self.tls) || !has(self.tls.plaintextPort) || self.tls.plaintextPort != self.containerPort",fieldPath=".tls.plaintextPort",message="is the same as spec.containerPort: choose another, such as 11212"
// +kubebuilder:validation:XValidation:rule="!has(self.handover) || !has(self.handover.enabled) || !self.handover.enabled || (has(self.stableAddresses) && self.stableAddresses)",fieldPath=".handover.enabled",message="needs members to hand over: set spec.stableAddresses to true"
// +kubebuilder:validation:XValidation:rule="!has(self.handover) || !has(self.handover.enabled) || !self.handover.enabled || !has(self.rollout) || !has(self.rollout.surge) || self.rollout.surge",fieldPath=".handover.enabled",message="needs the new pod to run beside the old: set spec.rollout.surge to true, or turn handover off"
// +kubebuilder:validation:XValidation:rule="!has(self.handover) || !has(self.handover.enabled) || !self.handover.enabled || !has(self.extstore)",fieldPath=".handover.enabled",message="cannot carry the items of spec.extstore: remove one of the two"
// +kubebuilder:validation:XValidation:rule="has(self.router) || !has(oldSelf.router)",fieldPath=".router",message="cannot be removed, since keys are placed differently without it: create another Memcached"
// +kubebuilder:validation:XValidation:rule="!has(self.router) || has(oldSelf.router) || oldSelf.size < 2 || has(self.__import__) && has(self.__import__.client)",fieldPath=".router",message="must know how the clients spread keys over the running pods: name their client in spec.import.client"
// +kubebuilder:validation:XValidation:rule="has(self.router) || !has(self.__import__)",fieldPath=".router",message="is required for spec.import: add it, as router: {}"
// +kubebuilder:validation:XValidation:rule="has(self.router) || !(has(self.auth) && has(self.auth.optional) && self.auth.optional || has(self.tls) && has(self.tls.optional) && self.tls.optional)",fieldPath=".router",message="is required for auth.optional and tls.optional, since memcached itself admits only one kind of client: add it, or remove those"
// +kubebuilder:validation:XValidation:rule="has(self.router) || !has(self.auth) || !has(self.auth.users) || size(self.auth.users) == 0",fieldPath=".router",message="is required for auth.users, since memcached itself gives every login the same rights: add it, as router: {}"
// +kubebuilder:validation:XValidation:rule="!has(self.router) || !has(self.stableAddresses) || !self.stableAddresses",fieldPath=".router",message="replaces spec.stableAddresses and spec.handover: remove those"
type MemcachedSpec struct {
	// Size is the number of memcached pods. With router.copies it is the number of members, each of which has that many pods.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	// +optional
	Size *int32 `json:"size,omitempty"`

	// ContainerPort is the port that memcached listens on and that the Services offer.
	// +kubebuilder:default=11211
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	ContainerPort int32 `json:"containerPort,omitempty"`

	// Image is a memcached image, 1.6.18 or later, with `memcached` on its PATH. Left out, it is the operator's default.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="!self.matches('[[:space:]]')",message="must not contain white space: write it as repository:tag"
	// +optional
	Image string `json:"image,omitempty"`

	// Memory is the item memory of one pod, rounded down to whole MiB. The pod's memory request and limit are
	// derived from it. Left out, it is the most that fits in the memory limit, or 64Mi where there is no limit.
	// +kubebuilder:validation:XValidation:rule="isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('2Mi')) >= 0 && quantity(string(self)).compareTo(quantity('1Ti')) <= 0",message="must be from 2Mi to 1Ti, with a unit: for example 512Mi or 2Gi"
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`

	// MaxConnections is the most connections that one pod accepts. Left out, it is 1024.
	// +kubebuilder:validation:Minimum=25
	// +kubebuilder:validation:Maximum=262144
	// +optional
	MaxConnections *int32 `json:"maxConnections,omitempty"`

	// Threads is the number of worker threads in one pod. Left out, it is 4.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +optional
	Threads *int32 `json:"threads,omitempty"`

	// MaxItemSize is the size of the largest item, rounded up to a multiple of 512Ki. It may be half of the
	// item memory at most. Left out, it is 1Mi.
	// +kubebuilder:validation:XValidation:rule="isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('512Ki')) >= 0 && quantity(string(self)).compareTo(quantity('1Gi')) <= 0",message="must be from 512Ki to 1Gi, with a unit: for example 2Mi"
	// +optional
	MaxItemSize *resource.Quantity `json:"maxItemSize,omitempty"`

	// ExtraArgs are further memcached arguments, one to an entry. Flags that another field sets, or that open a
	// listener, are refused.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +kubebuilder:validation:items:XValidation:rule="!self.matches('^(-[AMkrvLCFXW]*[mctIp]|--(memory-limit|conn-limit|threads|max-item-size|port)(=|$))')",message="this flag has a field of its own: use spec.memory, maxConnections, threads, maxItemSize or containerPort"
	// +kubebuilder:validation:items:XValidation:rule="!self.matches('^(-[AMkrvLCFXW]*([ls]|U[1-9])|--(listen|unix-socket)(=|$)|--udp-port=[1-9])')",message="this flag opens a listener: remove it, and set the port with spec.containerPort"
	// +listType=atomic
	// +optional
	ExtraArgs []string `json:"extraArgs,omitempty"`

	// Resources are those of the memcached container. A memory request or limit that is left out is derived.
	// +kubebuilder:validation:XValidation:rule="!has(self.claims)",fieldPath=".claims",message="resource claims are not supported: remove them"
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// PodTemplate sets the pods' metadata, scheduling, identity, environment and sidecars.
	// +optional
	PodTemplate PodTemplate `json:"podTemplate,omitzero"`

	// Service holds labels and annotations for the cache's Services.
	// +optional
	Service Metadata `json:"service,omitzero"`

	// Rollout sets how pods are replaced.
	// +optional
	Rollout Rollout `json:"rollout,omitzero"`

	// DisruptionBudget sets how many pods a drain may take at once.
	// +optional
	DisruptionBudget DisruptionBudget `json:"disruptionBudget,omitzero"`

	// Paused holds back spec changes and repairs. Status stays current, and members are still paired with pods.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// DeletionProtection keeps the cache running after this resource is deleted, until the flag is cleared or the
	// Deployment is gone.
	// +optional
	DeletionProtection bool `json:"deletionProtection,omitempty"`

	// StableAddresses gives each member, 0 to size - 1, a name and an IP that outlive any pod.
	// +optional
	StableAddresses bool `json:"stableAddresses,omitempty"`

	// TLS, where present, puts the cache port behind TLS.
	// +optional
	TLS *TLS `json:"tls,omitempty"`

	// Auth, where present, makes clients log in.
	// +optional
	Auth *Auth `json:"auth,omitempty"`

	// NetworkPolicy says who may connect. Left out, a new cache admits its own namespace, and one from before
	// release 0.3.0 stays open.
	// +optional
	NetworkPolicy *NetworkPolicy `json:"networkPolicy,omitempty"`

	// Extstore, where present, extends each pod's memory with a volume.
	// +optional
	Extstore *Extstore `json:"extstore,omitempty"`

	// Metrics sets up Prometheus metrics and alerts.
	// +optional
	Metrics Metrics `json:"metrics,omitzero"`

	// Handover keeps the cache warm through rollouts and drains.
	// +optional
	Handover Handover `json:"handover,omitzero"`

	// Router, where present, gives the cache one address for any client. It can be added to a running cache, and not removed.
	// +optional
	Router *Router `json:"router,omitempty"`

	// Import, where present, moves the items of other servers in. It needs a router. Removing it ends it.
	// +optional
	Import *Import `json:"import,omitempty"`
}

// MemcachedStatus is the observed state of a cache.
type MemcachedStatus struct {
	// ObservedGeneration is the generation that this status describes, or -1 until the operator has seen the resource.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Available, Progressing, Degraded and their summary, Ready. UpdateAvailable joins them while a
	// newer default image or pod revision is waiting, CopiesReady where router.copies is above 1, LocalRouters
	// with router.perNode, ImportReady during an import, and Open while other namespaces are not kept out.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Nodes are the names of the cache's pods, sorted.
	// +listType=atomic
	// +optional
	Nodes []string `json:"nodes,omitempty"`

	// Replicas is the number of pods, leaving out those that are ending. With several copies it counts members.
	// +optional
	Replicas int32 `json:"replicas"`

	// ReadyReplicas is the number of those that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// Selector is the label selector of the pods, which an autoscaler reads. With several copies it picks the primaries.
	// +optional
	Selector string `json:"selector,omitempty"`

	// Discovery is the DNS name whose SRV records list the cache's servers.
	// +optional
	Discovery string `json:"discovery,omitempty"`

	// Endpoints are host:port addresses that outlive pods. With stableAddresses there is one for each member, in
	// order. With a router there is one. Otherwise only a cache of size 1 has one.
	// +listType=atomic
	// +optional
	Endpoints []string `json:"endpoints,omitempty"`

	// Members tell which pod serves each member, where, and how it stands, with stableAddresses or a router.
	// +listType=map
	// +listMapKey=index
	// +optional
	Members []Member `json:"members,omitempty"`

	// Binding names the Secret that tells an application how to connect, with stableAddresses or a router.
	// +optional
	Binding *Binding `json:"binding,omitempty"`

	// Router counts the routers of a cache that has them.
	// +optional
	Router *RouterStatus `json:"router,omitempty"`

	// Import is present until one has ended.
	// +optional
	Import *ImportStatus `json:"import,omitempty"`
}
