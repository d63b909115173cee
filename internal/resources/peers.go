package resources

import (
	"cmp"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	netutils "k8s.io/utils/net"
)

// These compare valid lists of a NetworkPolicy's peers. They take the policy's namespace, which a peer with no
// namespaceSelector means. Kubernetes defines an ipBlock only for addresses outside the cluster, and no peer can say
// "these pods, at those addresses". So a block and a selector have nobody in common.

type (
	peer  = networkingv1.NetworkPolicyPeer
	peers = []peer
)

func ownNamespace() peers { return peers{{PodSelector: &metav1.LabelSelector{}}} }

// commonPeers admits whom both lists do. Given its own result as live, it returns that unchanged.
func commonPeers(namespace string, live, wanted peers) (common peers) {
	for _, old := range live {
		if coversPeer(namespace, wanted, old) {
			common = append(common, old)
			continue
		}
		for _, other := range wanted {
			if both, exists := commonPeer(namespace, other, old); exists && !coversPeer(namespace, common, both) {
				common = append(common, both)
			}
		}
	}
	return common
}

// coversPeer is true only where the list is sure to admit all whom the peer does.
func coversPeer(namespace string, list peers, narrow peer) bool {
	alone, exists := commonPeer(namespace, narrow, narrow)
	return !exists || slices.ContainsFunc(list, func(wide peer) bool {
		both, exists := commonPeer(namespace, narrow, wide)
		return exists && equality.Semantic.DeepEqual(both, alone)
	})
}

// commonPeer is the first peer, with whatever more the second asks.
func commonPeer(namespace string, first, second peer) (_ peer, exists bool) {
	if first.IPBlock != nil || second.IPBlock != nil {
		block := commonBlock(first.IPBlock, second.IPBlock)
		return peer{IPBlock: block}, block != nil
	}
	own, everything := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}, &metav1.LabelSelector{}
	both := peer{
		NamespaceSelector: commonSelector(cmp.Or(first.NamespaceSelector, own), cmp.Or(second.NamespaceSelector, own)),
		PodSelector:       commonSelector(cmp.Or(first.PodSelector, everything), cmp.Or(second.PodSelector, everything)),
	}
	return both, both.NamespaceSelector != nil && both.PodSelector != nil
}

// commonSelector is nil where no labels can match both. Such peers would otherwise multiply with each change.
func commonSelector(first, second *metav1.LabelSelector) *metav1.LabelSelector {
	if !canMatchAll(slices.Concat(requirementsOf(first), requirementsOf(second))) {
		return nil
	}
	both := &metav1.LabelSelector{MatchLabels: merged(first.MatchLabels, second.MatchLabels)}
	for _, expression := range slices.Concat(first.MatchExpressions, second.MatchExpressions) {
		if !slices.ContainsFunc(both.MatchExpressions, func(other metav1.LabelSelectorRequirement) bool {
			return equality.Semantic.DeepEqual(other, expression)
		}) {
			both.MatchExpressions = append(both.MatchExpressions, expression)
		}
	}
	return both
}

func requirementsOf(selector *metav1.LabelSelector) labels.Requirements {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil
	}
	requirements, _ := parsed.Requirements()
	return requirements
}

// canMatchAll tries each label as absent, with every value that is named, and with one that no selector can name.
func canMatchAll(requirements labels.Requirements) bool {
	byLabel := map[string]labels.Requirements{}
	for _, requirement := range requirements {
		byLabel[requirement.Key()] = append(byLabel[requirement.Key()], requirement)
	}
	for label, its := range byLabel {
		candidates := []labels.Set{{}, {label: "?"}}
		for _, requirement := range its {
			for _, value := range requirement.ValuesUnsorted() {
				candidates = append(candidates, labels.Set{label: value})
			}
		}
		selector := labels.NewSelector().Add(its...)
		if !slices.ContainsFunc(candidates, func(candidate labels.Set) bool { return selector.Matches(candidate) }) {
			return false
		}
	}
	return true
}

// commonBlock is nil where there is none. Two ranges overlap only if one lies within the other.
func commonBlock(first, second *networkingv1.IPBlock) *networkingv1.IPBlock {
	var both networkingv1.IPBlock
	switch {
	case first == nil || second == nil:
		return nil
	case isWithin(first.CIDR, second.CIDR):
		both.CIDR = first.CIDR
	case isWithin(second.CIDR, first.CIDR):
		both.CIDR = second.CIDR
	default:
		return nil
	}
	for _, except := range slices.Concat(first.Except, second.Except) {
		if isWithin(both.CIDR, except) {
			return nil
		}
		if isWithin(except, both.CIDR) && !slices.ContainsFunc(both.Except, func(other string) bool { return isWithin(except, other) }) {
			both.Except = append(both.Except, except)
		}
	}
	return &both
}

func isWithin(inner, outer string) bool {
	ranges, err := netutils.ParseCIDRs([]string{inner, outer})
	if err != nil {
		return false
	}
	prefixBits := func(block *net.IPNet) int {
		bits, _ := block.Mask.Size()
		return bits
	}
	return ranges[1].Contains(ranges[0].IP) && prefixBits(ranges[0]) >= prefixBits(ranges[1])
}
