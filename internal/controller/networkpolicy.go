package controller

import (
	"context"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

// followNetworkPolicy syncs the policies alone after a sync has failed, so that no other fault leaves a cache open
// that its spec closes. The first failure stays the one to report, and brings the next try.
func (r *MemcachedReconciler) followNetworkPolicy(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached, synced *syncOutcome) {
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
		return
	}
	if resources.AwaitsProtection(cache, synced.Live) && len(goal.Prunable) >= len(goal.Objects) {
		// Only a missing policy is sure to admit nobody new.
		goal.Paused = true
	}
	result, err := objects.Sync(ctx, goal)
	if err != nil {
		ctrl.LoggerFrom(ctx).V(1).Info("The network policies are held back too", "error", err)
	}
	synced.Changes, synced.isPolicyApplied = append(synced.Changes, result.Changes...), err == nil && !result.HeldBack
}
