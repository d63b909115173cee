package oldserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/hashing"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/table"
)

const (
	recheckPause = 2 * time.Second
	// The check reads so many keys of all servers, and goes by the quarter that was used last. Older ones may be from
	// a time when the clients had another list.
	sampledKeys, minJudgedKeys = 20_000, 20
	// maxShownAddresses bounds each list in the status.
	maxShownAddresses = 16
)

// Inspector looks at the old servers until its context ends. It is safe for concurrent use.
type Inspector struct {
	servers  []Server
	watchers []*watcher

	mutex sync.Mutex
	found contract.Inspection
}

// Inspect can check the servers' keys too.
func Inspect(ctx context.Context, listed table.OldServers, checksKeys bool, access func() contract.OldAccess) *Inspector {
	i := &Inspector{found: contract.Inspection{Since: listed.Since}}
	for _, address := range listed.Addresses {
		server := Server{Address: address, Cache: listed.Cache, Access: access}
		w := newWatcher(server, time.Now())
		i.servers, i.watchers = append(i.servers, server), append(i.watchers, w)
		go w.run(ctx)
	}
	if checksKeys {
		go i.check(ctx, listed)
	}
	return i
}

// Report is what it has found so far.
func (i *Inspector) Report() contract.Inspection {
	i.mutex.Lock()
	found := i.found
	i.mutex.Unlock()
	connected, writers := map[string]bool{}, map[string]bool{}
	found.Quiet = true
	for index, w := range i.watchers {
		isQuiet, isUnwatched := w.report(time.Now(), connected, writers)
		if found.Quiet = found.Quiet && isQuiet; isUnwatched {
			found.Unwatched = append(found.Unwatched, index)
		}
	}
	shown := func(addresses map[string]bool) []string {
		return slices.Sorted(maps.Keys(addresses))[:min(len(addresses), maxShownAddresses)]
	}
	found.Connected, found.Writers = shown(connected), shown(writers)
	return found
}

// check goes on while the servers have too few keys to tell, so that a wrong hashing is still found before Copy.
func (i *Inspector) check(ctx context.Context, listed table.OldServers) {
	for ; ctx.Err() == nil; time.Sleep(recheckPause) {
		unlisted, isSure, err := i.checkOnce(ctx, listed)
		fault, _ := errors.AsType[*contract.ImportFault](err)
		i.mutex.Lock()
		i.found.Passed, i.found.Fault, i.found.Unlisted = err == nil, fault, unlisted
		i.mutex.Unlock()
		if err == nil && isSure {
			return
		}
	}
}

func (i *Inspector) checkOnce(ctx context.Context, listed table.OldServers) (unlisted []int, isSure bool, _ error) {
	keys := make([][][]byte, len(i.servers))
	for index, server := range i.servers {
		var err error
		keys[index], err = server.sample(ctx, sampledKeys/len(i.servers))
		switch _, isWorded := errors.AsType[*contract.ImportFault](err); {
		case IsUnlisted(err):
			unlisted = append(unlisted, index)
		case isWorded || errors.Is(err, memcached.ErrCrawlerBusy):
			return nil, false, err
		case err != nil:
			return nil, false, server.unreachable(err)
		}
	}
	if listed.HasKnownClient || len(keys) == 1 || len(unlisted) == len(keys) {
		return unlisted, true, nil
	}
	if hashing.Fits(listed.Client, listed.Addresses, keys) {
		return unlisted, len(slices.Concat(keys...)) >= 2*minJudgedKeys, nil
	}
	fix := "No client's does: check that spec.import.servers has them all, in the clients' order and spelling"
	if fitting := hashing.Fitting(listed.Addresses, keys); len(fitting) > 0 {
		fix = "Set spec.import.client to one that does: " + strings.Join(fitting, ", ")
	}
	return nil, false, &contract.ImportFault{Kind: contract.WrongHashing, Text: fmt.Sprintf("The hashing of %s does not put keys where the old servers have them. %s", listed.Client, fix)}
}

var errSampled = errors.New("the sample is whole")

// sample returns the most recently used of the first keys that the server lists, which come in no order.
func (s Server) sample(ctx context.Context, count int) (keys [][]byte, _ error) {
	var items []memcached.DumpedItem
	err := s.Client().Dump(ctx, func(item *memcached.DumpedItem) error {
		if items = append(items, memcached.DumpedItem{Key: bytes.Clone(item.Key), LastUsed: item.LastUsed}); len(items) == count {
			return errSampled
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSampled) {
		return nil, err
	}
	slices.SortFunc(items, func(a, b memcached.DumpedItem) int { return cmp.Compare(b.LastUsed, a.LastUsed) })
	for _, item := range items[:min(len(items), max(minJudgedKeys, len(items)/4))] {
		keys = append(keys, item.Key)
	}
	return keys, nil
}
