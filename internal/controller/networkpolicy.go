package controller

import (
	"cmp"
	"context"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

// followNetworkPolicy syncs the policies alone after a sync has failed, so that no other fault leaves a cache open
// that its spec closes.
func (r *MemcachedReconciler) followNetworkPolicy(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached, synced *syncOutcome) error {
	goal := owned.Goal{Paused: cache.Spec.Paused, Prunable: slices.DeleteFunc(slices.Clone(synced.prunable), func(object owned.Object) bool {
		_, isPolicy := object.(*networkingv1.NetworkPolicy)
		return !isPolicy
	})}
	if synced.desired != nil {
		// The sync may have written these already, and any others would undo that.
		goal.Objects = synced.desired.NetworkPolicies
	} else if policies, ok := resources.FollowNetworkPolicy(cache, r.environment, synced.Live); ok {
		goal.Objects = policies
	} else {
		return nil
	}
	result, err := objects.Sync(ctx, goal)
	synced.Changes = append(synced.Changes, result.Changes...)
	return cmp.Or(err, synced.findPolicies(ctx, objects, cache))
}

func (o *observation) findPolicies(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached) (err error) {
	if o.Policy, err = owned.FindKnown[networkingv1.NetworkPolicy](ctx, objects, cache.Name); err != nil || cache.Spec.Router == nil {
		return err
	}
	o.RouterPolicy, err = owned.FindKnown[networkingv1.NetworkPolicy](ctx, objects, resources.RouterName(cache))
	return err
}
