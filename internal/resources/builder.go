package resources

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
)

// DefaultImage is the memcached image where neither the spec nor the operator's environment names one.
// The name is in full, since CRI-O may refuse a short one.
const DefaultImage = "docker.io/library/memcached:1.6.45-alpine"

// Environment is what the operator knows of its cluster and its release.
type Environment struct {
	MemcachedImage string
	// AgentImage is empty where the operator was not told it.
	AgentImage    string
	ClusterDomain string
	// AssignsUIDs is true on OpenShift, which picks each namespace's UIDs and refuses others.
	AssignsUIDs bool
	// PrefersSameNode is true where a Service can prefer the endpoints on a client's own node.
	PrefersSameNode bool
	Monitoring      Monitoring
	// OperatorNamespace is empty where the operator runs outside the cluster.
	OperatorNamespace string
}

// Monitoring tells which of the Prometheus operator's kinds the cluster has.
type Monitoring struct {
	ServiceMonitors, PrometheusRules bool
}

// builder is a valid spec with every derived value worked out, and has a method for each object.
type builder struct {
	owner     *cachev1alpha1.Memcached
	spec      *cachev1alpha1.MemcachedSpec
	env       Environment
	live      Live
	settings  memcached.Settings
	resources corev1.ResourceRequirements
	// memoryNeed is the least limit in which the settings are safe.
	memoryNeed *resource.Quantity
	secrets    secretFacts
	users      contract.Users
	// These are nil where the cache has no such thing.
	conversion *conversion
	oldAccess  *contract.OldAccess
}

var specPath = field.NewPath("spec")

// resolve checks a spec and derives what it leaves out. Its errors name the field and the fix.
func resolve(owner *cachev1alpha1.Memcached, env Environment, live Live) (*builder, field.ErrorList) {
	spec := &owner.Spec
	b := &builder{owner: owner, spec: spec, env: env, live: live, users: usersOf(spec), conversion: conversionOf(owner, live), settings: memcached.Settings{
		Port:           cachePort(spec),
		MaxConnections: ptr.Deref(spec.MaxConnections, memcached.DefaultMaxConnections),
		Threads:        ptr.Deref(spec.Threads, memcached.DefaultThreads),
		MaxItemBytes:   memcached.DefaultMaxItemBytes,
		MemoryFile:     spec.Handover.Enabled,
		ExtraArgs:      spec.ExtraArgs,
	}}
	if spec.MaxItemSize != nil {
		b.settings.MaxItemBytes = memcached.RoundItemSize(spec.MaxItemSize.Value())
	}
	b.settings.Extstore = b.extstoreSettings()
	if errs := append(b.validate(), b.deriveMemory()...); len(errs) > 0 {
		return nil, errs
	}
	return b, nil
}

func cachePort(spec *cachev1alpha1.MemcachedSpec) int32 {
	return cmp.Or(spec.ContainerPort, memcached.DefaultPort)
}

// Size is the number of members that a spec asks for.
func Size(owner *cachev1alpha1.Memcached) int32 {
	return ptr.Deref(owner.Spec.Size, 1)
}

// RunningSize is the number of members that a live Deployment has pods for, which lags the spec while that is held back.
func RunningSize(live *appsv1.Deployment) int32 {
	if live == nil {
		return 0
	}
	copies := int32(RunningSettings(live).Copies) //nolint:gosec // It is 3 at most.
	return (ptr.Deref(live.Spec.Replicas, 1) + copies - 1) / copies
}
