package resources_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/harness"
)

func describePeer(peer networkingv1.NetworkPolicyPeer) string {
	switch {
	case peer.IPBlock != nil:
		return "probes"
	case peer.NamespaceSelector != nil:
		return "operator"
	case len(peer.PodSelector.MatchLabels) == 0:
		return "namespace"
	}
	return cmp.Or(peer.PodSelector.MatchLabels[cachev1alpha1.ComponentLabel], peer.PodSelector.MatchLabels["app"], "server")
}

// admittedBy words the rules of a new cache's policies, as "policy: peers > ports".
func admittedBy(spec string) (admitted []string) {
	GinkgoHelper()
	cache, inCluster := harness.Cache("shop", "cache", spec), environment
	cache.Annotations, inCluster.OperatorNamespace = map[string]string{cachev1alpha1.DefaultAccessAnnotation: cachev1alpha1.NamespaceAccess}, "operators"
	desired, err := resources.Build(cache, inCluster, live())
	Expect(err).NotTo(HaveOccurred())
	for _, object := range desired.Objects {
		policy, isPolicy := object.(*networkingv1.NetworkPolicy)
		if !isPolicy {
			continue
		}
		for _, rule := range policy.Spec.Ingress {
			var peers, ports []string
			for _, peer := range rule.From {
				peers = append(peers, describePeer(peer))
			}
			for _, port := range rule.Ports {
				ports = append(ports, port.Port.String())
			}
			admitted = append(admitted, fmt.Sprintf("%s: %s > %s", policy.Name, cmp.Or(strings.Join(slices.Compact(peers), " "), "all"), cmp.Or(strings.Join(ports, " "), "all")))
		}
	}
	return admitted
}

var _ = DescribeTable("A new cache admits", func(spec string, admitted ...string) {
	const probes = "cache: probes > all"
	Expect(admittedBy(spec)).To(ConsistOf(append(admitted, probes)))
},
	Entry("its namespace", "{}", "cache: namespace > all"),
	Entry("scrapes, but through no mesh's tunnel", "metrics: {enabled: true}", "cache: namespace > all", "cache: all > 9150"),
	Entry("nobody for a policy with no list", "{networkPolicy: {}, metrics: {enabled: true}}"),
	Entry("nobody for empty lists", "{networkPolicy: {enabled: true, allowFrom: [], allowMetricsFrom: []}, metrics: {enabled: true}}"),
	Entry("only those who are listed", "{networkPolicy: {allowFrom: [{podSelector: {matchLabels: {app: web}}}]}, metrics: {enabled: true}}",
		"cache: web > 11211 4143 15008"),
	Entry("the default in place of a list, once enabled", "{networkPolicy: {enabled: true, allowMetricsFrom: [{podSelector: {matchLabels: {app: scraper}}}]}, metrics: {enabled: true}}",
		"cache: namespace > all", "cache: scraper > 9150"),
	Entry("what a handover needs", "{stableAddresses: true, handover: {enabled: true}, networkPolicy: {}}",
		"cache: server > 9151 4143 15008", "cache: operator > 9151 4143 15008"),
	Entry("what routers need, and no outsider that a list leaves out", "{router: {service: {type: LoadBalancer}}, networkPolicy: {}}",
		"cache: router > 11211 4143 15008", "cache: router server > 9151 4143 15008", "cache: operator > 9151 4143 15008",
		"cache-router: operator > 9151 4143 15008", "cache-router: probes > all"),
	Entry("outsiders to its routers alone", "router: {service: {type: LoadBalancer}}",
		"cache: namespace > all", "cache: router > 11211 4143 15008", "cache: router server > 9151 4143 15008", "cache: operator > 9151 4143 15008",
		"cache-router: namespace > all", "cache-router: all > 11211", "cache-router: operator > 9151 4143 15008", "cache-router: probes > all"),
)

var _ = It("A cache whose policy is not enabled has none", func() {
	Expect(admittedBy("networkPolicy: {enabled: false, allowFrom: [{podSelector: {}}]}")).To(BeEmpty())
})

var _ = It("A NetworkPolicy admits an old pod's port until that pod is gone", func() {
	seen := live()
	seen.Pods = []corev1.Pod{{Spec: podOf("containerPort: 11000")}}
	Expect(firstOf[*networkingv1.NetworkPolicy](buildIn(environment, "cache", "networkPolicy: {allowFrom: [{podSelector: {}}]}", seen)).Spec.Ingress).To(
		ContainElement(HaveField("Ports", ContainElements(HaveField("Port.IntVal", int32(11000)), HaveField("Port.IntVal", int32(11211))))))
})

// running is what a spec makes, as the informers keep it, and its policies.
func running(spec string) (resources.Live, []resources.Object) {
	seen, desired := live(), build(spec)
	podsOf := func(template corev1.PodTemplateSpec) []corev1.Pod {
		return []corev1.Pod{{ObjectMeta: template.ObjectMeta, Spec: template.Spec}}
	}
	seen.Deployment = firstOf[*appsv1.Deployment](desired)
	seen.Pods = podsOf(seen.Deployment.Spec.Template)
	resources.TrimTemplate(seen.Deployment)
	for _, object := range desired.Objects {
		switch object := object.(type) {
		case *appsv1.DaemonSet:
			seen.NodeRouters, seen.RouterPods = object, podsOf(object.Spec.Template)
		case *networkingv1.NetworkPolicy:
			if object.Name == "cache" {
				seen.Policy = object
			} else {
				seen.RouterPolicy = object
			}
		}
	}
	return seen, desired.NetworkPolicies
}

var _ = Describe("The policies of a spec that cannot be built", func() {
	const closed = "networkPolicy: {enabled: true, allowFrom: [{podSelector: {matchLabels: {app: web}}}]}"

	DescribeTable("admit its clients to the pods that run", func(spec, heldBack string) {
		seen, policies := running("{" + closed + ", " + spec + "}")
		Expect(policies).NotTo(BeEmpty())
		followed, ok := resources.FollowNetworkPolicy(harness.Cache("shop", "cache", "{"+closed+", "+heldBack+"}"), environment, seen)
		Expect(ok).To(BeTrue())
		Expect(followed).To(Equal(policies))
	},
		Entry("on their port", "containerPort: 11000", "containerPort: 12000"),
		Entry("with no router yet", "size: 1", "router: {}"),
		Entry("with no metrics yet", "size: 1", "metrics: {enabled: true}"),
		Entry("with a handover still", "stableAddresses: true, handover: {enabled: true}, metrics: {enabled: true}", "size: 1"),
		Entry("with their plaintext port still", "tls: {secretName: server, plaintextPort: 11000}", "size: 1"),
		Entry("behind routers", "router: {perNode: true}, metrics: {enabled: true}, tls: {secretName: server, plaintextPort: 11000}", "router: {}, containerPort: 12000"),
	)

	It("stay as they are where the policy is at fault, or no pods are known", func() {
		seen, _ := running("{}")
		_, ok := resources.FollowNetworkPolicy(harness.Cache("shop", "cache", "networkPolicy: {allowFrom: [{}]}"), environment, seen)
		Expect(ok).To(BeFalse())
		_, ok = resources.FollowNetworkPolicy(harness.Cache("shop", "cache", closed), environment, live())
		Expect(ok).To(BeFalse())
	})
})

var _ = DescribeTable("A policy's peer is refused with the field and the fix", expectRefused,
	Entry(nil, "networkPolicy: {allowFrom: [{}]}", "spec.networkPolicy.allowFrom[0]", "podSelector: {}"),
	Entry(nil, "networkPolicy: {allowFrom: [{podSelector: {}, ipBlock: {cidr: 10.0.0.0/8}}]}", "allowFrom[0]", "either selectors or an ipBlock"),
	Entry(nil, "networkPolicy: {allowFrom: [{ipBlock: {cidr: 10.0.0.1}}]}", "allowFrom[0].ipBlock.cidr", "/32"),
	Entry(nil, "networkPolicy: {allowFrom: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16, 11.0.0.0/16]}}]}", "except[1]", "within 10.0.0.0/8"),
	Entry(nil, "networkPolicy: {allowMetricsFrom: [{podSelector: {matchExpressions: [{key: a, operator: in, values: [b]}]}}]}",
		"allowMetricsFrom[0].podSelector.matchExpressions[0].operator"),
)
