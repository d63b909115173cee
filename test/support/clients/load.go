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
	interval           = 100 * time.Millisecond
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

	cancel  context.CancelFunc
	running sync.WaitGroup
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
	l := &Load{reader: &worker{Process: p.Start(binding)}, overwriter: &worker{Process: p.Start(binding)}, deleter: &worker{Process: p.Start(binding)}}
	var filling sync.WaitGroup
	for _, w := range l.workers() {
		filling.Go(func() { w.fill(int(limit / interval)) })
	}
	filling.Wait()
	return l
}

func (l *Load) workers() []*worker {
	return []*worker{l.reader, l.overwriter, l.deleter}
}

// Start runs the load until Stop, or the end of the spec.
func (l *Load) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel = cancel
	DeferCleanup(l.Stop)
	l.running.Go(func() { l.reader.run(ctx, l.reader.read) })
	l.running.Go(func() { l.overwriter.run(ctx, func(key string) error { return l.overwriter.Set(key, newValue) }) })
	l.running.Go(func() { l.deleter.run(ctx, l.deleter.Delete) })
}

// Stop waits for the commands that are under way.
func (l *Load) Stop() {
	l.cancel()
	l.running.Wait()
}

// Result reads back every key that a stopped load changed.
func (l *Load) Result() Result {
	GinkgoHelper()
	overwritten, deleted := l.overwriter.readBack(), l.deleter.readBack()
	result := Result{
		Reads: l.reader.used, Overwrites: l.overwriter.used, Deletes: l.deleter.used,
		Stale: overwritten[oldValue] + deleted[oldValue], Misses: l.reader.misses + overwritten[""],
	}
	for _, w := range l.workers() {
		Expect(w.used).To(BeNumerically(">", 0), "%s sent nothing", w.name)
		Expect(w.used).To(BeNumerically("<", len(w.keys)), "%s ran out of keys: raise the load's limit", w.name)
		result.Errors = append(result.Errors, w.errors...)
	}
	return result
}

func (w *worker) fill(count int) {
	defer GinkgoRecover()
	prefix := rand.Text()
	for index := range count {
		key := fmt.Sprint(prefix, "-", index)
		Expect(w.Set(key, oldValue)).To(Succeed())
		w.keys = append(w.keys, key)
	}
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
