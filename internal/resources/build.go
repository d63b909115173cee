// Package resources turns a Memcached spec into the objects that it owns. It is pure: it has no client or clock.
package resources

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/table"
)

// Object is any object of the API.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Live is what the objects depend on, beside the spec. An object that the cache lacks is nil.
type Live struct {
	Now time.Time
	// NewKey returns a random key for the agents.
	NewKey func() []byte

	// Secrets are those of SecretNames that exist.
	Secrets    map[string]*corev1.Secret
	Deployment *appsv1.Deployment
	Pods       []corev1.Pod
	// Routers and NodeRouters are the workloads of RouterName. A cache has both only while it switches.
	Routers     *appsv1.Deployment
	NodeRouters *appsv1.DaemonSet
	RouterPods  []corev1.Pod
	// Service is the one of ServiceName, and RouterService the routers', which is mostly the same.
	Service, RouterService *corev1.Service
	// Policy has the cache's name, and RouterPolicy that of its routers.
	Policy, RouterPolicy *networkingv1.NetworkPolicy
	// Table is needed only while the cache imports from its own pods.
	Table *table.Table
	// Members has an entry for each of MemberServiceNames.
	Members []*corev1.Service
	// Keys is the Secret of KeysName, and Binding a routed cache's of BindingName.
	Keys, Binding *corev1.Secret
	// Namespace is needed only where the cluster assigns UIDs.
	Namespace *corev1.Namespace
}

// Desired is all that a cache should have.
type Desired struct {
	// Objects are in the order in which to apply them.
	Objects []Object
	// NetworkPolicies are those of the Objects.
	NetworkPolicies []Object
	// Keep names objects that are to stay as they are.
	Keep []Object
	// Incomplete is true where an object needs the cluster IPs of Services that do not exist yet. Build
	// again once they do.
	Incomplete bool
	// HoldsFor is how soon time alone changes an object, or zero for never.
	HoldsFor  time.Duration
	Addresses Addresses
	// MemoryNeed is set for pods of revision 1, which do not record theirs.
	MemoryNeed *resource.Quantity
}

// Addresses are how clients find the cache, once its objects are applied.
type Addresses struct {
	Discovery string
	Endpoints []string
	Binding   *cachev1alpha1.Binding
}

// InvalidError tells of a spec or a Secret that a person must fix. Its message names the field and the fix.
type InvalidError struct {
	// Reason is that of the Degraded condition.
	Reason string
	Err    error
}

func (e *InvalidError) Error() string { return e.Err.Error() }

// Build returns the objects of a spec, or an *InvalidError. A new object needs a builder and a line here.
func Build(owner *cachev1alpha1.Memcached, env Environment, live Live) (*Desired, error) {
	b, errs := resolve(owner, env, live)
	if len(errs) > 0 {
		return nil, &InvalidError{cachev1alpha1.ReasonInvalidSpec, errs.ToAggregate()}
	}
	var err error
	if b.secrets, err = referencesOf(b.spec).read(live.Secrets, live.Now); err == nil {
		b.oldAccess, err = b.readOldAccess()
	}
	if err == nil {
		err = readUsers(b.users, live, b.secrets.login)
	}
	if err != nil {
		return nil, &InvalidError{cachev1alpha1.ReasonInvalidSecret, err}
	}

	deployment := b.deployment()
	keys, holdsFor := b.keysSecret()
	if port, until := b.previousPort(); port != 0 {
		holdsFor = min(holdsFor, b.portsHoldUntil(until).Sub(live.Now))
	}
	firstMembers, laterMembers := b.memberServices()
	memberIPs, complete := b.memberIPs()
	desired := &Desired{Incomplete: !complete, HoldsFor: holdsFor, Addresses: b.addresses()}
	desired.NetworkPolicies = Present(b.networkPolicies(b.cachePortsInUse(), b.isUpdating())...)
	desired.Objects = slices.Concat(
		// What the pods need comes before them.
		Present(firstMembers...), Present(keys), Present(b.table()), desired.NetworkPolicies, Present(b.convertedService()),
		Present(deployment), Present(b.routerDeployment()), Present(b.nodeRouters()), Present(b.disruptionBudgets()...), Present(b.service()), Present(b.metricsService()),
		Present(laterMembers...), Present(b.membersService()), Present(b.membersSlice(memberIPs)), Present(b.membersEndpoints(memberIPs)),
		Present(b.binding()), Present(b.serviceMonitor()), Present(b.prometheusRule()), Present(b.peersService()),
	)
	if revisionOf(deployment.Annotations) == 1 {
		desired.MemoryNeed = b.memoryNeed
	}
	desired.Keep = slices.Concat(Present(b.keysInUse()), b.outgoingRouters(), b.oldAddresses())
	if !complete {
		desired.Keep = append(desired.Keep, b.memberRecords()...)
	}
	return desired, nil
}

// Present leaves out the objects that the spec does not ask for, which builders return as nil.
func Present[T any, P interface {
	*T
	Object
}](built ...P) (objects []Object) {
	for _, object := range built {
		if object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}
