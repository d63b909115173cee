package controller_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = DescribeTable("A member's node is watched", func(ctx context.Context, rolesOnly bool, zone string) {
	namespace := NewNamespace()
	node := &corev1.Node{ObjectMeta: Named("", namespace)}
	Create(node)
	DeferCleanup(Delete, node)
	how := launch{namespaces: namespace}
	if rolesOnly {
		roles := OfType[*rbacv1.ClusterRole](render("default"))
		grant("roles-only", namespace, roles[slices.IndexFunc(roles, func(role *rbacv1.ClusterRole) bool { return strings.HasSuffix(role.Name, "manager-role") })].Rules)
		how.config = configFor("roles-only")
	}
	running := how.start()
	cache := applied(namespace, "stableAddresses: true")
	pod := startPod(cache, "first")
	Eventually(Live(cache)).Should(HaveField("Status.Members", ConsistOf(HaveField("Pod", pod.Name))))

	// Later API servers copy the label to the pod, so it is set when that can no longer happen.
	running.stop()
	Expect(API.SubResource("binding").Create(ctx, pod, &corev1.Binding{ObjectMeta: Named(namespace, pod.Name), Target: corev1.ObjectReference{Name: node.Name}})).To(Succeed())
	Edit(node, func(node *corev1.Node) { node.Labels = map[string]string{corev1.LabelTopologyZone: "north"} })
	running = how.start()
	located := HaveField("Status.Members", ConsistOf(And(HaveField("Node", node.Name), HaveField("Zone", zone))))
	Eventually(Live(cache)).Should(And(located, HaveCondition(cachev1alpha1.ConditionDegraded, "False")))
	running.expectRest()
},
	Entry("for its zone", false, "north"),
	Entry("and an operator with Roles only does without the zone", true, ""),
)
