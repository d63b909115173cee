package resources

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
)

// operatorLabels are on the operator's own pods.
var operatorLabels = map[string]string{"app.kubernetes.io/name": "memcached-operator", "control-plane": "controller-manager"}

// networkPolicies admit those whom the spec lists, and nobody else. There is one for each tier, or none
// where the spec asks for none.
func (b *builder) networkPolicies() []*networkingv1.NetworkPolicy {
	allowed := b.spec.NetworkPolicy.DeepCopy()
	if allowed == nil {
		return nil
	}
	var metrics []networkingv1.NetworkPolicyIngressRule
	if b.spec.Metrics.Enabled {
		metrics = admit(allowed.AllowMetricsFrom, metricsPort)
	}
	policy := func(name string, selector *metav1.LabelSelector, clients, controllers []networkingv1.NetworkPolicyPeer) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{
			ObjectMeta: b.objectMeta(name, cachev1alpha1.Metadata{}),
			Spec: networkingv1.NetworkPolicySpec{
				PodSelector: *selector,
				PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
				Ingress:     slices.Concat(admit(clients, b.cachePortsInUse()...), metrics, admit(controllers, contract.ControlPort)),
			},
		}
	}
	servers := ServerSelector(b.owner)
	switch routers := b.componentSelector(cachev1alpha1.RouterComponent); {
	case b.isRouted():
		fromRouters := []networkingv1.NetworkPolicyPeer{{PodSelector: routers}}
		fromBoth := append(slices.Clip(fromRouters), networkingv1.NetworkPolicyPeer{PodSelector: servers})
		readers := fromRouters
		if b.isUpdating() {
			// New members speak for the old ones.
			readers = fromBoth
		}
		if b.conversion != nil {
			// The old pods have their clients still, and may lack the component's label. The members ask for a login of their own.
			readers, servers = slices.Concat(fromBoth, allowed.AllowFrom), b.labelSelector()
			servers.MatchExpressions = []metav1.LabelSelectorRequirement{
				{Key: cachev1alpha1.ComponentLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{cachev1alpha1.RouterComponent}},
			}
		}
		return []*networkingv1.NetworkPolicy{
			policy(b.owner.Name, servers, readers, slices.Concat(fromBoth, b.operatorPeers())),
			policy(RouterName(b.owner), routers, allowed.AllowFrom, b.operatorPeers()),
		}
	case b.spec.Handover.Enabled:
		return []*networkingv1.NetworkPolicy{
			policy(b.owner.Name, servers, allowed.AllowFrom, append([]networkingv1.NetworkPolicyPeer{{PodSelector: servers}}, b.operatorPeers()...)),
		}
	}
	return []*networkingv1.NetworkPolicy{policy(b.owner.Name, servers, allowed.AllowFrom, nil)}
}

// admit returns no rule for no peer, since that rule would admit everyone. Ports go by number:
// OpenShift's network reads a name as every port.
func admit(peers []networkingv1.NetworkPolicyPeer, ports ...int32) []networkingv1.NetworkPolicyIngressRule {
	if len(peers) == 0 {
		return nil
	}
	rule := networkingv1.NetworkPolicyIngressRule{From: peers}
	for _, port := range ports {
		rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))})
	}
	return []networkingv1.NetworkPolicyIngressRule{rule}
}

// cachePortsInUse has those of the old pods too, which stay reachable while a port changes.
func (b *builder) cachePortsInUse() []int32 {
	numbers, names := sets.New[int32](), []string{}
	for _, port := range b.cachePorts() {
		numbers, names = numbers.Insert(port.Port), append(names, port.Name)
	}
	for _, pod := range slices.Concat(b.live.Pods, b.live.RouterPods) {
		for _, container := range pod.Spec.Containers {
			for _, port := range container.Ports {
				if IsMainContainer(container.Name) && slices.Contains(names, port.Name) {
					numbers.Insert(port.ContainerPort)
				}
			}
		}
	}
	return sets.List(numbers)
}

func (b *builder) operatorPeers() []networkingv1.NetworkPolicyPeer {
	if b.env.OperatorNamespace == "" {
		return nil
	}
	return []networkingv1.NetworkPolicyPeer{{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: b.env.OperatorNamespace}},
		PodSelector:       &metav1.LabelSelector{MatchLabels: operatorLabels},
	}}
}
