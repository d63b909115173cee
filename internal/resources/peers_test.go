package resources_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/property"
)

// caller is a pod, or an address outside the cluster.
type caller struct {
	namespace, pod labels.Set
	address        netip.Addr
}

func everyCaller() (callers []caller) {
	for _, address := range []string{"10.0.0.1", "10.1.0.1", "10.1.1.1", "10.1.2.1", "10.2.0.1", "192.0.2.1", "2001:db8::1", "2001:db9::1"} {
		callers = append(callers, caller{address: netip.MustParseAddr(address)})
	}
	for _, name := range []string{"shop", "blog"} {
		for _, team := range []string{"red", "blue"} {
			for _, pod := range []labels.Set{{}, {"app": "web"}, {"app": "batch"}, {"tier": "front"}, {"app": "web", "tier": "front"}, {"app": "batch", "tier": "front"}} {
				callers = append(callers, caller{namespace: labels.Set{corev1.LabelMetadataName: name, "team": team}, pod: pod})
			}
		}
	}
	return callers
}

// isAmong judges as the network would, for a policy in the namespace shop.
func (c caller) isAmong(peers []networkingv1.NetworkPolicyPeer) bool {
	matches := func(selector *metav1.LabelSelector, set labels.Set) bool {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		Expect(err).NotTo(HaveOccurred())
		return parsed.Matches(set)
	}
	holds := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(c.address) }
	return slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
		switch {
		case peer.IPBlock != nil:
			return holds(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, holds)
		case c.address.IsValid(), peer.PodSelector != nil && !matches(peer.PodSelector, c.pod):
			return false
		case peer.NamespaceSelector == nil:
			return c.namespace[corev1.LabelMetadataName] == "shop"
		}
		return matches(peer.NamespaceSelector, c.namespace)
	})
}

func randomPeers(random *rand.Rand) (peers []networkingv1.NetworkPolicyPeer, asSpec string) {
	for range 1 + random.IntN(3) {
		pods := "podSelector: " + property.Pick(random, "{}", "{matchLabels: {app: web}}", "{matchLabels: {app: batch}}", "{matchLabels: {tier: front}}",
			"{matchExpressions: [{key: app, operator: In, values: [web, batch]}]}", "{matchExpressions: [{key: tier, operator: DoesNotExist}]}",
			"{matchExpressions: [{key: app, operator: Exists}]}", "{matchExpressions: [{key: app, operator: NotIn, values: [web]}]}")
		namespaces := "namespaceSelector: " + property.Pick(random, "{}", "{matchLabels: {team: red}}", "{matchLabels: {kubernetes.io/metadata.name: shop}}",
			"{matchLabels: {kubernetes.io/metadata.name: blog}}", "{matchExpressions: [{key: team, operator: NotIn, values: [red]}]}")
		block := "ipBlock: " + property.Pick(random, "{cidr: 0.0.0.0/0}", "{cidr: 10.0.0.0/8}", "{cidr: 10.0.0.0/8, except: [10.1.0.0/16]}", "{cidr: 10.1.0.0/16}",
			"{cidr: 10.1.0.0/16, except: [10.1.1.0/24]}", "{cidr: 0.0.0.0/0, except: [10.1.2.0/24, 10.2.0.0/16]}", `{cidr: "::/0"}`, `{cidr: "2001:db8::/32"}`)
		var peer networkingv1.NetworkPolicyPeer
		Expect(yaml.UnmarshalStrict([]byte(property.Pick(random, pods, namespaces, pods+"\n"+namespaces, block, block)), &peer)).To(Succeed())
		peers = append(peers, peer)
	}
	return peers, listing(peers)
}

func listing(peers []networkingv1.NetworkPolicyPeer) string {
	list, err := json.Marshal(peers)
	Expect(err).NotTo(HaveOccurred())
	return fmt.Sprintf("networkPolicy: {allowFrom: %s}", list)
}

var _ = Describe("A list of clients that changes while the pods lack the login", func() {
	It("admits exactly whom both lists do, in a valid policy that then stays as it is", func() {
		property.Check(300, func(random *rand.Rand) {
			before, oldSpec := randomPeers(random)
			after, newSpec := randomPeers(random)
			seen, _ := running("{" + oldSpec + "}")
			spec := "{auth: {secretName: login}, " + newSpec + "}"
			desired := buildIn(environment, "cache", spec, seen)
			followed, _ := resources.FollowNetworkPolicy(harness.Cache("shop", "cache", spec), environment, seen)
			Expect(followed).To(Equal(desired.NetworkPolicies))

			seen.Policy = firstOf[*networkingv1.NetworkPolicy](desired)
			var admitted []networkingv1.NetworkPolicyPeer
			for _, rule := range seen.Policy.Spec.Ingress {
				if len(rule.Ports) > 0 && rule.Ports[0].Port.IntVal == 11211 {
					Expect(rule.From).NotTo(BeEmpty(), "that would admit everyone")
					admitted = rule.From
				}
			}
			for _, c := range everyCaller() {
				Expect(c.isAmong(admitted)).To(Equal(c.isAmong(before) && c.isAmong(after)), "%v, from %s to %s", c, oldSpec, newSpec)
				if c.isAmong(after) && !c.isAmong(before) {
					Expect(holdsBack(spec, seen)).To(BeTrue())
				}
			}
			for i, peer := range admitted {
				if peer.IPBlock == nil {
					Expect(everyCaller()).To(ContainElement(Satisfy(func(c caller) bool { return c.isAmong(admitted[i : i+1]) })), "%s is nobody", &peer)
				}
			}
			// A spec's list is checked by the API server's rules.
			build("{" + listing(admitted) + "}")

			again := firstOf[*networkingv1.NetworkPolicy](buildIn(environment, "cache", spec, seen))
			Expect(again).To(Equal(seen.Policy), "from %s to %s", oldSpec, newSpec)
		})
	})
})
