package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/resources"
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
		s.announceOutcome(owner, pod, "Handover", "HandOver", outcome.Result, outcome.String())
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
