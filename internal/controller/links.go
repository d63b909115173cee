package controller

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/controller/podlinks"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/members/frozen"
	"github.com/example/memcached-operator/internal/resources"
)

// syncLinks keeps a control connection to each pod that takes one, and gives it its orders.
func (r *membersReconciler) syncLinks(ctx context.Context, informers client.Reader, cache *cachev1alpha1.Memcached, state members.State) (err error) {
	linked := slices.DeleteFunc(slices.Clone(state.Pods), func(pod *corev1.Pod) bool { return !members.TakesControl(pod) })
	if slices.ContainsFunc(linked, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }) {
		if state.Deleting, err = r.isDeleting(ctx, cache); err != nil {
			return err
		}
	}
	keys, name := &corev1.Secret{}, resources.HandoverKeysName(cache)
	if state.Routed {
		name = resources.KeysName(cache)
	}
	// A plain cache has no such pod, and reading would start the watch of Secrets for nothing.
	if len(linked) > 0 {
		if err := informers.Get(ctx, client.ObjectKey{Namespace: cache.Namespace, Name: name}, keys); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	pods, orders := make([]podlinks.Pod, len(linked)), frozen.Orders(state)
	oldAccess, logins := resources.OldAccessIn(keys), resources.LoginsIn(keys)
	var users *contract.Users
	if keys.Data != nil {
		users = new(resources.UsersIn(keys))
	}
	for i, pod := range linked {
		pods[i] = podlinks.Pod{UID: pod.UID, Address: control.Address(pod.Status.PodIP), Orders: orders[pod.UID]}
		if members.IsRouter(pod) {
			pods[i].Orders.Logins, pods[i].Orders.Users = logins, users
		} else {
			pods[i].Orders.OldAccess = oldAccess
		}
	}
	r.links.Sync(client.ObjectKeyFromObject(cache), keys.Data, pods)
	return nil
}

// isDeleting asks after the namespace too, whose pods Kubernetes deletes before anything else in it.
func (r *membersReconciler) isDeleting(ctx context.Context, cache *cachev1alpha1.Memcached) (bool, error) {
	if cache.UID == "" || cache.DeletionTimestamp != nil && !cache.Spec.DeletionProtection {
		return true, nil
	}
	namespace, err := r.readNamespace(ctx, cache.Namespace)
	return err == nil && namespace.DeletionTimestamp != nil, err
}
