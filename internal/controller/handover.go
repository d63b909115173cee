package controller

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/status"
)

// announceHandovers turns an old pod's termination message into an event. It works from the watch,
// since the pod is gone a moment later, often before a reconciliation could see it.
func (s *shared) announceHandovers(informers client.Reader) handler.TypedEventHandler[*corev1.Pod, reconcile.Request] {
	announce := func(ctx context.Context, e event.TypedUpdateEvent[*corev1.Pod], _ queue) {
		pod := e.ObjectNew
		outcome, told := contract.ParseOutcome(terminationMessage(pod))
		if !told || terminationMessage(e.ObjectOld) != "" || !resources.IsFromDeployment(pod, ownerName(pod)) {
			return
		}
		owner := &cachev1alpha1.Memcached{}
		if informers.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: ownerName(pod)}, owner) != nil {
			return
		}
		eventType, result := corev1.EventTypeWarning, string(outcome.Result)
		if outcome.Result == contract.Warm {
			eventType = corev1.EventTypeNormal
		}
		s.events.Eventf(owner, pod, eventType, "Handover"+strings.ToUpper(result[:1])+result[1:], "HandOver",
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
