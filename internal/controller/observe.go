package controller

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/table"
)

// observation is all that a reconciliation reads of one cache.
type observation struct {
	resources.Live
	// prunable are the cache's objects of the kinds that come and go with the spec. They share the
	// informers' memory, and must not be changed.
	prunable []owned.Object
	// services are the Services among them.
	services     []*corev1.Service
	table        *corev1.ConfigMap
	routerBudget *policyv1.PodDisruptionBudget
}

func (r *MemcachedReconciler) observe(ctx context.Context, informers client.Reader, objects *owned.Set, cache *cachev1alpha1.Memcached) (seen observation, err error) {
	seen.Now, seen.NewKey = time.Now(), newKey
	if err = seen.findObjects(ctx, objects, cache); err != nil {
		return seen, err
	}
	if seen.Pods, seen.RouterPods, err = r.listPods(ctx, informers, cache, seen.Deployment); err != nil {
		return seen, err
	}
	if r.environment.AssignsUIDs {
		if seen.Namespace, err = r.readNamespace(ctx, cache.Namespace); err != nil {
			return seen, err
		}
	}
	seen.prunable = slices.Concat(resources.Present(seen.Routers), resources.Present(seen.NodeRouters), resources.Present(seen.routerBudget))
	return seen, seen.listPrunable(ctx, informers, cache, r.environment.Monitoring)
}

// findObjects reads the cache's own objects that others are built from. Called again after a sync, it
// takes them from the answers to the writes.
func (o *observation) findObjects(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached) error {
	deployment, err := owned.Find[appsv1.Deployment](ctx, objects, cache.Name)
	if err != nil {
		return err
	}
	if err := o.findPolicies(ctx, objects, cache); err != nil {
		return err
	}
	o.Deployment, o.Members = deployment, nil
	for _, name := range resources.MemberServiceNames(cache) {
		service, err := owned.Find[corev1.Service](ctx, objects, name)
		if err != nil {
			return err
		}
		o.Members = append(o.Members, service)
	}
	if !resources.HasKeys(cache) {
		return nil
	}
	if o.Keys, err = owned.Find[corev1.Secret](ctx, objects, resources.KeysName(cache)); err != nil {
		return err
	}
	if o.Service, err = owned.Find[corev1.Service](ctx, objects, resources.ServiceName(cache)); err != nil || cache.Spec.Router == nil {
		return err
	}
	return o.findRouted(ctx, objects, cache)
}

func (o *observation) findRouted(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached) (err error) {
	if o.RouterService = o.Service; o.Service != nil && o.Service.Spec.ClusterIP == corev1.ClusterIPNone {
		if o.RouterService, err = owned.FindKnown[corev1.Service](ctx, objects, resources.ConvertedServiceName(cache)); err != nil {
			return err
		}
	}
	if o.Binding, err = owned.FindKnown[corev1.Secret](ctx, objects, resources.BindingName(cache)); err != nil {
		return err
	}
	// Asking the API server for a workload that the cache is not known to have would cost a read in every reconciliation.
	name, findRouters, findNodeRouters := resources.RouterName(cache), owned.Find[appsv1.Deployment], owned.FindKnown[appsv1.DaemonSet]
	if resources.IsPerNode(o.Deployment) {
		findRouters, findNodeRouters = owned.FindKnown[appsv1.Deployment], owned.Find[appsv1.DaemonSet]
	}
	if o.Routers, err = findRouters(ctx, objects, name); err != nil {
		return err
	}
	if o.NodeRouters, err = findNodeRouters(ctx, objects, name); err != nil {
		return err
	}
	if o.routerBudget, err = owned.FindKnown[policyv1.PodDisruptionBudget](ctx, objects, name); err != nil {
		return err
	}
	o.table, err = owned.Find[corev1.ConfigMap](ctx, objects, resources.TableName(cache))
	if o.Table = nil; o.table != nil && resources.IsConverting(o.Deployment) {
		if stored, err := table.Decode([]byte(o.table.Data[members.TableKey])); err == nil {
			o.Table = stored
		}
	}
	return err
}

func (o *observation) listPrunable(ctx context.Context, informers client.Reader, cache *cachev1alpha1.Memcached, monitoring resources.Monitoring) error {
	for _, watch := range watchesFor(monitoring) {
		if watch.newPruneList == nil {
			continue
		}
		list := watch.newPruneList()
		err := informers.List(ctx, list, client.InNamespace(cache.Namespace), indexed(cache), client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				o.prunable = append(o.prunable, item.(owned.Object))
				if service, ok := item.(*corev1.Service); ok {
					o.services = append(o.services, service)
				}
				return nil
			})
		}
		if err != nil {
			return fmt.Errorf("listing kind %s: %w", owned.Kind(watch.kind), err)
		}
	}
	return nil
}

// readNamespace returns an empty one where the operator's role does not allow reading it.
func (s *shared) readNamespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{}
	if err := s.api.Get(ctx, client.ObjectKey{Name: name}, namespace); client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("reading the namespace: %w", err)
	}
	return namespace, nil
}

func newKey() []byte {
	key := make([]byte, contract.KeyBytes)
	_, _ = rand.Read(key)
	return key
}
