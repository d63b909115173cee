package controller

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/members/frozen"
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

// Reconcile takes the steps that are due, and leaves a failure for the other controller to report.
func (r *membersReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	informers, served := r.informers.For(request.Namespace)
	if !served {
		return ctrl.Result{}, nil
	}
	recheck, err := r.pair(ctx, informers, request.NamespacedName)
	reported := r.pairingFailures.get(request.NamespacedName).faults()
	failed := r.pairingFailures.record(request.NamespacedName, err)
	if !reflect.DeepEqual(failed.faults(), reported) {
		r.memcachedQueue.Add(request)
	}
	return failed.result(recheck)
}

// pair returns how soon to look again if no event comes, or zero for never.
func (r *membersReconciler) pair(ctx context.Context, informers client.Reader, key client.ObjectKey) (time.Duration, error) {
	// The pods of a deleted Memcached are still to be dismissed.
	cache := &cachev1alpha1.Memcached{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if err := informers.Get(ctx, key, cache); client.IgnoreNotFound(err) != nil {
		return 0, err
	}
	state, err := r.readState(ctx, informers, cache, indexed(cache))
	if err != nil {
		return 0, err
	}
	// Where pods have a later table than the informers, only the API server can tell whether it is lost.
	if plan := frozen.Next(state); !plan.TableLags {
		if err := r.syncLinks(ctx, informers, cache, state); err != nil || plan.Step == nil {
			return plan.Recheck, err
		}
	}
	// Conditional writes make a stale view safe, except for one that lacks a pod altogether or has an old
	// size, as that of a lagging API server can. So steps are planned from a consistent read.
	if state, err = r.readState(ctx, r.api, cache, client.MatchingLabels(resources.Selector(cache))); err != nil {
		return 0, err
	}
	return r.takeSteps(ctx, informers, cache, state)
}

func (r *membersReconciler) readState(ctx context.Context, reader client.Reader, cache *cachev1alpha1.Memcached, ours client.ListOption) (members.State, error) {
	// The table is read first, so that it names no pod that is newer than the list.
	table := &corev1.ConfigMap{}
	if cache.Spec.Router != nil {
		if err := reader.Get(ctx, client.ObjectKey{Namespace: cache.Namespace, Name: resources.TableName(cache)}, table); client.IgnoreNotFound(err) != nil {
			return members.State{}, fmt.Errorf("reading the table: %w", err)
		}
	}
	servers, routers, err := podsFrom(ctx, reader, cache, ours)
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
	return r.memberState(ctx, cache, deployment, table, slices.Concat(servers, routers), services)
}

// memberState leaves out a Deployment, a table and Services that are nil, or not the cache's. Of two versions of
// a Service, the later in the list counts.
func (s *shared) memberState(
	ctx context.Context, cache *cachev1alpha1.Memcached, deployment *appsv1.Deployment, table *corev1.ConfigMap, pods []corev1.Pod, services []*corev1.Service,
) (members.State, error) {
	state := members.State{
		Now:      time.Now(),
		Origin:   members.Origin{Memcached: cache.UID},
		Host:     func(member int) string { return s.environment.MemberHost(cache, member) },
		Services: map[int]*corev1.Service{},
		Dismisses: func(router *corev1.Pod) bool {
			return !cache.Spec.Paused && resources.MustCloseConnections(cache, router)
		},
	}
	state.WrittenEpoch = s.writtenEpochs.get(client.ObjectKeyFromObject(cache))
	state.Reports, state.Unresponsive = s.links.Reports(client.ObjectKeyFromObject(cache))
	state.Routed = cache.Spec.Router != nil
	if cache.UID != "" && deployment != nil && s.objects.Owns(cache, deployment) {
		state.Origin.Deployment, state.Size = deployment.UID, int(resources.RunningSize(deployment))
		state.Settings, state.Frozen = resources.RunningSettings(deployment), resources.MakesFrozenPods(deployment)
		state.Gated, state.HandOver = members.HasGate(&deployment.Spec.Template.Spec), members.HandsOver(deployment)
		// A router that was added to the spec may be held back.
		state.Routed, state.Import = state.Routed && resources.HasRoutedMembers(cache, deployment), resources.RunningImport(deployment)
	}
	if table != nil && s.objects.Owns(cache, table) {
		state.Table = table
	}
	for i := range pods {
		switch pod := &pods[i]; {
		case pod.Labels[cachev1alpha1.CacheLabel] == "":
			// A tutorial operator's pod lacks the label that a member's Service selects on.
		case state.Routed && resources.IsUnrouted(pod):
			state.Unrouted = append(state.Unrouted, pod)
		default:
			state.Pods = append(state.Pods, pod)
		}
	}
	for _, service := range slices.DeleteFunc(services, func(service *corev1.Service) bool { return service == nil }) {
		if index, isMember := members.Index(service.Labels); isMember && s.objects.Owns(cache, service) {
			state.Services[index] = service
		}
	}
	err := s.addNodes(ctx, cache, deployment, &state)
	return state, err
}

// takeSteps writes each answer back into state, and so plans the next step from it.
func (r *membersReconciler) takeSteps(ctx context.Context, informers client.Reader, cache *cachev1alpha1.Memcached, state members.State) (time.Duration, error) {
	for range maxSteps {
		plan := frozen.Next(state)
		step := plan.Step
		if step == nil {
			return plan.Recheck, r.syncLinks(ctx, informers, cache, state)
		}
		ctrl.LoggerFrom(ctx).V(1).Info("Pairing", "action", step.Action, "object", step.Target().GetName(), "member", step.Member, "why", step.Why)
		if err := r.take(ctx, step); apierrors.IsNotFound(err) {
			break
		} else if err != nil {
			return 0, &owned.WriteError{Object: step.Target(), Err: err}
		}
		r.announceStep(cache, step)
		if step.Action == members.Delete || step.Action == members.Kill {
			// Only a new read tells when the pod will be gone.
			break
		}
		if step.Action == members.SaveTable {
			state.WrittenEpoch = step.Epoch
			r.writtenEpochs.set(client.ObjectKeyFromObject(cache), step.Epoch)
			// Requests may be waiting for it.
			if err := r.syncLinks(ctx, informers, cache, state); err != nil {
				return 0, err
			}
		}
	}
	return nextTurn, nil
}

func (s *shared) take(ctx context.Context, step *members.Step) error {
	target := step.Target()
	if step.Action == members.Delete {
		return s.api.Delete(ctx, target, client.Preconditions{UID: &step.Pod.UID, ResourceVersion: &step.Pod.ResourceVersion})
	}
	if step.Action == members.Kill {
		return s.api.Delete(ctx, target, client.Preconditions{UID: &step.Pod.UID}, client.GracePeriodSeconds(1))
	}
	patch := client.StrategicMergeFrom(target.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if err := step.Change(metav1.Now()); err != nil {
		return err
	}
	if step.Action == members.OpenGate || step.Action == members.CloseGate {
		return s.api.Status().Patch(ctx, target, patch)
	}
	return s.api.Patch(ctx, target, patch)
}
