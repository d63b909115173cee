// Package controller has the operator's two controllers. One keeps each Memcached's objects and its
// status. The other pairs pods with members, and never waits for the first.
package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/controller/scope"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/members/frozen"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/status"
)

// Options are what the controllers take from the manager's flags and environment.
type Options struct {
	Namespaces              []string
	MaxConcurrentReconciles int
	Environment             resources.Environment
	// OperatorCondition is set only under an OLM that reads one.
	OperatorCondition string
}

// MemcachedReconciler reconciles Memcached resources.
type MemcachedReconciler struct {
	// Client must not be cached.
	Client  client.Client
	Options Options

	*shared
	// serving is nil in a standby.
	serving atomic.Pointer[scope.Informers]
}

// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds/status;memcacheds/finalizers,verbs=update
// Where the API server checks owner references, as on OpenShift, adopting an object takes the right to delete it.
// +kubebuilder:rbac:groups=apps,resources=deployments;daemonsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services;secrets;endpoints;configmaps,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=servicemonitors;prometheusrules,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get;list;watch;create;patch;delete
// OpenShift asks for this of whoever lists cluster IPs in an EndpointSlice or an Endpoints object.
// +kubebuilder:rbac:groups="",resources=endpoints/restricted,verbs=create
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices/restricted,verbs=create
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// SetupWithManager has the manager run both controllers while it leads, and watch for failures until then.
func (r *MemcachedReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return errors.Join(
		mgr.AddReadyzCheck("namespaces", func(*http.Request) error { return r.serving.Load().Check() }),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return r.run(ctrl.LoggerInto(ctx, mgr.GetLogger()), mgr) })),
		mgr.Add(&standby{owner: r, manager: mgr}),
	)
}

// Reconcile observes a cache, builds the objects that it should have, syncs them, and writes its status.
func (r *MemcachedReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	informers, served := r.informers.For(request.Namespace)
	if !served {
		// Every resource of the namespace is queued again when it is served.
		return ctrl.Result{}, nil
	}
	objects, cache := r.objects.Open(informers, request.NamespacedName), &cachev1alpha1.Memcached{}
	defer objects.Close()
	if exists, err := objects.ReadOwner(ctx, cache); err != nil {
		return ctrl.Result{}, err
	} else if !exists {
		r.syncFailures.set(request.NamespacedName, nil)
		r.ansibleChecked.set(request.NamespacedName, "")
		r.writtenEpochs.set(request.NamespacedName, 0)
		return ctrl.Result{}, nil
	}
	objects.ExpectNew = isNew(cache)

	seen, err := r.observe(ctx, informers, objects, cache)
	if err != nil {
		return ctrl.Result{}, err
	}
	if released, err := r.settleFinalizer(ctx, objects, cache, seen.Deployment); err != nil || released {
		return ctrl.Result{}, err
	}
	if err := r.recordDefaultAccess(ctx, objects, cache); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	synced := r.buildAndSync(ctx, objects, cache, seen)
	if synced.err != nil {
		// The first failure stays the one to report, and brings the next try.
		if err := r.followNetworkPolicy(ctx, objects, cache, &synced); err != nil {
			ctrl.LoggerFrom(ctx).V(1).Info("The network policies are held back too", "error", err)
		}
	}
	r.announceChanges(cache, synced.Changes)
	if slices.ContainsFunc(synced.Changes, func(change owned.Change) bool { return change.Action == owned.Adopted }) {
		// A restore may have brought objects of any kind, which are pruned if the spec has no place for them.
		informers.WakeAll()
	}
	failed := r.syncFailures.record(request.NamespacedName, cmp.Or(synced.err, r.followUp(ctx, objects, cache, synced)))
	if failed.isFreshConflict() {
		// The observation was out of date, so it is no ground for a status either.
		return failed.result(0)
	}
	holdsFor, err := r.writeStatus(ctx, objects, cache, synced, failed)
	if err != nil {
		return ctrl.Result{}, err
	}
	return failed.result(soonest(holdsFor, synced.holdsFor()))
}

// followUp makes the writes that are no object of the spec.
func (r *MemcachedReconciler) followUp(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached, synced syncOutcome) (err error) {
	switch {
	case !synced.isApplied():
		err = errors.Join(r.followSecrets(ctx, objects, cache, synced.Live), keepTable(ctx, objects, cache, synced.observation))
	case !cache.Spec.Paused && synced.Deployment != nil:
		err = r.finishAnsibleTakeover(ctx, cache, synced.Deployment)
	}
	return errors.Join(err, r.refreshVolumes(ctx, synced.observation))
}

// keepTable makes a lost table's ConfigMap again while the spec is held back, since no copy can take over without it.
// The pods of 0.2.0 would start again, empty, so theirs waits.
func keepTable(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached, seen observation) error {
	if cache.Spec.Router == nil || seen.table != nil || seen.Deployment == nil || resources.MakesFrozenPods(seen.Deployment) {
		return nil
	}
	_, err := objects.Sync(ctx, owned.Goal{Objects: resources.Present(resources.EmptyTable(cache))})
	return err
}

// isNew is true where the operator is about to create a resource's objects for the first time.
func isNew(cache *cachev1alpha1.Memcached) bool {
	return cache.Status.ObservedGeneration < 0 && !cache.Spec.Paused && cache.DeletionTimestamp == nil
}

// syncOutcome is what became of building and syncing.
type syncOutcome struct {
	// observation has the objects as the writes left them.
	observation
	owned.Result
	// desired is nil where the spec or a Secret is invalid.
	desired *resources.Desired
	err     error
}

func (o syncOutcome) isApplied() bool {
	return o.err == nil && !o.HeldBack
}

// memberServices are as the sync left them. Until one has succeeded, there may be more than the spec has.
func (o syncOutcome) memberServices() []*corev1.Service {
	if o.isApplied() {
		return slices.Clone(o.Members)
	}
	return slices.Concat(o.services, o.Members)
}

func (o syncOutcome) holdsFor() (duration time.Duration) {
	if o.Secrets != nil {
		duration = secretPoll
	}
	if o.desired != nil {
		duration = soonest(duration, o.desired.HoldsFor)
	}
	return duration
}

func (r *MemcachedReconciler) buildAndSync(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached, seen observation) syncOutcome {
	outcome := syncOutcome{observation: seen}
	if outcome.Secrets, outcome.err = r.readSecrets(ctx, cache.Namespace, resources.SecretNames(cache, seen.Live)); outcome.err != nil {
		return outcome
	}
	// A second round builds what needs the cluster IPs of the Services that the first one created.
	for range 2 {
		if outcome.desired, outcome.err = resources.Build(cache, r.environment, outcome.Live); outcome.err != nil {
			break
		}
		result, err := objects.Sync(ctx, owned.Goal{
			Objects: outcome.desired.Objects, Keep: outcome.desired.Keep, Prunable: seen.prunable, Paused: cache.Spec.Paused,
		})
		outcome.Changes, outcome.HeldBack = append(outcome.Changes, result.Changes...), result.HeldBack
		outcome.err = cmp.Or(err, outcome.findObjects(ctx, objects, cache))
		if !outcome.isApplied() || !outcome.desired.Incomplete {
			break
		}
	}
	return outcome
}

// writeStatus returns how long the status will hold if nothing changes, or zero for ever.
func (r *MemcachedReconciler) writeStatus(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached, synced syncOutcome, failed *failure) (time.Duration, error) {
	stored := cache.Status.DeepCopy()
	state, err := r.memberState(ctx, cache, synced.Deployment, synced.table, slices.Concat(synced.Pods, synced.RouterPods), synced.memberServices())
	if err != nil {
		return 0, err
	}
	pairing := frozen.Next(state)
	seen := status.Observation{
		Now:             time.Now(),
		Deployment:      synced.Deployment,
		Pods:            synced.Pods,
		Routers:         synced.Routers,
		RouterPods:      synced.RouterPods,
		NodeRouters:     synced.NodeRouters,
		PrefersSameNode: r.environment.PrefersSameNode,
		RouterUpdate:    r.environment.WaitingUpdate(cache, synced.RouterWorkload()),
		Faults:          slices.Concat(deletionFaults(cache), failed.faults(), r.pairingFailures.get(client.ObjectKeyFromObject(cache)).faults()),
		HeldBack:        synced.HeldBack,
		IsOpen:          resources.IsOpen(cache, synced.Live),
		MemberWait:      pairing.Waiting,
		Shortage:        shortageOf(pairing, stored),
		Update:          r.environment.WaitingUpdate(cache, synced.Deployment),
	}
	seen.HoldsClientsBack = resources.HoldsClientsBack(cache, synced.Live)
	if fault := pairing.Fault; fault != nil {
		seen.Faults = append(seen.Faults, status.Fault{Cause: status.Cause(*fault)})
	}
	cache.Status.Import, seen.Import, seen.ImportIsReady = importOf(pairing, stored, cache.Generation)
	if seen.Import != nil && !synced.isApplied() {
		// What the import has reached may be the step of an earlier spec.
		seen.ImportIsReady = false
	}
	cache.Status.Members = state.Describe(pairing, stored.Members)
	cache.Status.Selector = labels.Set(resources.ScaleSelector(cache, synced.Deployment)).String()
	if synced.isApplied() {
		addresses := synced.desired.Addresses
		cache.Status.Discovery, cache.Status.Endpoints, cache.Status.Binding = addresses.Discovery, addresses.Endpoints, addresses.Binding
		seen.MemoryNeed = synced.desired.MemoryNeed
	}
	dropAnsibleConditions(&cache.Status)
	holdsFor := status.Update(cache, seen)
	if router := cache.Status.Router; router != nil {
		router.Move, router.LastMove = pairing.Move, pairing.LastMove
		if pairing.TableLags && stored.Router != nil {
			router.Move, router.LastMove = stored.Router.Move, stored.Router.LastMove
		}
		unsecured := state.Unsecured()
		if resources.HasOptionalLogin(&cache.Spec) {
			router.ConnectionsWithoutLogin = &unsecured.NoLogin
		}
		if resources.HasOptionalTLS(&cache.Spec) {
			router.ConnectionsWithoutTLS = &unsecured.NoTLS
		}
	}
	if !equality.Semantic.DeepEqual(stored, &cache.Status) {
		if err := objects.Record(cache, r.Client.Status().Update(ctx, cache)); err != nil {
			return 0, client.IgnoreNotFound(fmt.Errorf("writing the status: %w", err))
		}
		r.announceStatus(cache, stored)
	}
	return soonest(holdsFor, pairing.Recheck), nil
}

// shortageOf goes by the last status while the table is not known.
func shortageOf(pairing members.Plan, stored *cachev1alpha1.MemcachedStatus) *status.Cause {
	switch last := meta.FindStatusCondition(stored.Conditions, cachev1alpha1.ConditionCopiesReady); {
	case pairing.Members != nil || pairing.Waiting == "":
		return (*status.Cause)(pairing.Shortage)
	case last == nil || !pairing.TableLags:
		return &status.Cause{Reason: cachev1alpha1.ReasonRefilling, Message: pairing.Waiting}
	case last.Status == metav1.ConditionTrue:
		return nil
	default:
		return &status.Cause{Reason: last.Reason, Message: last.Message}
	}
}

// importOf goes by the last status while the table is not known.
func importOf(pairing members.Plan, stored *cachev1alpha1.MemcachedStatus, generation int64) (_ *cachev1alpha1.ImportStatus, _ *status.Cause, isReady bool) {
	if state := pairing.Import; state != nil {
		return &state.ImportStatus, (*status.Cause)(&state.Fault), state.IsReady
	}
	last := meta.FindStatusCondition(stored.Conditions, cachev1alpha1.ConditionImportReady)
	if last == nil || pairing.Members != nil || pairing.Waiting == "" {
		return nil, nil, false
	}
	return stored.Import.DeepCopy(), &status.Cause{Reason: last.Reason, Message: last.Message}, last.Status == metav1.ConditionTrue && last.ObservedGeneration == generation
}

// soonest picks between two delays, of which zero means never.
func soonest(a, b time.Duration) time.Duration {
	if a <= 0 || b > 0 && b < a {
		return b
	}
	return a
}
