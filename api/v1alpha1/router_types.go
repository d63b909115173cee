package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Router puts routers in front of the members, so that clients use one address.
// +kubebuilder:validation:XValidation:rule="!has(self.perNode) || !self.perNode || !has(self.replicas)",fieldPath=".replicas",message="has no use with perNode: remove one of the two"
type Router struct {
	// Copies is how many pods hold each member's items, on different nodes and if possible in different zones. It can
	// change at any time. More than one needs memcached 1.6.27 or later. Left out, it is 1.
	// +kubebuilder:validation:XValidation:rule="self >= 1 && self <= 3",message="must be 1, 2 or 3: for more room or throughput, raise spec.size"
	// +optional
	Copies *int32 `json:"copies,omitempty"`

	// Timeout is how long a request waits for a member that has no other copy. A change replaces no pod. Left out, it is 700ms.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{1,5}([.][0-9]{1,3})?(ms|s)$') && duration(self) >= duration('100ms') && duration(self) <= duration('10s')",message="must be from 100ms to 10s, with a unit: for example 500ms or 2s"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// PerNode runs a router on every node, and has clients use their own node's. Left out, a new cache that gives no
	// replicas has it, and any other keeps what it has.
	// +optional
	PerNode *bool `json:"perNode,omitempty"`

	// Replicas is the number of routers, where there is not one on every node. Left out, it is 2.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// MaxConnections is the most connections that one router accepts. Left out, it is 10000.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=262144
	// +optional
	MaxConnections *int32 `json:"maxConnections,omitempty"`

	// Resources are those of the router's container. A memory request or limit that is left out is derived.
	// +kubebuilder:validation:XValidation:rule="!has(self.claims)",fieldPath=".claims",message="resource claims are not supported: remove them"
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// MoveTimeout is how long a member copies items to their new homes, before it drops the rest. A change
	// replaces the members, whose grace period covers it. Left out, it is 7m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,4}([.][0-9]{1,3})?(h|m|s)){1,3}$') && duration(self) >= duration('1s') && duration(self) <= duration('6h')",message="must be from 1s to 6h, with a unit: for example 90s or 10m"
	// +optional
	MoveTimeout *metav1.Duration `json:"moveTimeout,omitempty"`

	// PodTemplate sets the routers' metadata, scheduling and identity. Each field that is left out, but for
	// labels, annotations, pod anti-affinity, env, sidecars and volumes, is that of spec.podTemplate. With
	// perNode, so is none that chooses nodes, but for the tolerations.
	// +optional
	PodTemplate PodTemplate `json:"podTemplate,omitzero"`

	// Service sets how the routers' Service is reached.
	// +optional
	Service RouterService `json:"service,omitzero"`
}

// RouterService is the Service that clients connect to. Its metadata is added to that of spec.service.
// +kubebuilder:validation:XValidation:rule="has(self.type) && self.type != 'ClusterIP' || !has(self.nodePort) && !has(self.externalTrafficPolicy)",fieldPath=".type",message="must be NodePort or LoadBalancer for nodePort and externalTrafficPolicy: set it, or remove those"
// +kubebuilder:validation:XValidation:rule="has(self.type) && self.type == 'LoadBalancer' || !has(self.loadBalancerClass) && !has(self.loadBalancerSourceRanges)",fieldPath=".type",message="must be LoadBalancer for loadBalancerClass and loadBalancerSourceRanges: set it, or remove those"
type RouterService struct {
	Metadata `json:",inline"`

	// Type is ClusterIP, NodePort or LoadBalancer. Left out, it is ClusterIP.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	// +optional
	Type corev1.ServiceType `json:"type,omitempty"`

	// NodePort is the cache port's number on each node. Left out, Kubernetes picks one.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	NodePort int32 `json:"nodePort,omitempty"`

	// ExternalTrafficPolicy is Cluster or Local, as on any Service.
	// +kubebuilder:validation:Enum=Cluster;Local
	// +optional
	ExternalTrafficPolicy corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy,omitempty"`

	// LoadBalancerClass picks a load balancer other than the cluster's default.
	// +optional
	LoadBalancerClass *string `json:"loadBalancerClass,omitempty"`

	// LoadBalancerSourceRanges are the CIDRs that the load balancer admits.
	// +listType=atomic
	// +optional
	LoadBalancerSourceRanges []string `json:"loadBalancerSourceRanges,omitempty"`
}

// RouterStatus counts the routers, and tells of moves.
type RouterStatus struct {
	// Replicas is the number of routers, leaving out those that are ending.
	Replicas int32 `json:"replicas"`

	// ReadyReplicas is the number of those that are ready.
	ReadyReplicas int32 `json:"readyReplicas"`

	// PerNode is true where there is a router on every node.
	// +optional
	PerNode bool `json:"perNode,omitempty"`

	// Draining is the number of routers that are ending, and still serve their open connections.
	// +optional
	Draining int32 `json:"draining,omitempty"`

	// ConnectionsWithoutLogin counts, with auth.optional, those of the last 10 s that requiring it would refuse.
	// +optional
	ConnectionsWithoutLogin *int32 `json:"connectionsWithoutLogin,omitempty"`

	// ConnectionsWithoutTLS is the same for tls.optional.
	// +optional
	ConnectionsWithoutTLS *int32 `json:"connectionsWithoutTLS,omitempty"`

	// Move is the move in progress.
	// +optional
	Move *MoveStatus `json:"move,omitempty"`

	// LastMove is the latest move that has ended.
	// +optional
	LastMove *MoveStatus `json:"lastMove,omitempty"`
}

// MoveStatus tells of a move, which carries items to their new homes when members are replaced, added or removed.
type MoveStatus struct {
	// Members are those that give or take items.
	// +listType=atomic
	// +optional
	Members []int32 `json:"members,omitempty"`

	// StartTime is when the move began.
	StartTime metav1.Time `json:"startTime"`

	// CompletionTime is when it ended.
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`

	// Result is set at the end: warm where the move cost one item in a hundred at most, and else partial or empty.
	// +optional
	Result string `json:"result,omitempty"`

	// Items is how many have arrived.
	Items int64 `json:"items"`

	// Bytes is the size of their keys and values.
	Bytes int64 `json:"bytes"`

	// Remaining is how many items are still to go, once they have been listed.
	// +optional
	Remaining int64 `json:"remaining,omitempty"`

	// Dropped is how many items the move has cost, apart from those of a lost pod.
	// +optional
	Dropped int64 `json:"dropped,omitempty"`

	// Why gives the reasons for any loss.
	// +optional
	Why string `json:"why,omitempty"`
}
