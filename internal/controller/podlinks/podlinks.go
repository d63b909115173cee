// Package podlinks keeps the manager's control connections to pods. Reconcilers set orders and read
// reports in memory, so none ever waits for a pod.
package podlinks

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/podstate"
)

const (
	dialTimeout = 3 * time.Second
	firstRetry  = 100 * time.Millisecond
	lastRetry   = 5 * time.Second
)

// Pod is one end of a link.
type Pod struct {
	UID     types.UID
	Address string
	Orders  contract.Orders
}

// Links has the connections of every cache.
type Links struct {
	lifetime context.Context
	changed  func(cache types.NamespacedName)

	mutex  sync.Mutex
	caches map[types.NamespacedName]*cacheLinks
}

type cacheLinks struct {
	keys  contract.Keys
	links map[types.UID]*link
}

type link struct {
	address string
	orders  contract.Outbox[contract.Orders]
	close   func()
	// report is nil while there is no connection.
	report *contract.Report
	// silence is nil unless the pod accepts connections and does not answer them.
	silence *podstate.Silence
}

// New returns links that last until ctx ends. It calls changed whenever a cache's reports have.
func New(ctx context.Context, changed func(cache types.NamespacedName)) *Links {
	return &Links{lifetime: ctx, changed: changed, caches: map[types.NamespacedName]*cacheLinks{}}
}

// Sync keeps a link to each of a cache's pods, and to no other. With nil keys it keeps the last that it
// was given, since a deleted cache's pods outlive its Secret.
func (l *Links) Sync(cache types.NamespacedName, keys contract.Keys, pods []Pod) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	group := l.caches[cache]
	if group == nil {
		group = &cacheLinks{}
	}
	if keys != nil {
		group.keys = keys
	}
	unwanted := group.links
	group.links = map[types.UID]*link{}
	for _, pod := range pods {
		kept := unwanted[pod.UID]
		if kept != nil && kept.address == pod.Address {
			delete(unwanted, pod.UID)
		} else {
			ctx, cancel := context.WithCancel(l.lifetime)
			kept = &link{address: pod.Address, close: cancel}
			go l.keepOpen(ctx, cache, pod.UID, group, kept)
		}
		pod.Orders.UID = string(pod.UID)
		kept.orders.Update(func(orders *contract.Orders) { *orders = pod.Orders })
		group.links[pod.UID] = kept
	}
	for _, link := range unwanted {
		link.close()
	}
	if l.caches[cache] = group; len(pods) == 0 {
		delete(l.caches, cache)
	}
}

// Reports returns the latest report of each of a cache's pods that is connected, and the silence of each that is unresponsive.
func (l *Links) Reports(cache types.NamespacedName) (map[types.UID]contract.Report, map[types.UID]podstate.Silence) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	group := l.caches[cache]
	if group == nil {
		return nil, nil
	}
	reports, unresponsive := map[types.UID]contract.Report{}, map[types.UID]podstate.Silence{}
	for uid, link := range group.links {
		if link.report != nil {
			reports[uid] = *link.report
		} else if link.silence != nil {
			unresponsive[uid] = *link.silence
		}
	}
	return reports, unresponsive
}

func (l *Links) keepOpen(ctx context.Context, cache types.NamespacedName, uid types.UID, group *cacheLinks, link *link) {
	setReport := func(report *contract.Report, silence *podstate.Silence) {
		l.mutex.Lock()
		same := reflect.DeepEqual(link.report, report) && link.silence == silence
		link.report, link.silence = report, silence
		l.mutex.Unlock()
		if !same {
			l.changed(cache)
		}
	}
	var silence *podstate.Silence
	for delay := firstRetry; ctx.Err() == nil; delay = min(2*delay, lastRetry) {
		l.mutex.Lock()
		keys := group.keys
		l.mutex.Unlock()
		err := connect(ctx, keys, uid, link, func(report contract.Report) {
			delay, silence = firstRetry, nil
			setReport(&report, nil)
		})
		if !errors.Is(err, control.ErrNoHandshake) {
			silence = nil
		} else if silence == nil {
			silence = &podstate.Silence{Since: time.Now(), IsProxied: control.IsProxied(ctx, link.address)}
		}
		setReport(nil, silence)
		logr.FromContextOrDiscard(ctx).V(1).Info("No control connection", "cache", cache, "uid", uid, "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(delay, 0.2)):
		}
	}
}

// connect returns when the connection has ended. Both sides check the UID, since another pod of the
// cache may have taken the address.
func connect(ctx context.Context, keys contract.Keys, uid types.UID, link *link, receive func(contract.Report)) error {
	conn, err := control.Dial(ctx, keys, link.address, contract.ControlProtocol, dialTimeout)
	if err != nil {
		return err
	}
	return contract.Exchange(ctx, conn, &link.orders, func(report contract.Report) error {
		if report.UID != string(uid) {
			return fmt.Errorf("pod %s has the address", report.UID)
		}
		receive(report)
		return nil
	})
}
