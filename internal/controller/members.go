package controller

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/resources"
)

// maxSteps bounds a pass, so that a large cache takes turns with the others.
const maxSteps = 64

// pairMembers goes by the live Deployment and Services, not the spec, so it works while that is
// paused or invalid.
func (p *pass) pairMembers(ctx context.Context) error {
	p.owner.Status.Members = nil
	if p.seen.Deployment == nil {
		return nil
	}
	state, err := p.memberState(ctx, p.seen.Pods, p.cached, client.MatchingFields{ownerIndex: p.owner.Name})
	if err != nil {
		return err
	}
	next := members.Next
	if len(state.Services) == 0 && !p.wantsMembers {
		next = members.Release
	}
	plan := next(state)
	if plan.Step != nil {
		// Conditional writes make a stale view safe, except for one that lacks a pod altogether, as
		// that of a lagging API server can. So steps are planned from a consistent read.
		ours := client.MatchingLabels(resources.Selector(p.owner))
		pods, err := p.podsFrom(ctx, p.API, ours)
		if err != nil {
			return err
		}
		if state, err = p.memberState(ctx, pods, p.API, ours); err != nil {
			return err
		}
		if plan, err = p.takeSteps(ctx, state, next); err != nil {
			return err
		}
	}
	p.owner.Status.Members, p.seen.MemberWait = plan.Members, plan.Waiting
	p.recheckIn(plan.Recheck)
	return nil
}

func (p *pass) memberState(ctx context.Context, pods []corev1.Pod, reader client.Reader, filter client.ListOption) (members.State, error) {
	state := members.State{
		Now:      time.Now(),
		Size:     int(resources.RunningSize(p.seen.Deployment)),
		HandOver: members.HandsOver(p.seen.Deployment),
		Host:     func(member int) string { return p.Environment.MemberHost(p.owner, member) },
		Services: map[int]*corev1.Service{},
	}
	for i := range pods {
		// A tutorial operator's pod lacks the label that a member's Service selects on.
		if pods[i].Labels[cachev1alpha1.CacheLabel] != "" {
			state.Pods = append(state.Pods, &pods[i])
		}
	}
	var services corev1.ServiceList
	if err := reader.List(ctx, &services, client.InNamespace(p.owner.Namespace), filter); err != nil {
		return state, fmt.Errorf("listing Services: %w", err)
	}
	for i := range services.Items {
		service := &services.Items[i]
		if index, isMember := members.Index(service.Labels); isMember && p.controls(service) {
			state.Services[index] = service
		}
	}
	return state, nil
}

// takeSteps writes each answer back into state, and so plans the next step from it.
func (p *pass) takeSteps(ctx context.Context, state members.State, next func(members.State) members.Plan) (members.Plan, error) {
	plan := next(state)
	for range maxSteps {
		step := plan.Step
		if step == nil {
			return plan, nil
		}
		log.FromContext(ctx).V(1).Info("Pairing", "action", step.Action, "pod", step.Pod.Name, "member", step.Member, "why", step.Why)
		if err := p.take(ctx, step); apierrors.IsNotFound(err) {
			break
		} else if err != nil {
			return plan, writeError(step.Pod, err)
		}
		if step.Action == members.Delete {
			// Only a new read tells when the pod will be gone.
			break
		}
		plan = next(state)
	}
	p.recheckIn(conflictRetry)
	return plan, nil
}

func (p *pass) take(ctx context.Context, step *members.Step) error {
	if step.Action == members.Delete {
		return p.API.Delete(ctx, step.Pod, client.Preconditions{UID: &step.Pod.UID, ResourceVersion: &step.Pod.ResourceVersion})
	}
	var target client.Object = step.Pod
	patch := client.StrategicMergeFrom(step.Pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if step.Action == members.Commit {
		target, patch = step.Service, client.MergeFromWithOptions(step.Service.DeepCopy(), client.MergeFromWithOptimisticLock{})
	}
	if err := step.Change(metav1.Now()); err != nil {
		return err
	}
	if step.Action == members.OpenGate {
		return p.API.Status().Patch(ctx, target, patch)
	}
	if err := p.API.Patch(ctx, target, patch); err != nil {
		return err
	}
	if step.Action == members.Commit {
		p.Events.Eventf(p.owner, step.Pod, corev1.EventTypeNormal, "Paired", "Pair", "Member %d is now pod %s", step.Member, step.Pod.Name)
	}
	return nil
}
