package controller

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/status"
)

func (p *pass) applyHandoverKeys(ctx context.Context) error {
	live := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: p.desired.HandoverSecretName()}}
	if !p.owner.Spec.Handover.Enabled {
		// Until the old pods are gone, one of them may be replaced by its like, which mounts the keys.
		p.wanted[idOf(live)] = slices.ContainsFunc(p.seen.Pods, func(pod corev1.Pod) bool { return members.HandsOver(&pod) })
		return nil
	}
	if _, err := p.find(ctx, live.Name, live); err != nil {
		return err
	}
	desired, renewIn := p.desired.HandoverSecret(live, time.Now(), func() []byte {
		key := make([]byte, contract.KeyBytes)
		_, _ = rand.Read(key)
		return key
	})
	p.recheckIn(renewIn)
	secret, err := apply(ctx, p, desired)
	if secret != nil {
		p.secretVersions = append(p.secretVersions, secret.ResourceVersion)
	}
	return err
}

// announceHandovers turns an old pod's termination message into an event. It works from the watch,
// since the pod is gone a moment later, often before a pass could see it.
func (w *Watches) announceHandovers(cached client.Reader) handler.TypedEventHandler[*corev1.Pod, reconcile.Request] {
	announce := func(ctx context.Context, e event.TypedUpdateEvent[*corev1.Pod], _ workqueue.TypedRateLimitingInterface[reconcile.Request]) {
		pod := e.ObjectNew
		outcome, told := contract.ParseOutcome(terminationMessage(pod))
		if !told || terminationMessage(e.ObjectOld) != "" || !isFromDeployment(pod, ownerName(pod)) {
			return
		}
		owner := &cachev1alpha1.Memcached{}
		if cached.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: ownerName(pod)}, owner) != nil {
			return
		}
		eventType, result := corev1.EventTypeWarning, string(outcome.Result)
		if outcome.Result == contract.Warm {
			eventType = corev1.EventTypeNormal
		}
		w.Events.Eventf(owner, pod, eventType, "Handover"+strings.ToUpper(result[:1])+result[1:], "HandOver",
			"%s", status.Shorten(outcome.String(), status.MaxMessageBytes))
	}
	return handler.TypedFuncs[*corev1.Pod, reconcile.Request]{UpdateFunc: announce}
}

func terminationMessage(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == cachev1alpha1.ContainerName && container.State.Terminated != nil {
			return container.State.Terminated.Message
		}
	}
	return ""
}
