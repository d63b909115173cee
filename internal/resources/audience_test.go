package resources_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/harness"
)

func holdsBack(spec string, seen resources.Live) bool {
	return resources.HoldsClientsBack(harness.Cache("shop", "cache", spec), seen)
}

var _ = Describe("While the pods lack what the spec requires", func() {
	const (
		none       = "networkPolicy: {enabled: false}"
		namespace  = "networkPolicy: {enabled: true}"
		web        = "networkPolicy: {allowFrom: [{podSelector: {matchLabels: {app: web}}}]}"
		shop       = "networkPolicy: {allowFrom: [{namespaceSelector: {matchLabels: {team: shop}}}]}"
		webAndShop = "networkPolicy: {allowFrom: [{podSelector: {matchLabels: {app: web}}}, {namespaceSelector: {matchLabels: {team: shop}}}]}"
		everyPod   = "networkPolicy: {allowFrom: [{namespaceSelector: {}}]}"
		block      = "networkPolicy: {allowFrom: [{ipBlock: {cidr: 10.0.0.0/8}}]}"
		routed     = "router: {perNode: true}, "
		exposed    = "router: {perNode: true, service: {type: NodePort}}, " + namespace
		login      = "auth: {secretName: login}"
	)

	DescribeTable("the policies take clients away, and admit nobody new", func(before, after string, isApplied bool) {
		seen, want := running("{" + before + "}")
		if isApplied {
			_, want = running("{" + after + "}")
		}
		desired := buildIn(environment, "cache", "{"+login+", "+after+"}", seen)
		Expect(desired.NetworkPolicies).To(Equal(want))
		Expect(holdsBack("{"+login+", "+after+"}", seen)).To(Equal(!isApplied))
		followed, _ := resources.FollowNetworkPolicy(harness.Cache("shop", "cache", "{auth: {secretName: missing}, "+after+"}"), environment, seen)
		Expect(followed).To(Equal(want))
	},
		Entry(nil, none, shop, true),
		Entry(nil, namespace, web, true),
		Entry(nil, webAndShop, shop, true),
		Entry(nil, everyPod, namespace, true),
		Entry(nil, block, block, true),
		Entry(nil, exposed, routed+shop, true),
		Entry(nil, namespace, none, false),
		Entry(nil, namespace, everyPod, false),
		Entry(nil, web, namespace, false),
		Entry(nil, routed+web, routed+webAndShop, false),
		Entry(nil, routed+namespace, exposed, false),
		Entry(nil, exposed, "router: {perNode: true, service: {type: NodePort}}, "+none, false),
	)

	DescribeTable("new clients wait for the last old pod", func(before, after string) {
		old, _ := running("{" + before + ", " + namespace + "}")
		seen, _ := running("{" + after + ", " + namespace + "}")
		isHeld := func(seen resources.Live) bool {
			return holdsBack("{"+after+", "+everyPod+"}", seen)
		}
		Expect(isHeld(old)).To(BeTrue())
		Expect(isHeld(seen)).To(BeFalse())
		seen.Pods, seen.RouterPods = old.Pods, old.RouterPods
		Expect(isHeld(seen)).To(BeTrue())
		for _, pods := range [][]corev1.Pod{seen.Pods, seen.RouterPods} {
			for i := range pods {
				pods[i].Status.Phase = corev1.PodSucceeded
			}
		}
		Expect(isHeld(seen)).To(BeFalse())
	},
		Entry(nil, "size: 1", login),
		Entry(nil, "size: 1", "tls: {secretName: server}"),
		Entry(nil, "tls: {secretName: server}", "tls: {secretName: server, clientCASecretName: clients}"),
		Entry(nil, "tls: {secretName: server, plaintextPort: 11000}", "tls: {secretName: server}"),
		Entry(nil, routed+"size: 1", routed+login),
	)

	DescribeTable("new clients wait until it is no longer optional", func(optional, required string) {
		seen, _ := running("{" + routed + optional + ", " + namespace + "}")
		Expect(holdsBack("{"+routed+optional+", "+everyPod+"}", seen)).To(BeFalse())
		Expect(holdsBack("{"+routed+required+", "+everyPod+"}", seen)).To(BeTrue())
	},
		Entry(nil, "auth: {secretName: login, optional: true}", login),
		Entry(nil, "tls: {secretName: server, optional: true}", "tls: {secretName: server}"),
	)
})
