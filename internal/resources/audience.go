package resources

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
)

// A spec may admit more clients only because it also adds a login or TLS. A policy changes at once and the pods
// later, or never if a Secret is missing. So until every pod asks for those, the policies admit nobody new.

// audience is the clients that a cache's policies admit.
type audience struct {
	// hasNoPolicy and isExposed both admit everyone, the second only to the routers.
	hasNoPolicy, isExposed bool
	// isNamespace admits the cache's own, in place of those listed.
	isNamespace bool
	listed      peers
}

// HoldsClientsBack is true where the policies wait for the pods' login or TLS before they admit whom the spec does.
func HoldsClientsBack(owner *cachev1alpha1.Memcached, live Live) bool {
	_, isHeld := audienceOf(owner, live)
	return isHeld
}

// audienceOf is the spec's. While that must be held, it is those of the spec's clients who are admitted already.
func audienceOf(owner *cachev1alpha1.Memcached, live Live) (_ audience, isHeld bool) {
	wanted := audience{hasNoPolicy: true}
	if policy := policyOf(owner); policy != nil {
		isDefault := admitsDefaultClients(policy)
		wanted = audience{isNamespace: isDefault, isExposed: isDefault && isExposed(&owner.Spec), listed: policy.AllowFrom}
	}
	if !awaitsProtection(&owner.Spec, live) {
		return wanted, false
	}
	switch admitted, namespace := liveAudience(owner, live), owner.Namespace; {
	case admitted.covers(namespace, wanted):
		return wanted, false
	case wanted.covers(namespace, admitted):
		return admitted, true
	default:
		return audience{listed: commonPeers(namespace, admitted.peers(), wanted.peers())}, true
	}
}

// IsOpen is true where the live policies admit every pod of the cluster.
func IsOpen(owner *cachev1alpha1.Memcached, live Live) bool {
	admitted := liveAudience(owner, live)
	return admitted.hasNoPolicy || admitted.isExposed
}

// liveAudience reads the policy of the pods that clients connect to.
func liveAudience(owner *cachev1alpha1.Memcached, live Live) (admitted audience) {
	policy := live.RouterPolicy
	if policy == nil && !HasRoutedMembers(owner, live.Deployment) {
		policy = live.Policy
	}
	if policy == nil {
		return audience{hasNoPolicy: true}
	}
	ports := live.podPorts(PortName, plaintextPortName).Insert(cachePort(&owner.Spec))
	for _, rule := range policy.Spec.Ingress {
		switch {
		case len(rule.Ports) == 0:
			admitted.isNamespace = admitted.isNamespace || equality.Semantic.DeepEqual(rule.From, ownNamespace())
		case !slices.ContainsFunc(rule.Ports, func(port networkingv1.NetworkPolicyPort) bool { return port.Port != nil && ports.Has(port.Port.IntVal) }):
		case len(rule.From) == 0:
			admitted.isExposed = true
		case admitted.listed == nil:
			// A later rule is for the routers that the cache is gaining.
			admitted.listed = rule.From
		}
	}
	return admitted
}

func (a audience) peers() peers {
	if a.isNamespace {
		return ownNamespace()
	}
	return a.listed
}

// covers is true only where the other is sure to have nobody more.
func (a audience) covers(namespace string, other audience) bool {
	switch {
	case a.hasNoPolicy || other.hasNoPolicy:
		return a.hasNoPolicy
	case a.isExposed || other.isExposed:
		return a.isExposed
	}
	return !slices.ContainsFunc(other.peers(), func(client peer) bool { return !coversPeer(namespace, a.peers(), client) })
}

// awaitsProtection is true where the spec requires a login or TLS that some pod does not.
func awaitsProtection(spec *cachev1alpha1.MemcachedSpec, live Live) bool {
	auth, tls := spec.Auth, spec.TLS
	needsLogin, needsTLS := auth != nil && !auth.Optional, tls != nil && !tls.Optional && tls.PlaintextPort == 0
	if !needsLogin && !needsTLS {
		return false
	}
	running := RunningSettings(live.Deployment)
	isWeaker := func(pod *corev1.Pod) bool {
		asks := AccessTo(pod)
		return needsLogin && (asks.Login == "" || running.OptionalLogin) ||
			needsTLS && (asks.Certificate == "" || running.OptionalTLS || asks.PlaintextPort != 0 || tls.ClientCASecretName != "" && asks.ClientCA == "")
	}
	if workload := cmp.Or(live.RouterWorkload(), live.Deployment); workload != nil && isWeaker(&corev1.Pod{Spec: workload.Spec.Template.Spec}) {
		return true
	}
	unrouted := slices.DeleteFunc(slices.Clone(live.Pods), func(pod corev1.Pod) bool { return !IsUnrouted(&pod) })
	return slices.ContainsFunc(slices.Concat(unrouted, live.RouterPods), func(pod corev1.Pod) bool {
		// One on a lost node may never end.
		_, isLost := podstate.NodeSilentSince(&pod)
		return !isLost && !podstate.HasEnded(&pod) && isWeaker(&pod)
	})
}
