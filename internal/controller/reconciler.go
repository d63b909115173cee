// Package controller keeps each Memcached's objects as its spec asks: it observes, acts, and writes status once.
package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/status"
)

const (
	// obstacleRetry is how often to look at what no watch reports: a stranger's object, or a refusal.
	obstacleRetry = 10 * time.Second
	// conflictRetry follows a write that was based on a stale read.
	conflictRetry = 20 * time.Millisecond
)

// Caches gives the synced cache of a namespace.
type Caches interface {
	For(namespace string) (client.Reader, bool)
}

// Reconciler reconciles Memcached resources.
type Reconciler struct {
	// API is not cached.
	API         client.Client
	Caches      Caches
	Events      events.EventRecorder
	Environment resources.Environment
	Monitoring  Monitoring

	writes writeLogs
}

// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds/status;memcacheds/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=services;secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=servicemonitors;prometheusrules,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get;list;watch;create;patch;delete
// OpenShift asks for this of whoever lists cluster IPs in an EndpointSlice.
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices/restricted,verbs=create
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;patch;delete
// +kubebuilder:rbac:groups="",resources=pods/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// pass is one reconciliation of one resource.
type pass struct {
	*Reconciler
	cached client.Reader
	log    writeLog
	owner  *cachev1alpha1.Memcached
	// stored is the owner's status as it was read.
	stored *cachev1alpha1.MemcachedStatus
	// desired is nil while the spec is invalid.
	desired *resources.Cache
	// wanted are the objects that the spec yields.
	wanted map[objectID]bool
	// wantsMembers is true once the members' Services are applied, even if the cache lacks them.
	wantsMembers   bool
	secretVersions []string
	seen           status.Observation
	// recheck is how soon to look again if no event comes, or zero for never.
	recheck time.Duration
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached, served := r.Caches.For(request.Namespace)
	if !served {
		// Every resource of the namespace is queued again when it is served.
		return reconcile.Result{}, nil
	}
	p := &pass{Reconciler: r, cached: cached, log: r.writes.take(request.NamespacedName), owner: &cachev1alpha1.Memcached{}}
	err := p.read(ctx, request.NamespacedName, p.owner, true)
	if apierrors.IsNotFound(err) {
		return reconcile.Result{}, nil
	}
	if err == nil {
		err = p.run(ctx)
	}
	r.writes.keep(request.NamespacedName, p.log)
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.recheck}, nil
}

func (p *pass) run(ctx context.Context) error {
	p.stored = p.owner.Status.DeepCopy()
	p.wanted = map[objectID]bool{}
	p.resolveSpec()
	if err := p.observe(ctx); err != nil {
		return err
	}
	if released, err := p.settleFinalizer(ctx); err != nil || released {
		return err
	}
	for _, step := range []func(context.Context) error{p.applyObjects, p.pairMembers, p.followLogin, p.nudgePods} {
		if err := p.noteObstacle(step(ctx)); err != nil {
			return err
		}
	}
	return p.writeStatus(ctx)
}

func (p *pass) resolveSpec() {
	desired, errs := resources.Resolve(p.owner, p.Environment)
	if len(errs) > 0 {
		p.seen.Obstacle = &status.Cause{Reason: cachev1alpha1.ReasonInvalidSpec, Message: errs.ToAggregate().Error()}
	}
	p.desired = desired
}

func (p *pass) observe(ctx context.Context) (err error) {
	deployment := &appsv1.Deployment{}
	found, err := p.find(ctx, p.owner.Name, deployment)
	if err != nil {
		return err
	}
	if found && p.controls(deployment) {
		p.seen.Deployment = deployment
	}
	p.seen.Pods, err = p.listPods(ctx)
	return err
}

// obstacle is a failure that a person must mend, so it goes into the status.
type obstacle status.Cause

func (o *obstacle) Error() string { return o.Message }

// noteObstacle records an obstacle for the status, and passes on any other error.
func (p *pass) noteObstacle(err error) error {
	found, ok := errors.AsType[*obstacle](err)
	if !ok {
		return err
	}
	if p.seen.Obstacle == nil {
		p.seen.Obstacle = (*status.Cause)(found)
	}
	p.recheckIn(obstacleRetry)
	return nil
}

func (p *pass) recheckIn(delay time.Duration) {
	if delay > 0 && (p.recheck == 0 || delay < p.recheck) {
		p.recheck = delay
	}
}

func (p *pass) writeStatus(ctx context.Context) error {
	p.seen.Now = time.Now()
	p.seen.WaitingImages = p.Environment.WaitingImages(p.seen.Deployment)
	p.owner.Status.Selector = labels.Set(resources.Selector(p.owner)).String()
	p.recheckIn(status.Update(p.owner, p.seen))
	if equality.Semantic.DeepEqual(p.stored, &p.owner.Status) {
		return nil
	}
	if err := p.log.record(p.owner, p.API.Status().Update(ctx, p.owner)); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("writing the status: %w", err))
	}
	p.announceStatus()
	return nil
}
