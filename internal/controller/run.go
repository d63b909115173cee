package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/workqueue"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/controller/podlinks"
	"github.com/example/memcached-operator/internal/controller/scope"
	"github.com/example/memcached-operator/internal/controller/upgradeable"
)

const (
	syncAllowance = 30 * time.Second
	// reconcileTimeout frees a worker from a request that hangs.
	reconcileTimeout = 2 * time.Minute
)

// run runs the controllers until ctx ends, and starts them again whenever the cluster's optional APIs
// change. That is the simple way to watch a kind that was installed later, and writes nothing twice.
func (r *MemcachedReconciler) run(ctx context.Context, mgr manager.Manager) error {
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	for {
		apis, ok := awaitAPIs(ctx, discoveryClient)
		if !ok {
			return nil
		}
		unchanged, stop := context.WithCancel(ctx)
		go func() {
			defer stop()
			awaitChange(unchanged, discoveryClient, apis)
		}()
		err := r.runWith(unchanged, mgr, apis)
		stop()
		if err != nil || ctx.Err() != nil {
			return err
		}
		log.FromContext(ctx).Info("The cluster's APIs have changed, so the controllers start again")
	}
}

func (r *MemcachedReconciler) runWith(ctx context.Context, mgr manager.Manager, apis optionalAPIs) error {
	watcher, err := client.NewWithWatch(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	s := &shared{api: r.Client, watcher: watcher, objects: newObjectManager(r.Client), events: mgr.GetEventRecorder(fieldManager), environment: r.Options.Environment}
	s.environment.AssignsUIDs, s.environment.PrefersSameNode, s.environment.Monitoring = apis.openShift, apis.prefersSameNode, apis.monitoring
	options := informerOptions(s.objects)
	options.HTTPClient, options.Scheme, options.Mapper = mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper()
	s.informers = &scope.Informers{Namespaces: r.Options.Namespaces, Config: mgr.GetConfig(), Options: options, API: r.Client}
	s.nodes = &nodeWatch{
		lifetime: ctx, config: mgr.GetConfig(), api: r.Client, changed: func() { s.requeueRouted(ctx) },
		options: ctrlcache.Options{HTTPClient: options.HTTPClient, Scheme: options.Scheme, Mapper: options.Mapper},
	}
	r.shared = s
	r.serving.Store(s.informers)
	for _, collector := range []prometheus.Collector{s.informers, fleet{s.informers}} {
		if err := metrics.Registry.Register(collector); err != nil {
			return err
		}
		defer metrics.Registry.Unregister(collector)
	}

	var caches, pairing controller.Controller
	if caches, s.memcachedQueue, err = r.newController(mgr, "memcached", r); err != nil {
		return err
	}
	if pairing, s.membersQueue, err = r.newController(mgr, "members", &membersReconciler{s}); err != nil {
		return err
	}
	s.links = podlinks.New(ctx, func(cache types.NamespacedName) {
		s.membersQueue.Add(reconcile.Request{NamespacedName: cache})
		s.memcachedQueue.Add(reconcile.Request{NamespacedName: cache})
	})
	// The controllers wait for no informer: each namespace joins when its own have synced.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return caches.Start(ctx) })
	group.Go(func() error { return pairing.Start(ctx) })
	go s.informers.Run(ctx, s.fill)
	if r.Options.OperatorCondition != "" {
		go s.reportUpgradeable(ctx)
	}
	return group.Wait()
}

// requeueRouted waits a little, since nodes change many at a time.
func (s *shared) requeueRouted(ctx context.Context) {
	_ = fleet{s.informers}.visit(ctx, func(cache *cachev1alpha1.Memcached) {
		if cache.Spec.Router != nil {
			s.membersQueue.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(cache)}, time.Second)
		}
	})
}

// newController makes the queue itself, so that it can be filled before the controller has started.
func (r *MemcachedReconciler) newController(mgr manager.Manager, name string, reconciler reconcile.Reconciler) (controller.Controller, queue, error) {
	requests := priorityqueue.New(name, func(options *priorityqueue.Opts[reconcile.Request]) { options.RateLimiter = newBackoff() })
	made, err := controller.NewUnmanaged(name, controller.Options{
		Reconciler:              quietConflicts(reconciler),
		NewQueue:                func(string, workqueue.TypedRateLimiter[reconcile.Request]) queue { return requests },
		Logger:                  mgr.GetLogger(),
		MaxConcurrentReconciles: r.Options.MaxConcurrentReconciles,
		ReconciliationTimeout:   reconcileTimeout,
		SkipNameValidation:      new(true),
	})
	if err != nil {
		return nil, nil, fmt.Errorf("creating the %s controller: %w", name, err)
	}
	return made, requests, nil
}

func (s *shared) reportUpgradeable(ctx context.Context) {
	condition, err := upgradeable.Condition(s.api)
	if err != nil {
		log.FromContext(ctx).Error(err, "Running without an OperatorCondition")
		return
	}
	// Before the informers have synced, every rollout would seem to be over. A namespace that stays
	// forbidden must not hold the answer up for ever.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, syncAllowance, true, func(context.Context) (bool, error) {
		return len(s.informers.Synced()) == len(s.informers.Namespaces), nil
	})
	(&upgradeable.Reporter{Condition: condition, Progressing: fleet{s.informers}.progressing}).Run(ctx)
}
