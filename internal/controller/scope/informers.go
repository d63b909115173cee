package scope

import (
	"cmp"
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

// Fill adds a namespace's informers to a running cache, and returns once they have synced. ctx ends with them.
type Fill func(ctx context.Context, namespace string, informers cache.Cache) (Watches, error)

// Watches are the informers of one namespace.
type Watches interface {
	client.Reader
	// Subscribe adds the event handlers. By then For returns these informers.
	Subscribe() error
	// WakeAll starts the informers that Fill left for later, and does not wait for them.
	WakeAll()
}

// Informers runs a set of informers for each namespace. controller-runtime's own multi-namespace cache syncs as
// a whole, so one forbidden namespace would stop them all.
type Informers struct {
	Namespaces []string
	Config     *rest.Config
	Options    cache.Options
	// API reads past the informers.
	API client.Reader

	mutex  sync.RWMutex
	synced map[string]Watches
	// forbidden has, for a namespace, the refusal that ended the last try to serve it.
	forbidden map[string]error
}

// Check fails while no namespace is served, and a refusal is the cause. It passes on nil, which serves none yet.
func (i *Informers) Check() error {
	if i == nil {
		return nil
	}
	i.mutex.RLock()
	defer i.mutex.RUnlock()
	for _, namespace := range i.Namespaces {
		if err := i.forbidden[namespace]; err != nil && len(i.synced) == 0 {
			return fmt.Errorf("no namespace is served, since the operator may not list or watch a kind that it needs: %w", err)
		}
	}
	return nil
}

func (i *Informers) noteEnd(namespace string, err error) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.forbidden == nil {
		i.forbidden = map[string]error{}
	}
	if delete(i.forbidden, namespace); apierrors.IsForbidden(err) {
		i.forbidden[namespace] = err
	}
}

// For returns the informers that hold a namespace, if they have synced.
func (i *Informers) For(namespace string) (Watches, bool) {
	i.mutex.RLock()
	defer i.mutex.RUnlock()
	if all, ok := i.synced[metav1.NamespaceAll]; ok {
		return all, true
	}
	reader, ok := i.synced[namespace]
	return reader, ok
}

// Synced returns every set of informers that has synced.
func (i *Informers) Synced() []Watches {
	i.mutex.RLock()
	defer i.mutex.RUnlock()
	return slices.Collect(maps.Values(i.synced))
}

// Run serves each namespace whenever it can be read, until ctx ends.
func (i *Informers) Run(ctx context.Context, fill Fill) {
	var group sync.WaitGroup
	for _, namespace := range i.Namespaces {
		group.Go(func() {
			ctx := log.IntoContext(ctx, log.FromContext(ctx).WithValues("watchNamespace", namespace))
			var reported time.Time
			wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
				err := i.serve(ctx, namespace, fill)
				i.noteEnd(namespace, err)
				if ctx.Err() != nil || time.Since(reported) < time.Minute {
					return
				}
				reported = time.Now()
				if unready := i.Check(); unready != nil {
					log.FromContext(ctx).Error(unready, "Serving no namespace at all: give the operator the role of this release")
				} else if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
					log.FromContext(ctx).Error(err, "Cannot serve a namespace: it will be served once it exists and the operator has its role there")
				} else {
					log.FromContext(ctx).Error(err, "Cannot serve a namespace; trying again")
				}
			}, retryPeriod, 0.2, true)
		})
	}
	group.Wait()
}

// serve runs a namespace's informers until one is refused, and returns why they stopped.
func (i *Informers) serve(ctx context.Context, namespace string, fill Fill) error {
	if namespace != metav1.NamespaceAll {
		// Any other error is left to the watches: a role need not allow reading the namespace.
		if err := i.API.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
			return err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	options := i.Options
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
	informers, err := cache.New(i.Config, options)
	if err != nil {
		return fmt.Errorf("creating the informers: %w", err)
	}
	go func() { stop(errors.Join(errors.New("the informers stopped"), informers.Start(ctx))) }()
	if !informers.WaitForCacheSync(ctx) {
		return context.Cause(ctx)
	}
	watches, err := fill(ctx, namespace, informers)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}

	i.setSynced(namespace, watches)
	defer i.setSynced(namespace, nil)
	if err := watches.Subscribe(); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Serving")
	<-ctx.Done()
	return context.Cause(ctx)
}

func (i *Informers) setSynced(namespace string, informers Watches) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if informers == nil {
		delete(i.synced, namespace)
		return
	}
	if i.synced == nil {
		i.synced = map[string]Watches{}
	}
	i.synced[namespace] = informers
}

var servedDesc = prometheus.NewDesc("memcached_operator_namespace_served",
	"Whether the operator can serve a namespace of WATCH_NAMESPACE. An empty name is the whole cluster.",
	[]string{"watch_namespace"}, nil)

// Describe implements prometheus.Collector.
func (i *Informers) Describe(descs chan<- *prometheus.Desc) {
	descs <- servedDesc
}

// Collect implements prometheus.Collector.
func (i *Informers) Collect(metrics chan<- prometheus.Metric) {
	for _, namespace := range i.Namespaces {
		served := 0.0
		if _, ok := i.For(namespace); ok {
			served = 1
		}
		metrics <- prometheus.MustNewConstMetric(servedDesc, prometheus.GaugeValue, served, namespace)
	}
}
