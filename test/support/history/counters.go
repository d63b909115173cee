package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

// With this many, nearly every change of members moves one.
const counters = 8

// Counters has clients fight over counters and locks, which nothing deletes. So no move may lose one.
type Counters struct {
	stop func()

	mutex  sync.Mutex
	counts [counters][]int
	// winners counts the adds that succeeded for each lock.
	winners map[int]int
	faults  []error
}

// StartCounters runs two clients on each address, with a pause between requests, until Check, the end of the
// spec, or for ten minutes.
func StartCounters(access realmemcached.Access, pause time.Duration, addresses ...string) *Counters {
	GinkgoHelper()
	began := time.Now()
	prefix := fmt.Sprint("counted:", began.UnixMicro(), ":")
	for key := range counters {
		Expect(access.Ask(addresses[0], fmt.Sprintf("set %s%d 0 0 1\r\n0", prefix, key))).To(Equal("STORED"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	var running sync.WaitGroup
	c := &Counters{winners: map[int]int{}, stop: func() { cancel(); running.Wait() }}
	for _, address := range slices.Concat(addresses, addresses) {
		conn := &connection{}
		Eventually(conn.connect).WithArguments(ctx, access, address).Should(BeTrue())
		running.Go(func() {
			defer conn.hangUp()
			for turn := 0; ctx.Err() == nil && conn.conn != nil; turn++ {
				// All work on one counter at a time, which makes it hot, and try for the same new lock.
				if moment := int(time.Since(began).Milliseconds()); turn%8 == 0 {
					c.noteAdd(moment/10, conn.ask(fmt.Sprintf("add %slock%d 0 0 1\r\n1", prefix, moment/10)))
				} else {
					c.noteIncr(moment/25%counters, conn.ask(fmt.Sprintf("incr %s%d 1", prefix, moment/25%counters)))
				}
				time.Sleep(pause)
			}
		})
	}
	DeferCleanup(c.stop)
	return c
}

func (c *Counters) noteAdd(lock int, reply string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if reply == "STORED" {
		c.winners[lock]++
	}
	if reply != "STORED" && reply != "NOT_STORED" || c.winners[lock] > 1 {
		c.faults = append(c.faults, fmt.Errorf("an add of lock %d gave %q, and %d have succeeded", lock, reply, c.winners[lock]))
	}
}

func (c *Counters) noteIncr(key int, reply string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	count, err := strconv.Atoi(reply)
	if c.counts[key] = append(c.counts[key], count); err != nil {
		c.faults = append(c.faults, fmt.Errorf("an incr of counter %d gave %q at %s", key, reply, time.Now().Format(time.StampMilli)))
	}
}

// Check ends the clients. It fails if a request did, a counter skipped or repeated, or a lock was won twice.
func (c *Counters) Check() error {
	c.stop()
	if len(c.faults) > 0 {
		return errors.Join(c.faults[:min(5, len(c.faults))]...)
	}
	if len(c.winners) == 0 || len(slices.Concat(c.counts[:]...)) == 0 {
		return errors.New("the clients did nothing")
	}
	for key, counts := range c.counts {
		for i, count := range slices.Sorted(slices.Values(counts)) {
			if count != i+1 {
				return fmt.Errorf("counter %d went from %d to %d", key, i, count)
			}
		}
	}
	return nil
}
