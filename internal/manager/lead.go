package manager

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/example/memcached-operator/internal/controller"
	"github.com/example/memcached-operator/internal/manager/scope"
	"github.com/example/memcached-operator/internal/manager/upgradeable"
)

const (
	maxRetryDelay = 15 * time.Second
	syncAllowance = 30 * time.Second
	// passTimeout frees a worker from a request that hangs.
	passTimeout = 2 * time.Minute
)

// lead is all that only the leader does.
func lead(ctx context.Context, mgr manager.Manager, options Options) error {
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	// Starting afresh is the simple way to watch a kind that was installed later, and writes nothing twice.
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
		err := control(unchanged, mgr, options, apis)
		stop()
		if err != nil || ctx.Err() != nil {
			return err
		}
		log.FromContext(ctx).Info("The cluster's APIs have changed, so the controller starts again")
	}
}

// control runs the controller until ctx ends.
func control(ctx context.Context, mgr manager.Manager, options Options, apis optionalAPIs) error {
	environment := options.Environment
	environment.AssignsUIDs = apis.openShift

	cacheOptions, err := controller.CacheOptions()
	if err != nil {
		return err
	}
	cacheOptions.HTTPClient, cacheOptions.Scheme, cacheOptions.Mapper = mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper()
	caches := &scope.Caches{Namespaces: options.Namespaces, Config: mgr.GetConfig(), Options: cacheOptions, API: mgr.GetClient()}
	for _, collector := range []prometheus.Collector{caches, controller.Fleet{Caches: caches.Synced}} {
		if err := metrics.Registry.Register(collector); err != nil {
			return err
		}
		defer metrics.Registry.Unregister(collector)
	}

	if options.OperatorCondition != "" {
		go reportUpgradeable(ctx, mgr.GetClient(), caches)
	}

	events := mgr.GetEventRecorder("memcached-operator")
	loop, err := runtimecontroller.NewUnmanaged("memcached", runtimecontroller.Options{
		Reconciler: &controller.Reconciler{
			API:         mgr.GetClient(),
			Caches:      caches,
			Events:      events,
			Environment: environment,
			Monitoring:  apis.monitoring,
		},
		Logger:                  mgr.GetLogger(),
		MaxConcurrentReconciles: options.MaxConcurrentReconciles,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, maxRetryDelay),
		ReconciliationTimeout:   passTimeout,
		SkipNameValidation:      new(true),
	})
	if err != nil {
		return fmt.Errorf("creating the controller: %w", err)
	}
	// The controller waits for no cache: each namespace joins when its own has synced.
	err = loop.Watch(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		go caches.Run(ctx, &controller.Watches{Queue: queue, Monitoring: apis.monitoring, Events: events})
		return nil
	}))
	if err != nil {
		return err
	}
	return loop.Start(ctx)
}

func reportUpgradeable(ctx context.Context, api client.Client, caches *scope.Caches) {
	condition, err := upgradeable.Condition(api)
	if err != nil {
		log.FromContext(ctx).Error(err, "Running without an OperatorCondition")
		return
	}
	// Before the caches have synced, every rollout would seem to be over. A namespace that stays
	// forbidden must not hold the answer up for ever.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, syncAllowance, true, func(context.Context) (bool, error) {
		return len(caches.Synced()) == len(caches.Namespaces), nil
	})
	(&upgradeable.Reporter{Condition: condition, Progressing: controller.Fleet{Caches: caches.Synced}.Progressing}).Run(ctx)
}
