//go:build e2e && linux

package e2e_test

import (
	"context"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/test/support/harness"
)

// nodeGracePeriod is how long a silent node stays Ready in this cluster.
var nodeGracePeriod time.Duration

// workers returns the nodes that run pods, each in its own zone.
func workers() []corev1.Node {
	GinkgoHelper()
	var nodes corev1.NodeList
	Expect(API.List(context.Background(), &nodes, client.HasLabels{corev1.LabelTopologyZone})).To(Succeed())
	Expect(nodes.Items).To(HaveLen(3))
	return nodes.Items
}

func haveReadyCondition(status corev1.ConditionStatus) types.GomegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", corev1.NodeReady), HaveField("Status", status))))
}

// crashNode cuts a worker's power, until boot is called or the spec ends.
func crashNode(name string) (boot func()) {
	GinkgoHelper()
	return disrupt([]string{"crash", name}, []string{"boot", name})
}

// hangNode freezes a worker's processes while its kernel answers on, until wake is called or the spec ends.
func hangNode(name string) (wake func()) {
	GinkgoHelper()
	return disrupt([]string{"hang", name}, []string{"wake", name})
}

// cutNode drops a worker's traffic while its pods run on, until heal is called or the spec ends.
func cutNode(name string) (heal func()) {
	GinkgoHelper()
	return disrupt([]string{"cut", name}, []string{"heal", name})
}

// stopAPIServer freezes the API server, so that calls to it hang, until resume is called or the spec ends.
func stopAPIServer() (resume func()) {
	GinkgoHelper()
	return disrupt([]string{"stop-api"}, []string{"resume-api"})
}

// disrupt runs hack/cluster.sh. Undoing it waits until every worker takes pods again.
func disrupt(start, end []string) (undo func()) {
	GinkgoHelper()
	Expect(CurrentSpecReport().IsSerial).To(BeTrue(), "a spec that disrupts the cluster must be Serial")
	undo = sync.OnceFunc(func() {
		Run("hack/cluster.sh", end...)
		if disruptions--; disruptions == 0 {
			Eventually(workers).Should(HaveEach(And(haveReadyCondition(corev1.ConditionTrue),
				HaveField("Spec.Taints", Not(ContainElement(HaveField("Key", BeElementOf(corev1.TaintNodeUnreachable, corev1.TaintNodeNotReady))))))))
		}
	})
	disruptions++
	DeferCleanup(undo)
	Run("hack/cluster.sh", start...)
	return undo
}

// disruptions counts those that are not undone yet.
var disruptions int
