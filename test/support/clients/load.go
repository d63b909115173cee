package clients

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	interval           = 50 * time.Millisecond
	oldValue, newValue = "old", "new"
)

// Result is what an application saw of a load.
type Result struct {
	Reads, Overwrites, Deletes int
	// Errors are those that the client reported.
	Errors []error
	// Stale counts the keys that still had their old value after an overwrite or a delete.
	Stale int
	// Misses counts the reads that should have found a value.
	Misses int
}

func (r Result) String() string {
	return fmt.Sprintf("%d reads, %d overwrites and %d deletes: %d stale, %d misses, %d errors",
		r.Reads, r.Overwrites, r.Deletes, r.Stale, r.Misses, len(r.Errors))
}

// Load reads, overwrites and deletes keys. Each kind of command has a process of its own, so that one
// that waits keeps no other from meeting the same outage. A key is used once, so nothing repairs a stale one.
type Load struct {
	reader, overwriter, deleter *worker
}

type worker struct {
	*Process
	keys   []string
	used   int
	misses int
	errors []error
}

// NewLoad stores enough keys for a load that lasts up to limit.
func (p Program) NewLoad(binding Binding, limit time.Duration) *Load {
	GinkgoHelper()
	newWorker := func() *worker {
		w, prefix := &worker{Process: p.Start(binding)}, rand.Text()
		for index := range limit / interval {
			key := fmt.Sprintf("%s-%d", prefix, index)
			Expect(w.Set(key, oldValue)).To(Succeed())
			w.keys = append(w.keys, key)
		}
		return w
	}
	return &Load{newWorker(), newWorker(), newWorker()}
}

// Start runs the load until stop is called, which then reads back every key that was changed.
func (l *Load) Start() (stop func() Result) {
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	wait := func() {
		cancel()
		workers.Wait()
	}
	DeferCleanup(wait)
	workers.Go(func() { l.reader.run(ctx, l.reader.read) })
	workers.Go(func() { l.overwriter.run(ctx, func(key string) error { return l.overwriter.Set(key, newValue) }) })
	workers.Go(func() { l.deleter.run(ctx, l.deleter.Delete) })
	return func() Result {
		GinkgoHelper()
		wait()
		return l.result()
	}
}

func (l *Load) result() Result {
	GinkgoHelper()
	overwritten, deleted := l.overwriter.readBack(), l.deleter.readBack()
	result := Result{
		Reads: l.reader.used, Overwrites: l.overwriter.used, Deletes: l.deleter.used,
		Stale: overwritten[oldValue] + deleted[oldValue], Misses: l.reader.misses + overwritten[""],
	}
	for _, w := range []*worker{l.reader, l.overwriter, l.deleter} {
		Expect(w.used).To(BeNumerically(">", 0), "%s sent nothing", w.name)
		Expect(w.used).To(BeNumerically("<", len(w.keys)), "%s ran out of keys: raise the load's limit", w.name)
		result.Errors = append(result.Errors, w.errors...)
	}
	return result
}

func (w *worker) run(ctx context.Context, command func(key string) error) {
	defer GinkgoRecover()
	for ; w.used < len(w.keys) && ctx.Err() == nil; w.used++ {
		if err := command(w.keys[w.used]); err != nil {
			w.errors = append(w.errors, err)
		}
		time.Sleep(interval)
	}
}

func (w *worker) read(key string) error {
	value, err := w.Get(key)
	if err == nil && value == "" {
		w.misses++
	}
	return err
}

// readBack counts the used keys by their value.
func (w *worker) readBack() map[string]int {
	GinkgoHelper()
	// A client that still backs off would report a stale key as a miss.
	Eventually(w.RoundTrip).WithArguments(w.keys[0]).Should(Succeed())
	counts := map[string]int{}
	for _, key := range w.keys[:w.used] {
		value, err := w.Get(key)
		Expect(err).NotTo(HaveOccurred())
		counts[value]++
	}
	return counts
}
