package v1alpha1

import (
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SecretName names a Secret in the cache's namespace.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:XValidation:rule="self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')",message="must be the name of a Secret in this namespace: lower-case letters, digits, '-' and '.'"
type SecretName string

// TLS puts the cache port behind TLS.
// +kubebuilder:validation:XValidation:rule="has(self.secretName) && size(self.secretName) > 0",fieldPath=".secretName",message="is required: name a kubernetes.io/tls Secret, or remove spec.tls"
type TLS struct {
	// SecretName names a kubernetes.io/tls Secret. A renewed certificate is served with no restart.
	// +required
	SecretName SecretName `json:"secretName"`

	// ClientCASecretName names a Secret whose ca.crt holds the CAs that clients' certificates must come from.
	// Without a router, removing a CA from it replaces the pods.
	// +optional
	ClientCASecretName SecretName `json:"clientCASecretName,omitempty"`

	// PlaintextPort opens a second port, with no TLS and no client certificates.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	PlaintextPort int32 `json:"plaintextPort,omitempty"`

	// Optional also admits clients without TLS on the cache port, and counts them. It needs a router.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// Auth makes clients log in. With a router they may use SASL PLAIN. Without, there is only memcached's text-protocol
// authentication, which few clients speak, and which turns the binary protocol off.
// +kubebuilder:validation:XValidation:rule="has(self.secretName) && size(self.secretName) > 0",fieldPath=".secretName",message="is required: name a kubernetes.io/basic-auth Secret, or remove spec.auth"
// +kubebuilder:validation:XValidation:rule="!has(self.users) || !has(self.secretName) || self.users.all(user, user.secretName != self.secretName)",fieldPath=".users",message="names the Secret of auth.secretName, whose login may do everything: give each user a Secret of its own"
type Auth struct {
	// SecretName names a kubernetes.io/basic-auth Secret. A new password takes effect with no restart, and the old
	// one works for 90 s more.
	// +required
	SecretName SecretName `json:"secretName"`

	// Optional also admits clients that do not log in, and counts them. It needs a router.
	// +optional
	Optional bool `json:"optional,omitempty"`

	// Users are further logins, whose rights can be limited. They need a router. A change replaces no pod, and
	// also holds for open connections.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=secretName
	// +optional
	Users []User `json:"users,omitempty"`
}

// User is a login with rights of its own.
// +kubebuilder:validation:XValidation:rule="has(self.secretName) && size(self.secretName) > 0",fieldPath=".secretName",message="is required: name a kubernetes.io/basic-auth Secret"
type User struct {
	// SecretName names a kubernetes.io/basic-auth Secret, with a username that no other login has.
	// +required
	SecretName SecretName `json:"secretName"`

	// ReadOnly refuses every command that changes an item or its TTL, and flush_all.
	// +optional
	ReadOnly bool `json:"readOnly,omitempty"`

	// KeyPrefixes confine the login to keys that start with one of them, and refuse flush_all. Left out, it may use every key.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="is empty: list a prefix, or leave the field out to allow every key"
	// +kubebuilder:validation:items:MaxLength=250
	// +kubebuilder:validation:items:XValidation:rule="size(self) > 0 && !self.endsWith('*')",message="must be the start of a key, not empty and with no wildcard: for example 'shop:'"
	// +listType=atomic
	// +optional
	KeyPrefixes []string `json:"keyPrefixes,omitzero"`
}

// NetworkPolicy says who may connect to the pods.
type NetworkPolicy struct {
	// Enabled, where false, opens the cache to every pod. Where true, a list that is left out keeps its default.
	// Left out, only those who are listed are admitted.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// AllowFrom lists who may use the cache. The default is its namespace, and everyone behind a NodePort or a load balancer.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	AllowFrom []networkingv1.NetworkPolicyPeer `json:"allowFrom,omitzero"`

	// AllowMetricsFrom lists who may scrape the metrics. The default is everyone.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	AllowMetricsFrom []networkingv1.NetworkPolicyPeer `json:"allowMetricsFrom,omitzero"`
}

// Extstore keeps large, cold values on a volume that lives and dies with the pod.
type Extstore struct {
	// Size is that of each pod's volume. memcached uses nine tenths of it.
	// +kubebuilder:validation:XValidation:rule="isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('512Mi')) >= 0 && quantity(string(self)).compareTo(quantity('4Ti')) <= 0",message="must be from 512Mi to 4Ti, with a unit: for example 10Gi"
	// +required
	Size resource.Quantity `json:"size"`

	// StorageClassName picks the class of the volume. Left out, the node's own disk is used.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName string `json:"storageClassName,omitempty"`
}

// Metrics serves memcached_exporter's metrics from each pod, on port 9150.
type Metrics struct {
	// Enabled turns the metrics on, with a ServiceMonitor and a PrometheusRule where the cluster has those kinds.
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// Labels are added to the ServiceMonitor and the PrometheusRule, for a Prometheus that selects them by label.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}

// Binding names a Secret that follows the Service Binding specification.
type Binding struct {
	// Name is the Secret's name.
	Name string `json:"name"`
}

// Handover has each new pod take over the items of the pod that it replaces.
type Handover struct {
	// Enabled turns handover on. It needs stableAddresses and a rollout with surge, and does not go with extstore.
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// Timeout is how long a terminating pod waits for its successor, and then how long the transfer may take.
	// Left out, it is 2m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,4}([.][0-9]{1,3})?(h|m|s)){1,3}$') && duration(self) >= duration('5s') && duration(self) <= duration('1h')",message="must be from 5s to 1h, with a unit: for example 90s or 2m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}
