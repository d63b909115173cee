package controller

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/controller/podlinks"
	"github.com/example/memcached-operator/internal/controller/scope"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// electionAllowance spares a replica that leads at once from standing by first.
	electionAllowance = 2 * time.Second
	// standbyOverlap lets a new leader fill its informers, and connect to the pods, before it is alone.
	standbyOverlap = 30 * time.Second
)

// standby takes failed copies out of the tables while its replica does not lead. A node that dies with the leader on
// it is noticed by Kubernetes only after a minute, and a failover must take a second. The two may race, since a
// table changes only by a conditional write.
type standby struct {
	owner   *MemcachedReconciler
	manager manager.Manager

	shared
	// latest has the last table that it has seen of each cache, by which it knows one that was put back.
	latest byCache[seenTable]
}

type seenTable struct {
	cache types.UID
	epoch int64
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*standby) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable.
func (s *standby) Start(ctx context.Context) error {
	mgr := s.manager
	select {
	case <-time.After(electionAllowance):
	case <-mgr.Elected():
		return nil
	case <-ctx.Done():
		return nil
	}
	ctx, stop := context.WithCancel(ctrl.LoggerInto(ctx, mgr.GetLogger().WithName("standby")))
	defer stop()
	go func() {
		select {
		case <-mgr.Elected():
			time.AfterFunc(standbyOverlap, stop)
		case <-ctx.Done():
		}
	}()

	failover, requests, err := s.owner.newController(mgr, "standby", s)
	if err != nil {
		return err
	}
	s.api, s.events, s.membersQueue = s.owner.Client, mgr.GetEventRecorder(fieldManager), requests
	s.links = podlinks.New(ctx, func(cache types.NamespacedName) { requests.Add(reconcile.Request{NamespacedName: cache}) })
	s.informers = &scope.Informers{Namespaces: s.owner.Options.Namespaces, Config: mgr.GetConfig(), API: s.api, Options: ctrlcache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: ownSelector(nil), DefaultTransform: ctrlcache.TransformStripManagedFields(),
	}}
	go s.informers.Run(ctx, s.watchTables)
	return failover.Start(ctx)
}

// tableWatches are the tables and the keys of a namespace.
type tableWatches struct {
	client.Reader
	subscribe func() error
}

func (w tableWatches) Subscribe() error { return w.subscribe() }
func (tableWatches) WakeAll()           {}

// watchTables is a scope.Fill.
func (s *standby) watchTables(ctx context.Context, _ string, informers ctrlcache.Cache) (scope.Watches, error) {
	tables, keys := &corev1.ConfigMap{}, &corev1.Secret{}
	for _, kind := range []client.Object{tables, keys} {
		if _, err := informers.GetInformer(ctx, kind); err != nil {
			return nil, err
		}
	}
	toOwner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: ownerName(object)}}}
	})
	return tableWatches{informers, func() error {
		return errors.Join(
			source.Kind[client.Object](informers, tables, toOwner).Start(ctx, s.membersQueue),
			source.Kind[client.Object](informers, keys, toOwner).Start(ctx, s.membersQueue))
	}}, nil
}

// Reconcile follows a cache's table, and stores the next if a copy has failed.
func (s *standby) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	informers, served := s.informers.For(request.Namespace)
	if !served {
		return ctrl.Result{}, nil
	}
	cache := &cachev1alpha1.Memcached{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}}
	cache.Spec.Router = &cachev1alpha1.Router{}
	configMap, keys := &corev1.ConfigMap{}, &corev1.Secret{}
	for name, into := range map[string]client.Object{resources.TableName(cache): configMap, resources.KeysName(cache): keys} {
		if err := informers.Get(ctx, client.ObjectKey{Namespace: cache.Namespace, Name: name}, into); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, err
		}
	}
	stored := s.tableOf(cache, configMap)
	if stored == nil {
		// The links stay while the informer is only behind the standby's own write.
		if configMap.UID == "" {
			s.links.Sync(request.NamespacedName, nil, nil)
		}
		if keys.UID == "" {
			s.latest.set(request.NamespacedName, seenTable{})
		}
		return ctrl.Result{}, nil
	}
	s.follow(request.NamespacedName, keys.Data, stored)

	decision := routed.Failover(time.Now(), stored, s.replicas(request.NamespacedName))
	if decision.Table == nil {
		return ctrl.Result{RequeueAfter: decision.Recheck}, nil
	}
	step := members.SaveDecision(configMap, decision)
	if err := s.take(ctx, step); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	s.follow(request.NamespacedName, keys.Data, decision.Table)
	s.latest.set(request.NamespacedName, seenTable{cache.UID, decision.Table.Epoch})
	s.announceStep(cache, step)
	return ctrl.Result{}, nil
}

// tableOf gives the cache its UID. It is nil for a table that only the leader can deal with.
func (s *standby) tableOf(cache *cachev1alpha1.Memcached, configMap *corev1.ConfigMap) *table.Table {
	owner := metav1.GetControllerOfNoCopy(configMap)
	stored, err := table.Decode([]byte(configMap.Data[members.TableKey]))
	if err != nil || owner == nil || owner.Kind != cachev1alpha1.Kind || owner.Name != cache.Name {
		return nil
	}
	cache.UID = owner.UID
	key := client.ObjectKeyFromObject(cache)
	if latest := s.latest.get(key); latest.cache == cache.UID && latest.epoch > stored.Epoch {
		return nil
	}
	s.latest.set(key, seenTable{cache.UID, stored.Epoch})
	return stored
}

// follow keeps a control connection to each pod of a table, and passes the table on. Routers get it from those pods.
func (s *standby) follow(cache client.ObjectKey, keys contract.Keys, current *table.Table) {
	var pods []podlinks.Pod
	orders := contract.Orders{FromStandby: true, Table: current.Encode()}
	for _, member := range current.Members {
		for _, c := range member.Copies {
			if !current.Updating {
				pods = append(pods, podlinks.Pod{UID: types.UID(c.Pod), Address: control.Address(c.IP), Orders: orders})
			}
		}
	}
	s.links.Sync(cache, keys, pods)
}

func (s *standby) replicas(cache client.ObjectKey) map[string]contract.ReplicaReport {
	reports, _ := s.links.Reports(cache)
	replicas := map[string]contract.ReplicaReport{}
	for _, report := range reports {
		for _, replica := range report.Replicas {
			replicas[replica.Pod] = replica
		}
	}
	return replicas
}
