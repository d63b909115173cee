package resources

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
)

type rules = []networkingv1.NetworkPolicyIngressRule

// operatorLabels are on the operator's own pods.
var operatorLabels = map[string]string{"app.kubernetes.io/name": "memcached-operator", "control-plane": "controller-manager"}

// FollowNetworkPolicy returns the policies of a cache whose spec cannot be built. They admit the spec's clients, and
// what the running pods need, which may be of an earlier spec. It reports false where the operator has made no
// pods, or spec.networkPolicy is itself at fault.
func FollowNetworkPolicy(owner *cachev1alpha1.Memcached, env Environment, live Live) (_ []Object, ok bool) {
	ports := sets.List(live.podPorts(PortName, plaintextPortName))
	if recordsOf(live.Deployment) == nil || len(ports) == 0 {
		return nil, false
	}
	running := owner.DeepCopy()
	running.Spec.Handover.Enabled = live.Deployment.Annotations[cachev1alpha1.HandoverAnnotation] != ""
	running.Spec.Metrics.Enabled = len(live.podPorts(metricsPortName)) > 0
	if !HasRoutedMembers(owner, live.Deployment) {
		running.Spec.Router = nil
	}
	b := &builder{owner: running, spec: &running.Spec, env: env, live: live, conversion: conversionOf(running, live)}
	if len(b.validateNetworkPolicy()) > 0 {
		return nil, false
	}
	return Present(b.networkPolicies(ports, !MakesFrozenPods(live.Deployment) && live.hasFrozenMembers())...), true
}

// networkPolicies has one for each tier, or none where the cache is open.
func (b *builder) networkPolicies(ports []int32, isUpdating bool) []*networkingv1.NetworkPolicy {
	admitted, _ := audienceOf(b.owner, b.live)
	if admitted.hasNoPolicy {
		return nil
	}
	allowed := cmp.Or(policyOf(b.owner), &cachev1alpha1.NetworkPolicy{Enabled: new(true)})
	policy := func(name string, selector *metav1.LabelSelector, ingress ...rules) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{
			ObjectMeta: b.objectMeta(name, cachev1alpha1.Metadata{}),
			Spec: networkingv1.NetworkPolicySpec{
				PodSelector: *selector,
				PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
				Ingress:     slices.Concat(slices.Concat(ingress...), b.admitScrapes(allowed), admitAmbientProbes()),
			},
		}
	}
	servers := ServerSelector(b.owner)
	clients := admit(admitted.listed, ports...)
	if admitted.isNamespace {
		// On every port, since the pods' sidecars have theirs.
		clients = rules{{From: ownNamespace()}}
	}
	switch {
	case b.spec.Handover.Enabled:
		return []*networkingv1.NetworkPolicy{
			policy(b.owner.Name, servers, clients, admit(peers{{PodSelector: servers}}, contract.ControlPort), b.admitOperator()),
		}
	case !b.isRouted():
		return []*networkingv1.NetworkPolicy{policy(b.owner.Name, servers, clients)}
	}

	routers := b.componentSelector(cachev1alpha1.RouterComponent)
	bothTiers := peers{{PodSelector: routers}, {PodSelector: servers}}
	readers := bothTiers[:1]
	if isUpdating || b.conversion != nil {
		// New members speak for the old ones.
		readers = bothTiers
	}
	if b.conversion != nil {
		// The old pods may lack the component's label.
		servers = b.labelSelector()
		servers.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: cachev1alpha1.ComponentLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{cachev1alpha1.RouterComponent}},
		}
	}
	var pastRouters, outsiders rules
	if b.conversion != nil || admitted.isNamespace {
		// Old pods have their clients still. A member asks for a login that only the cache's pods know.
		pastRouters = clients
	}
	if admitted.isExposed {
		// Their addresses are not known, and any pod can reach a node's port anyway.
		outsiders = admitEveryone(ports...)
	}
	return []*networkingv1.NetworkPolicy{
		// The clients' rule stays first when a cache gains a router. kube-router refuses them for a moment if it moves down.
		policy(b.owner.Name, servers, pastRouters, admit(readers, ports...), admit(bothTiers, contract.ControlPort), b.admitOperator()),
		policy(RouterName(b.owner), routers, clients, outsiders, b.admitOperator()),
	}
}

// admit returns no rule for no peer, since that rule would admit everyone.
func admit(from peers, ports ...int32) rules {
	if len(from) == 0 {
		return nil
	}
	admitted := admitEveryone(slices.Concat(ports, meshTunnelPorts)...)
	admitted[0].From = from
	return admitted
}

// admitEveryone gives ports by number: OpenShift's network reads a name as every port. It opens no mesh's
// tunnel, which leads to every port.
func admitEveryone(ports ...int32) rules {
	admitted := rules{{}}
	for _, port := range ports {
		admitted[0].Ports = append(admitted[0].Ports, networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))})
	}
	return admitted
}

// admitScrapes opens no tunnel either, since whoever may scrape must not get at the items.
func (b *builder) admitScrapes(allowed *cachev1alpha1.NetworkPolicy) rules {
	isDefault := keepsDefaults(allowed) && allowed.AllowMetricsFrom == nil
	if !b.spec.Metrics.Enabled || !isDefault && len(allowed.AllowMetricsFrom) == 0 {
		return nil
	}
	admitted := admitEveryone(metricsPort)
	admitted[0].From = allowed.AllowMetricsFrom
	return admitted
}

// admitOperator cannot name one that runs outside the cluster. The port asks for the cache's keys.
func (b *builder) admitOperator() rules {
	if b.env.OperatorNamespace == "" {
		return admitEveryone(contract.ControlPort)
	}
	return admit(peers{{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: b.env.OperatorNamespace}},
		PodSelector:       &metav1.LabelSelector{MatchLabels: operatorLabels},
	}}, contract.ControlPort)
}

// cachePortsInUse has those of the old pods too, which stay reachable while a port changes.
func (b *builder) cachePortsInUse() []int32 {
	numbers := sets.New[int32]()
	for _, port := range b.cachePorts() {
		numbers = numbers.Insert(port.Port).Union(b.live.podPorts(port.Name))
	}
	return sets.List(numbers)
}

// podPorts are the numbers that the members and routers have for ports of those names.
func (l Live) podPorts(names ...string) sets.Set[int32] {
	numbers := sets.New[int32]()
	for _, pod := range slices.Concat(l.Pods, l.RouterPods) {
		for _, container := range pod.Spec.Containers {
			for _, port := range container.Ports {
				if IsMainContainer(container.Name) && slices.Contains(names, port.Name) {
					numbers.Insert(port.ContainerPort)
				}
			}
		}
	}
	return numbers
}
