package scope

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const retryPeriod = 3 * time.Second

// Subscriber says what a namespace's cache holds, and hears its events.
type Subscriber interface {
	// Register starts informers and adds indexes, before the cache runs.
	Register(ctx context.Context, informers cache.Cache) error
	// Subscribe adds event handlers, once the cache has synced. ctx ends with the cache.
	Subscribe(ctx context.Context, informers cache.Cache) error
}

// Caches runs one cache for each namespace. controller-runtime's own multi-namespace cache syncs as
// a whole, so one forbidden namespace would stop them all.
type Caches struct {
	Namespaces []string
	Config     *rest.Config
	Options    cache.Options
	// API reads past the caches.
	API client.Reader

	mutex  sync.RWMutex
	synced map[string]cache.Cache
}

// For returns the synced cache that holds a namespace, if there is one.
func (c *Caches) For(namespace string) (client.Reader, bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	if all, ok := c.synced[metav1.NamespaceAll]; ok {
		return all, true
	}
	reader, ok := c.synced[namespace]
	return reader, ok
}

// Synced returns every cache that has synced.
func (c *Caches) Synced() []cache.Cache {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return slices.Collect(maps.Values(c.synced))
}

// Run serves each namespace whenever it can be read, until ctx ends.
func (c *Caches) Run(ctx context.Context, subscriber Subscriber) {
	var group sync.WaitGroup
	for _, namespace := range c.Namespaces {
		group.Go(func() {
			ctx := log.IntoContext(ctx, log.FromContext(ctx).WithValues("watchNamespace", namespace))
			var reported time.Time
			wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
				if err := c.serve(ctx, namespace, subscriber); ctx.Err() == nil && time.Since(reported) > time.Minute {
					reported = time.Now()
					log.FromContext(ctx).Error(err, "Cannot serve a namespace: it will be served once it exists and the operator has its role there")
				}
			}, retryPeriod, 0.2, true)
		})
	}
	group.Wait()
}

// serve runs a namespace's cache until it is refused, and returns why it stopped.
func (c *Caches) serve(ctx context.Context, namespace string, subscriber Subscriber) error {
	if namespace != metav1.NamespaceAll {
		// Any other error is left to the watches: a role need not allow reading the namespace.
		if err := c.API.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
			return err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	options := c.Options
	if namespace != metav1.NamespaceAll {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	options.DefaultWatchErrorHandler = func(ctx context.Context, reflector *toolscache.Reflector, err error) {
		if apierrors.IsForbidden(err) {
			stop(err)
		} else if ctx.Err() == nil {
			toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
		}
	}
	informers, err := cache.New(c.Config, options)
	if err != nil {
		return fmt.Errorf("creating the cache: %w", err)
	}
	if err := subscriber.Register(ctx, informers); err != nil {
		return err
	}
	go func() { stop(errors.Join(errors.New("the cache stopped"), informers.Start(ctx))) }()
	if !informers.WaitForCacheSync(ctx) {
		return context.Cause(ctx)
	}

	c.setSynced(namespace, informers)
	defer c.setSynced(namespace, nil)
	if err := subscriber.Subscribe(ctx, informers); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Serving")
	<-ctx.Done()
	return context.Cause(ctx)
}

func (c *Caches) setSynced(namespace string, informers cache.Cache) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if informers == nil {
		delete(c.synced, namespace)
		return
	}
	if c.synced == nil {
		c.synced = map[string]cache.Cache{}
	}
	c.synced[namespace] = informers
}

var servedDesc = prometheus.NewDesc("memcached_operator_namespace_served",
	"Whether the operator can serve a namespace of WATCH_NAMESPACE. An empty name is the whole cluster.",
	[]string{"watch_namespace"}, nil)

// Describe implements prometheus.Collector.
func (c *Caches) Describe(descs chan<- *prometheus.Desc) {
	descs <- servedDesc
}

// Collect implements prometheus.Collector.
func (c *Caches) Collect(metrics chan<- prometheus.Metric) {
	for _, namespace := range c.Namespaces {
		served := 0.0
		if _, ok := c.For(namespace); ok {
			served = 1
		}
		metrics <- prometheus.MustNewConstMetric(servedDesc, prometheus.GaugeValue, served, namespace)
	}
}
