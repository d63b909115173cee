package controller

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// ownerIndex finds cached objects by the name of their Memcached.
const ownerIndex = "owner"

// Watches turns a cache's events into requests for the Reconciler.
type Watches struct {
	Queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

type watch struct {
	kind client.Object
	// matters picks the updates that can change what a pass does.
	matters func(before, after client.Object) bool
}

func (w *Watches) all() []watch {
	return []watch{
		{&cachev1alpha1.Memcached{}, specOrFinalizersChanged},
		{&appsv1.Deployment{}, anythingChanged},
		{&corev1.Service{}, anythingChanged},
		{&policyv1.PodDisruptionBudget{}, specOrOwnFieldsChanged},
		{&corev1.Pod{}, podChanged},
	}
}

// Register implements scope.Subscriber.
func (w *Watches) Register(ctx context.Context, informers cache.Cache) error {
	for _, watch := range w.all() {
		err := informers.IndexField(ctx, watch.kind, ownerIndex, func(object client.Object) []string {
			return []string{ownerName(object)}
		})
		if err != nil {
			return fmt.Errorf("watching kind %s: %w", kindOf(watch.kind), err)
		}
	}
	return informers.IndexField(ctx, &cachev1alpha1.Memcached{}, progressingIndex, indexProgressing)
}

// Subscribe implements scope.Subscriber.
func (w *Watches) Subscribe(ctx context.Context, informers cache.Cache) error {
	toOwner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		name := ownerName(object)
		if name == "" {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}}
	})
	for _, watch := range w.all() {
		matters := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return watch.matters(e.ObjectOld, e.ObjectNew) }}
		if err := source.Kind[client.Object](informers, watch.kind, toOwner, matters).Start(ctx, w.Queue); err != nil {
			return fmt.Errorf("watching kind %s: %w", kindOf(watch.kind), err)
		}
	}
	return nil
}

// ownerName is the name of the Memcached that an object is part of, or "".
func ownerName(object client.Object) string {
	switch object.(type) {
	case *cachev1alpha1.Memcached:
		return object.GetName()
	case *corev1.Pod:
		return object.GetAnnotations()[cachev1alpha1.NameAnnotation]
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil && owner.Kind == cachev1alpha1.Kind {
		return owner.Name
	}
	return ""
}

func anythingChanged(before, after client.Object) bool {
	return before.GetResourceVersion() != after.GetResourceVersion()
}

// specChanged compares UIDs because a watch that was cut off reports a replacement as an update.
func specChanged(before, after client.Object) bool {
	return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID()
}

func specOrFinalizersChanged(before, after client.Object) bool {
	return specChanged(before, after) || !slices.Equal(before.GetFinalizers(), after.GetFinalizers())
}

func specOrOwnFieldsChanged(before, after client.Object) bool {
	return specChanged(before, after) || !equality.Semantic.DeepEqual(before.GetManagedFields(), after.GetManagedFields())
}

// podChanged sees only what the cache keeps of a pod.
func podChanged(before, after client.Object) bool {
	old, wasPod := before.(*corev1.Pod)
	current, isPod := after.(*corev1.Pod)
	if !wasPod || !isPod {
		return true
	}
	comparable := *old
	comparable.ResourceVersion = current.ResourceVersion
	return !equality.Semantic.DeepEqual(&comparable, current)
}
