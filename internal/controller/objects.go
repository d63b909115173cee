package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// applyObjects stops at the first object that it cannot write, so that the later ones stay in step with it.
func (p *pass) applyObjects(ctx context.Context) error {
	if p.desired == nil {
		return nil
	}
	for _, step := range []func(context.Context) error{
		p.readSecrets, p.createMembers, p.applyHandoverKeys, p.applyWorkload, p.applyAddresses, p.applyMonitoring, p.prune,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// createMembers comes before a running cache's Deployment changes, since a pod with a readiness gate
// and no member would never become ready.
func (p *pass) createMembers(ctx context.Context) error {
	if p.seen.Deployment == nil {
		return nil
	}
	for _, desired := range p.desired.MemberServices() {
		live := &corev1.Service{}
		found, err := p.find(ctx, desired.Name, live)
		if err == nil && (!found || !p.controls(live)) {
			_, err = apply(ctx, p, desired)
		}
		if err != nil {
			return err
		}
		p.wantsMembers = true
	}
	return nil
}

func (p *pass) applyWorkload(ctx context.Context) error {
	// The policy goes first, so that no pod ever runs without it.
	if _, err := apply(ctx, p, p.desired.NetworkPolicy()); err != nil {
		return err
	}
	deployment, err := apply(ctx, p, p.desired.Deployment(p.seen.Deployment))
	if err != nil {
		return err
	}
	p.seen.Deployment = deployment
	_, err = apply(ctx, p, p.desired.DisruptionBudget())
	return err
}

func (p *pass) applyAddresses(ctx context.Context) error {
	if _, err := apply(ctx, p, p.desired.Service()); err != nil {
		return err
	}
	var clusterIPs []string
	for _, desired := range p.desired.MemberServices() {
		service, err := apply(ctx, p, desired)
		if err != nil {
			return err
		}
		if service != nil {
			clusterIPs = append(clusterIPs, service.Spec.ClusterIP)
		}
	}
	if _, err := apply(ctx, p, p.desired.MembersService()); err != nil {
		return err
	}
	if _, err := apply(ctx, p, p.desired.MembersSlice(clusterIPs)); err != nil {
		return err
	}
	binding, err := apply(ctx, p, p.desired.Binding())
	if err != nil || p.seen.HeldBack {
		return err
	}
	status := &p.owner.Status
	status.Discovery, status.Endpoints, status.Binding = p.desired.Discovery(), p.desired.Endpoints(), nil
	if binding != nil {
		status.Binding = &cachev1alpha1.Binding{Name: binding.Name}
	}
	p.wantsMembers = len(clusterIPs) > 0
	return nil
}

func (p *pass) applyMonitoring(ctx context.Context) (err error) {
	if p.Monitoring.ServiceMonitors {
		_, err = apply(ctx, p, p.desired.ServiceMonitor())
	}
	if p.Monitoring.PrometheusRules && err == nil {
		_, err = apply(ctx, p, p.desired.PrometheusRule())
	}
	return err
}

// prune deletes the owned objects that this pass did not apply.
func (p *pass) prune(ctx context.Context) error {
	for _, watch := range watchesFor(p.Monitoring) {
		if watch.newPruneList == nil {
			continue
		}
		list := watch.newPruneList()
		err := p.cached.List(ctx, list, client.InNamespace(p.owner.Namespace), client.MatchingFields{ownerIndex: p.owner.Name}, client.UnsafeDisableDeepCopy)
		if err != nil {
			return fmt.Errorf("listing kind %s: %w", kindOf(watch.kind), err)
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(client.Object); ok && !p.wanted[idOf(object)] {
				return p.remove(ctx, object)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) remove(ctx context.Context, object client.Object) error {
	if !p.controls(object) || object.GetDeletionTimestamp() != nil {
		return nil
	}
	if p.owner.Spec.Paused {
		p.seen.HeldBack = true
		return nil
	}
	err := p.API.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
	// The cache may go on showing the object for a moment.
	p.log[idOf(object)] = unknownVersion
	if client.IgnoreNotFound(err) != nil {
		return writeError(object, err)
	}
	return nil
}
