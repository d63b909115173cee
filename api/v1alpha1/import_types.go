package v1alpha1

// Import moves the items of other memcached servers in, while clients go on using them.
// +kubebuilder:validation:XValidation:rule="!has(self.servers) || size(self.servers) < 2 || has(self.client)",fieldPath=".client",message="is required for more than one server: name the client whose way of spreading keys they have"
type Import struct {
	// Servers are the old ones, as host:port, in the clients' order and spelling. Left out, they are the cache's own
	// pods from before it had a router.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=260
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^([-_.A-Za-z0-9]+|.[.:0-9A-Fa-f]+])(:[0-9]{1,5})?$')",message="must be one host or host:port, with no scheme or weight: give each server an entry of its own"
	// +listType=atomic
	// +optional
	Servers []string `json:"servers,omitempty"`

	// Client names how the old clients spread keys over the servers.
	// +kubebuilder:validation:Enum=dalli;gomemcache;libmemcached-ketama;libmemcached-ketama-weighted;loki;memjs;mimir;node-memcached;php-memcache;php-memcached;pylibmc;pymemcache;python-memcached;spymemcached
	// +optional
	Client string `json:"client,omitempty"`

	// Step is Forward, in which the old servers answer every request, or Copy, in which the cache fills and takes
	// over the reads. Left out, it is Forward.
	// +kubebuilder:validation:Enum=Forward;Copy
	// +optional
	Step ImportStep `json:"step,omitempty"`

	// Auth is the servers' login, in text or by SASL.
	// +optional
	Auth *ImportAuth `json:"auth,omitempty"`

	// TLS, where present, is used to reach the servers.
	// +optional
	TLS *ImportTLS `json:"tls,omitempty"`
}

// ImportStep is how far an import has come.
type ImportStep string

// The steps. Only the status has the first.
const (
	ImportChecking ImportStep = "Checking"
	ImportForward  ImportStep = "Forward"
	ImportCopy     ImportStep = "Copy"
)

// ImportAuth logs in to the old servers.
type ImportAuth struct {
	// SecretName names a Secret with username and password.
	// +kubebuilder:validation:MinLength=1
	// +required
	SecretName SecretName `json:"secretName"`
}

// ImportTLS checks the old servers' certificates.
type ImportTLS struct {
	// CASecretName names a Secret whose ca.crt has their CAs. Left out, those of memcached's image are trusted.
	// +optional
	CASecretName SecretName `json:"caSecretName,omitempty"`

	// CertificateSecretName names a kubernetes.io/tls Secret, for servers that ask for a client certificate.
	// +optional
	CertificateSecretName SecretName `json:"certificateSecretName,omitempty"`

	// ServerName is the name in their certificates, where that is not each one's host.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServerName string `json:"serverName,omitempty"`
}

// ImportStatus tells how far an import has come. The condition ImportReady says what to do next.
type ImportStatus struct {
	// Step is Checking, Forward or Copy.
	Step ImportStep `json:"step"`

	// Items is how many the present pods have copied from the old servers' listings.
	// +optional
	Items int64 `json:"items,omitempty"`

	// Remaining is how many they have listed, and are yet to copy.
	// +optional
	Remaining int64 `json:"remaining,omitempty"`

	// Dropped is how many had no room here.
	// +optional
	Dropped int64 `json:"dropped,omitempty"`

	// HitsFromOldServersPercent is, in Copy, the share of recent hits that still came from there.
	// +optional
	HitsFromOldServersPercent *int32 `json:"hitsFromOldServersPercent,omitempty"`

	// Connected are up to 16 IP addresses of others that are connected to the old servers.
	// +listType=atomic
	// +optional
	Connected []string `json:"connected,omitempty"`

	// Writers are those of others that have stored items there in the last 10 s, or used any from memcached 1.6.40 on.
	// +listType=atomic
	// +optional
	Writers []string `json:"writers,omitempty"`

	// Unlisted are the servers that cannot list their keys.
	// +listType=atomic
	// +optional
	Unlisted []string `json:"unlisted,omitempty"`

	// Unwatched are the servers that do not show who writes to them.
	// +listType=atomic
	// +optional
	Unwatched []string `json:"unwatched,omitempty"`
}
