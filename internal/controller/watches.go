package controller

import (
	"context"
	"fmt"
	"slices"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

// ownerIndex finds objects in the informers by their CacheLabel, which also those without an owner have.
const ownerIndex = "owner"

func indexed(cache *cachev1alpha1.Memcached) client.ListOption {
	return client.MatchingFields{ownerIndex: resources.LabelValue(cache.Name)}
}

func indexByCache(object client.Object) []string {
	return []string{object.GetLabels()[cachev1alpha1.CacheLabel]}
}

type watch struct {
	kind client.Object
	// matters picks the updates that can change what a reconciliation does.
	matters func(before, after client.Object) bool
	// newPruneList is set for a kind whose objects come and go with the spec.
	newPruneList func() client.ObjectList
	// onDemand is set for a kind of which a plain cache has no object.
	onDemand bool
}

func watchesFor(monitoring resources.Monitoring) []watch {
	watches := slices.Clip(coreWatches)
	if monitoring.ServiceMonitors {
		watches = append(watches, watch{
			kind: &monitoringv1.ServiceMonitor{}, matters: specOrOwnFieldsChanged, newPruneList: newList[monitoringv1.ServiceMonitorList], onDemand: true,
		})
	}
	if monitoring.PrometheusRules {
		watches = append(watches, watch{
			kind: &monitoringv1.PrometheusRule{}, matters: specOrOwnFieldsChanged, newPruneList: newList[monitoringv1.PrometheusRuleList], onDemand: true,
		})
	}
	return watches
}

// coreWatches are filled in this order, so the largest lists come while little else is in memory.
var coreWatches = []watch{
	{kind: &corev1.Pod{}, matters: podChanged},
	{kind: &appsv1.Deployment{}, matters: anythingChanged},
	{kind: &appsv1.DaemonSet{}, matters: anythingChanged, onDemand: true},
	{kind: &cachev1alpha1.Memcached{}, matters: cacheChanged},
	{kind: &policyv1.PodDisruptionBudget{}, matters: specOrOwnFieldsChanged},
	{kind: &discoveryv1.EndpointSlice{}, matters: specOrOwnFieldsChanged, newPruneList: newList[discoveryv1.EndpointSliceList], onDemand: true},
	{kind: &resources.LegacyEndpoints{}, matters: anythingChanged, newPruneList: newList[corev1.EndpointsList], onDemand: true},
	{kind: &corev1.Service{}, matters: anythingChanged, newPruneList: newList[corev1.ServiceList]},
	{kind: &corev1.ConfigMap{}, matters: anythingChanged, onDemand: true},
	{kind: &corev1.Secret{}, matters: anythingChanged, newPruneList: newList[corev1.SecretList], onDemand: true},
	{kind: &networkingv1.NetworkPolicy{}, matters: specOrOwnFieldsChanged, newPruneList: newList[networkingv1.NetworkPolicyList]},
}

func newList[T any, P interface {
	*T
	client.ObjectList
}]() client.ObjectList {
	return P(new(T))
}

// addIndex is only for kinds that are listed, since an index costs about as much memory as a small object.
func (w watch) addIndex(ctx context.Context, informers ctrlcache.Cache) error {
	var err error
	if _, isCache := w.kind.(*cachev1alpha1.Memcached); isCache {
		err = informers.IndexField(ctx, w.kind, progressingIndex, indexProgressing)
	} else if _, isPod := w.kind.(*corev1.Pod); isPod || w.newPruneList != nil {
		err = informers.IndexField(ctx, w.kind, ownerIndex, indexByCache)
	}
	if err != nil {
		return fmt.Errorf("indexing kind %s: %w", owned.Kind(w.kind), err)
	}
	return nil
}

// subscribe turns a kind's events into requests for the controllers.
func (s *shared) subscribe(ctx context.Context, informers ctrlcache.Cache, watch watch) error {
	toOwner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		name := ownerName(object)
		if name == "" {
			return nil
		}
		request := reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}
		if concernsMembers(object) {
			s.membersQueue.Add(request)
		}
		return []reconcile.Request{request}
	})
	matters := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return watch.matters(e.ObjectOld, e.ObjectNew) }}
	if err := source.Kind[client.Object](informers, watch.kind, toOwner, matters).Start(ctx, s.memcachedQueue); err != nil {
		return fmt.Errorf("watching kind %s: %w", owned.Kind(watch.kind), err)
	}
	if _, isPod := watch.kind.(*corev1.Pod); isPod {
		return source.Kind(informers, &corev1.Pod{}, s.announceHandovers(informers)).Start(ctx, s.memcachedQueue)
	}
	return nil
}

// concernsMembers spares the members controller the objects of caches that have none.
func concernsMembers(object client.Object) bool {
	switch object := object.(type) {
	case *cachev1alpha1.Memcached:
		return object.Spec.StableAddresses || object.Spec.Router != nil || len(object.Status.Members) > 0
	case *appsv1.Deployment:
		return members.HasGate(&object.Spec.Template.Spec)
	case *corev1.Service:
		return object.Labels[cachev1alpha1.MemberLabel] != ""
	case *corev1.Secret:
		return len(object.Data[contract.CurrentKey]) > 0
	case *corev1.Pod, *corev1.ConfigMap:
		return true
	}
	return false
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
	return object.GetLabels()[cachev1alpha1.CacheLabel]
}

func anythingChanged(before, after client.Object) bool {
	return before.GetResourceVersion() != after.GetResourceVersion()
}

// specChanged compares UIDs because a watch that was cut off reports a replacement as an update.
func specChanged(before, after client.Object) bool {
	return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID()
}

func cacheChanged(before, after client.Object) bool {
	const access = cachev1alpha1.DefaultAccessAnnotation
	hadAccess := before.GetAnnotations()[access]
	return specChanged(before, after) || !slices.Equal(before.GetFinalizers(), after.GetFinalizers()) ||
		hadAccess != "" && hadAccess != after.GetAnnotations()[access]
}

func specOrOwnFieldsChanged(before, after client.Object) bool {
	return specChanged(before, after) || len(before.GetOwnerReferences()) != len(after.GetOwnerReferences()) ||
		!equality.Semantic.DeepEqual(before.GetManagedFields(), after.GetManagedFields())
}

// podChanged sees only what the informers keep of a pod.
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
