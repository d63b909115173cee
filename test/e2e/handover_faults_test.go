//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/test/support/faultproxy"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/property"
)

func signal(pid int, signal syscall.Signal) {
	GinkgoHelper()
	// An old pod's agent may just have finished.
	Expect(syscall.Kill(pid, signal)).To(Or(Succeed(), MatchError(syscall.ESRCH)))
}

// operatorKiller returns a function that kills the leader, and has a new pod start with no back-off.
func operatorKiller() func() {
	leader := leaderPod()
	pid := processIn(leader, "manager")
	return func() {
		signal(pid, syscall.SIGKILL)
		Expect(API.Delete(context.Background(), leader, client.GracePeriodSeconds(0))).To(Succeed())
	}
}

func successorOf(old *corev1.Pod) *corev1.Pod {
	var pods corev1.PodList
	Expect(API.List(context.Background(), &pods, client.InNamespace(old.Namespace), client.HasLabels{cachev1alpha1.MemberLabel})).To(Succeed())
	if index := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.UID != old.UID }); index >= 0 {
		return &pods.Items[index]
	}
	return nil
}

// trial is one fault in one handover.
type trial struct {
	name string
	// killsOperator marks a fault that must cost no item, and that other specs would feel.
	killsOperator bool
	// arm readies the fault, and returns what to do once the old pod has been told to go.
	arm func(ctx context.Context, old *corev1.Pod) (then func())
}

func atStep(what string, killsOperator bool, step faultproxy.Step, fault func(old *corev1.Pod) faultproxy.Fault) trial {
	return trial{what + " at " + step.Name, killsOperator, func(ctx context.Context, old *corev1.Pod) func() {
		struck := interceptCalls(ctx, old, step, fault(old))
		return func() { Eventually(struck).Should(BeTrue()) }
	}}
}

func signalling(name string, with syscall.Signal) func(*corev1.Pod) faultproxy.Fault {
	return func(old *corev1.Pod) faultproxy.Fault {
		pid := processIn(old, name)
		return faultproxy.Do(func() { signal(pid, with) })
	}
}

// trials has one list for each kind of fault.
func trials() [][]trial {
	kinds := make([][]trial, 5)
	for _, step := range faultproxy.Steps {
		for kind, next := range []trial{
			atStep("the stream is cut", false, step, func(*corev1.Pod) faultproxy.Fault { return faultproxy.Cut }),
			atStep("the stream is damaged", false, step, func(*corev1.Pod) faultproxy.Fault { return faultproxy.Damage }),
			atStep("the sender is killed", false, step, signalling("agent", syscall.SIGKILL)),
			atStep("the receiver is killed", false, step, func(old *corev1.Pod) faultproxy.Fault {
				return faultproxy.Do(func() { signal(processIn(successorOf(old), "agent"), syscall.SIGKILL) })
			}),
			atStep("the operator is killed", true, step, func(*corev1.Pod) faultproxy.Fault { return faultproxy.Do(operatorKiller()) }),
		} {
			kinds[kind] = append(kinds[kind], next)
		}
	}
	// The operator's own steps take milliseconds, so these land on one of them by chance. The simulation
	// in internal/members stops it after every single write.
	killedWhen := func(moment string, hasCome func(old *corev1.Pod) bool) trial {
		return trial{"the operator is killed as " + moment, true, func(_ context.Context, old *corev1.Pod) func() {
			kill := operatorKiller()
			return func() {
				Eventually(hasCome).WithArguments(old).WithPolling(1).Should(BeTrue())
				kill()
			}
		}}
	}
	return append(kinds,
		[]trial{
			killedWhen("the old pod terminates", func(old *corev1.Pod) bool { return Get(old).DeletionTimestamp != nil }),
			killedWhen("the new pod is claimed", func(old *corev1.Pod) bool { return successorOf(old) != nil }),
		},
		[]trial{
			atStep("memcached hangs", false, faultproxy.Order, signalling("memcached", syscall.SIGSTOP)),
			atStep("memcached hangs", false, faultproxy.Request, signalling("memcached", syscall.SIGSTOP)),
		})
}

var _ = Describe("Handover undoes nothing, and the member ends up serving,", Label("handover"), func() {
	Describe("with a fault in the pods", Ordered, ContinueOnFailure, func() { describeTrials(false) })
	Describe("with a fault in the operator", Serial, Ordered, ContinueOnFailure, func() { describeTrials(true) })
})

func describeTrials(killOperator bool) {
	var caches []*warmCache

	BeforeAll(func() {
		caches = []*warmCache{newWarmCache(1, false, "image: "+newImage), newWarmCache(1, true, "image: "+oldImage)}
	})
	random := rand.New(rand.NewPCG(1, 0))
	for _, kind := range trials() {
		if !property.Soaking() {
			kind = []trial{property.Pick(random, kind...)}
		}
		for _, trial := range kind {
			which, byItems := random.IntN(2), random.IntN(2) == 0
			if trial.killsOperator != killOperator {
				continue
			}
			It(fmt.Sprintf("when %s (secured %t, by items %t)", trial.name, which == 1, byItems), func(ctx context.Context) {
				cache := caches[which]
				histories, kept := cache.under(false, func() {
					old := podOfMember(cache.Memcached, 0)
					then := trial.arm(ctx, old)
					if byItems {
						PatchSpec(cache.Memcached, fmt.Sprintf("memory: %dMi", 64+Get(cache.Memcached).Generation))
					} else {
						Delete(old)
					}
					then()
					awaitReplaced(cache.Memcached, old)
				})
				AddReportEntry("items kept", kept)
				Expect(histories[0].CheckNothingStale()).To(Succeed())
				if trial.killsOperator {
					Expect(histories[0].CheckNothingLost()).To(Succeed())
					Expect(kept).To(Equal(bulkItems))
				}
			})
		}
	}
}
