package resources

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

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
	// Ports go by name, so that old and new pods both stay reachable while a port changes.
	admit := func(peers []networkingv1.NetworkPolicyPeer, portNames ...string) {
		// A rule with no peer would admit everyone.
		if len(peers) == 0 {
			return
		}
		rule := networkingv1.NetworkPolicyIngressRule{From: peers}
		for _, name := range portNames {
			rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromString(name))})
		}
		policy.Spec.Ingress = append(policy.Spec.Ingress, rule)
	}
	var cachePorts []string
	for _, port := range b.cachePorts() {
		cachePorts = append(cachePorts, port.Name)
	}
	admit(allowed.AllowFrom, cachePorts...)
	if b.spec.Metrics.Enabled {
		admit(allowed.AllowMetricsFrom, metricsPortName)
	}
	if b.spec.Handover.Enabled {
		admit([]networkingv1.NetworkPolicyPeer{{PodSelector: b.labelSelector()}}, handoverPortName)
	}
	return policy
}
