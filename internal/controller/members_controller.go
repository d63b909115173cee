package controller

import (
	"context"
	"fmt"
	"reflect"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

const (
	// maxSteps bounds a reconciliation, so that a large cache takes turns with the others.
	maxSteps = 64
	// nextTurn is the wait before such a cache goes on.
	nextTurn = 20 * time.Millisecond
)

// membersReconciler pairs pods with members. It goes by the live Deployment and Services, not the spec,
// so it works while that is paused, invalid or cannot be applied.
type membersReconciler struct {
	*shared
}

// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;patch;delete
// +kubebuilder:rbac:groups="",resources=pods/status,verbs=patch

// Reconcile takes the steps that are due, and leaves a refusal for the other controller to report.
func (r *membersReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	informers, served := r.informers.For(request.Namespace)
	if !served {
		return ctrl.Result{}, nil
	}
	recheck, err := r.pair(ctx, informers, request.NamespacedName)
	blocked, failure := classify(err)
	if failure != nil {
		return ctrl.Result{}, failure
	}
	if !reflect.DeepEqual(blocked, r.pairingBlocks.get(request.NamespacedName)) {
		r.pairingBlocks.set(request.NamespacedName, blocked)
		r.memcachedQueue.Add(request)
	}
	if blocked != nil {
		recheck = blockedRetry
	}
	return ctrl.Result{RequeueAfter: recheck}, nil
}

// pair returns how soon to look again if no event comes, or zero for never.
func (r *membersReconciler) pair(ctx context.Context, informers client.Reader, key client.ObjectKey) (time.Duration, error) {
	cache := &cachev1alpha1.Memcached{}
	if err := informers.Get(ctx, key, cache); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	state, err := r.readState(ctx, informers, cache, indexed(cache))
	if err != nil {
		return 0, err
	}
	if plan := members.Next(state); plan.Step == nil {
		return plan.Recheck, nil
	}
	// Conditional writes make a stale view safe, except for one that lacks a pod altogether or has an old
	// size, as that of a lagging API server can. So steps are planned from a consistent read.
	if state, err = r.readState(ctx, r.api, cache, client.MatchingLabels(resources.Selector(cache))); err != nil {
		return 0, err
	}
	return r.takeSteps(ctx, cache, state)
}

func (r *membersReconciler) readState(ctx context.Context, reader client.Reader, cache *cachev1alpha1.Memcached, ours client.ListOption) (members.State, error) {
	pods, err := podsFrom(ctx, reader, cache, ours)
	if err != nil {
		return members.State{}, err
	}
	var list corev1.ServiceList
	if err := reader.List(ctx, &list, client.InNamespace(cache.Namespace), ours); err != nil {
		return members.State{}, fmt.Errorf("listing Services: %w", err)
	}
	services := make([]*corev1.Service, len(list.Items))
	for i := range list.Items {
		services[i] = &list.Items[i]
	}
	// The size is read last, so that it is no older than any pod that was added for it.
	deployment := &appsv1.Deployment{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(cache), deployment); client.IgnoreNotFound(err) != nil {
		return members.State{}, fmt.Errorf("reading the Deployment: %w", err)
	}
	return r.memberState(cache, deployment, pods, services), nil
}

// memberState is empty for a cache with no Deployment of its own.
func (s *shared) memberState(cache *cachev1alpha1.Memcached, deployment *appsv1.Deployment, pods []corev1.Pod, services []*corev1.Service) members.State {
	if deployment == nil || !metav1.IsControlledBy(deployment, cache) {
		return members.State{}
	}
	state := members.State{
		Now:      time.Now(),
		Size:     int(resources.RunningSize(deployment)),
		Gated:    members.HasGate(&deployment.Spec.Template.Spec),
		HandOver: members.HandsOver(deployment),
		Host:     func(member int) string { return s.environment.MemberHost(cache, member) },
		Services: map[int]*corev1.Service{},
	}
	for i := range pods {
		// A tutorial operator's pod lacks the label that a member's Service selects on.
		if pods[i].Labels[cachev1alpha1.CacheLabel] != "" {
			state.Pods = append(state.Pods, &pods[i])
		}
	}
	for _, service := range services {
		if index, isMember := members.Index(service.Labels); isMember && metav1.IsControlledBy(service, cache) {
			state.Services[index] = service
		}
	}
	return state
}

// takeSteps writes each answer back into state, and so plans the next step from it.
func (r *membersReconciler) takeSteps(ctx context.Context, cache *cachev1alpha1.Memcached, state members.State) (time.Duration, error) {
	for range maxSteps {
		plan := members.Next(state)
		step := plan.Step
		if step == nil {
			return plan.Recheck, nil
		}
		ctrl.LoggerFrom(ctx).V(1).Info("Pairing", "action", step.Action, "pod", step.Pod.Name, "member", step.Member, "why", step.Why)
		if err := r.take(ctx, step); apierrors.IsNotFound(err) {
			break
		} else if err != nil {
			return 0, &owned.WriteError{Object: step.Target(), Err: err}
		}
		if step.Action == members.Commit {
			r.events.Eventf(cache, step.Pod, corev1.EventTypeNormal, "Paired", "Pair", "Member %d is now pod %s", step.Member, step.Pod.Name)
		}
		if step.Action == members.Delete {
			// Only a new read tells when the pod will be gone.
			break
		}
	}
	return nextTurn, nil
}

func (r *membersReconciler) take(ctx context.Context, step *members.Step) error {
	target := step.Target()
	if step.Action == members.Delete {
		return r.api.Delete(ctx, target, client.Preconditions{UID: &step.Pod.UID, ResourceVersion: &step.Pod.ResourceVersion})
	}
	patch := client.StrategicMergeFrom(target.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if err := step.Change(metav1.Now()); err != nil {
		return err
	}
	if step.Action == members.OpenGate {
		return r.api.Status().Patch(ctx, target, patch)
	}
	return r.api.Patch(ctx, target, patch)
}
