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

// networkPolicy admits those whom the spec lists, and nobody else. It is nil where the spec asks for none.
func (b *builder) networkPolicy() *networkingv1.NetworkPolicy {
	allowed := b.spec.NetworkPolicy.DeepCopy()
	if allowed == nil {
		return nil
	}
	policy := &networkingv1.NetworkPolicy{
		ObjectMeta: b.objectMeta(b.owner.Name, cachev1alpha1.Metadata{}),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *b.labelSelector(),
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
		},
	}
	// Ports go by number: OpenShift's network reads a name as every port.
	admit := func(peers []networkingv1.NetworkPolicyPeer, ports ...int32) {
		// A rule with no peer would admit everyone.
		if len(peers) == 0 {
			return
		}
		rule := networkingv1.NetworkPolicyIngressRule{From: peers}
		for _, port := range ports {
			rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))})
		}
		policy.Spec.Ingress = append(policy.Spec.Ingress, rule)
	}
	admit(allowed.AllowFrom, b.cachePortsInUse()...)
	if b.spec.Metrics.Enabled {
		admit(allowed.AllowMetricsFrom, metricsPort)
	}
	if b.spec.Handover.Enabled {
		admit(append([]networkingv1.NetworkPolicyPeer{{PodSelector: b.labelSelector()}}, b.operatorPeers()...), contract.ControlPort)
	}
	return policy
}

// cachePortsInUse has those of the old pods too, which stay reachable while a port changes.
func (b *builder) cachePortsInUse() []int32 {
	numbers, names := sets.New[int32](), []string{}
	for _, port := range b.cachePorts() {
		numbers, names = numbers.Insert(port.Port), append(names, port.Name)
	}
	for _, pod := range b.live.Pods {
		for _, container := range pod.Spec.Containers {
			for _, port := range container.Ports {
				if container.Name == cachev1alpha1.ContainerName && slices.Contains(names, port.Name) {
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
