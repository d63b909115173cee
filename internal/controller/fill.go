package controller

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/example/memcached-operator/internal/controller/scope"
	"github.com/example/memcached-operator/internal/owned"
)

// wakeTimeout frees a worker from a kind that does not sync. The informer goes on, for the next try.
const wakeTimeout = 10 * time.Second

// namespaceWatches are one namespace's informers. One costs over 100 KiB when empty, so a kind that only some
// caches have is dormant while the namespace has none of it. The first Get wakes it, and the operator
// gets every object before it creates it.
type namespaceWatches struct {
	*shared
	cache ctrlcache.Cache
	// lifetime ends with the informers.
	lifetime context.Context
	filled   []watch
	// dormant has the other watches, by kind. Those that wake stay in it.
	dormant   map[string]*dormantWatch
	wakingAll sync.Once
}

type dormantWatch struct {
	kind    client.Object
	isAwake atomic.Bool
	// activate adds the index and the event handler, once the informer has synced.
	activate func() error
}

// fill is a scope.Fill. It takes one kind at a time: an API server that cannot stream sends each list
// whole, which takes several times the memory that the informer keeps.
func (s *shared) fill(ctx context.Context, namespace string, cache ctrlcache.Cache) (scope.Watches, error) {
	watches := watchesFor(s.environment.Monitoring)
	// Rights come first: a dormant kind would be refused only once it wakes, and controller-runtime's
	// multi-namespace cache never frees an informer that has not synced.
	for _, watch := range watches {
		if err := s.refusal(ctx, namespace, watch.kind); err != nil {
			return nil, err
		}
	}
	w := &namespaceWatches{shared: s, cache: cache, lifetime: ctx, dormant: map[string]*dormantWatch{}}
	for _, watch := range watches {
		if watch.onDemand && s.isUnused(ctx, namespace, watch.kind) {
			w.dormant[owned.Kind(watch.kind)] = w.newDormant(watch)
		} else {
			w.filled = append(w.filled, watch)
		}
	}
	for _, watch := range w.filled {
		if err := w.awaitSync(ctx, watch.kind); err != nil {
			return nil, err
		}
		if err := watch.addIndex(ctx, cache); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *namespaceWatches) newDormant(watch watch) *dormantWatch {
	dormant := &dormantWatch{kind: watch.kind}
	dormant.activate = sync.OnceValue(func() error {
		if err := watch.addIndex(w.lifetime, w.cache); err != nil {
			return err
		}
		dormant.isAwake.Store(true)
		return w.subscribe(w.lifetime, w.cache, watch)
	})
	return dormant
}

// awaitSync starts a kind's informer, unless it runs.
func (w *namespaceWatches) awaitSync(ctx context.Context, kind client.Object) error {
	if w.lifetime.Err() != nil {
		return context.Cause(w.lifetime)
	}
	// GetInformer's own wait polls, which would add a tenth of a second for each kind.
	informer, err := w.cache.GetInformer(ctx, kind, ctrlcache.BlockUntilSynced(false))
	if err == nil {
		select {
		case <-informer.HasSyncedChecker().Done():
			return nil
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-w.lifetime.Done():
			err = context.Cause(w.lifetime)
		}
	}
	return fmt.Errorf("watching kind %s: %w", owned.Kind(kind), err)
}

// Subscribe implements scope.Watches.
func (w *namespaceWatches) Subscribe() error {
	for _, watch := range w.filled {
		if err := w.subscribe(w.lifetime, w.cache, watch); err != nil {
			return err
		}
	}
	return nil
}

func (w *namespaceWatches) wake(ctx context.Context, dormant *dormantWatch) error {
	if !dormant.isAwake.Load() {
		if err := w.awaitSync(ctx, dormant.kind); err != nil {
			return err
		}
	}
	return dormant.activate()
}

// WakeAll implements scope.Watches.
func (w *namespaceWatches) WakeAll() {
	w.wakingAll.Do(func() {
		for _, dormant := range w.dormant {
			go func() {
				if err := w.wake(w.lifetime, dormant); err != nil && w.lifetime.Err() == nil {
					log.FromContext(w.lifetime).Error(err, "Cannot look for objects to prune")
				}
			}()
		}
	})
}

// Get implements client.Reader.
func (w *namespaceWatches) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if dormant := w.dormant[owned.Kind(into)]; dormant != nil {
		ctx, cancel := context.WithTimeout(ctx, wakeTimeout)
		defer cancel()
		if err := w.wake(ctx, dormant); err != nil {
			return err
		}
	}
	return w.cache.Get(ctx, key, into, options...)
}

// List implements client.Reader. It finds nothing of a dormant kind, and does not wake it.
func (w *namespaceWatches) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	kind := strings.TrimSuffix(reflect.TypeOf(into).Elem().Name(), "List")
	if dormant := w.dormant[kind]; dormant != nil && !dormant.isAwake.Load() {
		return nil
	}
	return w.cache.List(ctx, into, options...)
}
