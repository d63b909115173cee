package election_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/example/memcached-operator/internal/manager/election"
	. "github.com/example/memcached-operator/test/support/harness"
)

func TestElection(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "Election")
}

var _ = BeforeSuite(func() { StartAPIServer() })

// leader.Become works only inside a pod, where the end-to-end suite runs it. Here a plain create
// takes its place, so that these specs show what ForLife adds.
var _ = Describe("Leader-for-life", func() {
	var self, holder *corev1.Pod
	var leading atomic.Bool
	var ended chan error
	var apiHangs atomic.Bool

	lockOf := func(pod *corev1.Pod) *corev1.ConfigMap {
		lock := &corev1.ConfigMap{ObjectMeta: Named(pod.Namespace, election.LockName)}
		lock.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
		return lock
	}
	setStatus := func(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) {
		pod.Status = status
		Expect(API.Status().Update(ctx, pod)).To(Succeed())
	}

	BeforeEach(func(ctx context.Context) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "election-"}}
		Create(namespace)
		spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "manager", Image: "manager"}}}
		self = &corev1.Pod{ObjectMeta: Named(namespace.Name, "self"), Spec: spec}
		holder = &corev1.Pod{ObjectMeta: Named(namespace.Name, "holder"), Spec: spec}
		Create(self, holder)
		setStatus(ctx, holder, corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}})
		Create(lockOf(holder))

		failedOnce, lock := false, lockOf(self)
		apiHangs.Store(false)
		api := interceptor.NewClient(API, interceptor.Funcs{
			Get: func(ctx context.Context, api client.WithWatch, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
				if apiHangs.Load() {
					<-ctx.Done()
				}
				return api.Get(ctx, key, into, options...)
			},
		})
		forLife := &election.ForLife{Client: api, Pod: client.ObjectKeyFromObject(self), Become: func(ctx context.Context) error {
			if !failedOnce {
				failedOnce = true
				return errors.New("a passing API error")
			}
			return API.Create(ctx, lock)
		}}
		running, stop := context.WithCancel(context.WithoutCancel(ctx))
		result, done := make(chan error, 1), make(chan struct{})
		ended = result
		go func() {
			defer close(done)
			result <- forLife.Lead(running, func(ctx context.Context) error {
				leading.Store(true)
				defer leading.Store(false)
				<-ctx.Done()
				return nil
			})
		}()
		DeferCleanup(func() {
			stop()
			<-done
		})
	})

	It("stands by while the holder lives, and leads once it is gone", func() {
		Consistently(leading.Load, 3*time.Second).Should(BeFalse())
		Delete(holder)
		Eventually(leading.Load).Should(BeTrue())
	})

	It("replaces a holder whose node is silent, with no right to read nodes", func(ctx context.Context) {
		setStatus(ctx, holder, corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionFalse}, {Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
		}})
		Eventually(leading.Load).Should(BeTrue())
	})

	DescribeTable("replaces a holder that has ended",
		func(ctx context.Context, phase corev1.PodPhase) {
			setStatus(ctx, holder, corev1.PodStatus{Phase: phase, Reason: "NodeShutdown"})
			Eventually(leading.Load).Should(BeTrue())
		},
		Entry(nil, corev1.PodSucceeded),
		Entry(nil, corev1.PodFailed),
	)

	It("leads on for 25 s without an answer, and stops before a standby may take the lock at 40 s", func() {
		Delete(holder)
		Eventually(leading.Load).Should(BeTrue())
		apiHangs.Store(true)
		Consistently(leading.Load, 23*time.Second).Should(BeTrue())
		Eventually(ended, 16*time.Second).Should(Receive(And(MatchError(election.ErrLockLost), MatchError(ContainSubstring("could not read it for 25s")))))
		Expect(leading.Load()).To(BeFalse())
	})

	DescribeTable("stops leading",
		func(takeLock func()) {
			Delete(holder)
			Eventually(leading.Load).Should(BeTrue())
			takeLock()
			Eventually(ended).Should(Receive(MatchError(election.ErrLockLost)))
			Expect(leading.Load()).To(BeFalse())
		},
		Entry("when its lock is deleted", func() { Delete(lockOf(self)) }),
		Entry("when another pod has the lock", func() {
			Edit(lockOf(self), func(lock *corev1.ConfigMap) { lock.OwnerReferences = lockOf(holder).OwnerReferences })
		}),
	)
})
