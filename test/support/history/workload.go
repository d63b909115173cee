// Package history runs clients against one member, records what each was told, and checks that no
// acknowledged operation was undone.
package history

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

const (
	clients = 4
	// The clients work on one group of keys for a second, and then on the next. So some keys are
	// fought over during a handover, and some lie still through it.
	groups, keysInGroup = 6, 4
	requestTimeout      = 2 * time.Second
	recoveryTime        = 1500 * time.Millisecond
	// failurePause keeps failed writes few, since the check must try each both ways.
	failurePause = 300 * time.Millisecond
	setupTimeout = 30 * time.Second
)

// Workload is what the clients do.
type Workload struct {
	Access realmemcached.Access
	// Address is asked at each connect, as a Service's rules are.
	Address func() string
	// Flushes adds flush_all to set, add, delete, incr, append, cas, touch and gets.
	Flushes bool
	// Routed clients keep their connections, and allow an item another CAS token at any time, as a move gives it.
	Routed bool
	// Copies holds a Routed cache to its CAS tokens, and lets two copies differ while a write is in flight.
	Copies bool
	// Roams has half of them connect anew now and then all the same, as the others do.
	Roams bool
	// PaddingBytes is added to each value that is no counter.
	PaddingBytes int
	Seed         uint64
}

// Recording is a workload that is running.
type Recording struct {
	Workload
	began  time.Time
	stop   func()
	values atomic.Uint64

	mutex      sync.Mutex
	operations []operation
	// stalls are the times in which a read may miss an item that is there, and a write may fail.
	stalls []period
}

type period struct {
	from, to time.Duration
}

// Stalling runs a function that stalls a member. It returns once routers have had time to notice its end.
func (r *Recording) Stalling(stall func()) {
	from := time.Since(r.began)
	stall()
	time.Sleep(recoveryTime)
	r.stalls = append(r.stalls, period{from, time.Since(r.began)})
}

// Start empties the member, and runs the clients until Stop, the end of the spec, or for ten minutes.
func (w Workload) Start() *Recording {
	GinkgoHelper()
	// A dial can go unanswered, as realmemcached's connect explains, so each step here may be tried again.
	for key := range groups * keysInGroup {
		Eventually(w.Access.Ask, setupTimeout).WithArguments(w.Address(), "delete "+keyName(key)).Should(BeElementOf("DELETED", "NOT_FOUND"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	var running sync.WaitGroup
	r := &Recording{Workload: w, began: time.Now(), stop: func() { cancel(); running.Wait() }}
	for id := range uint64(clients) {
		running.Go(func() { r.run(ctx, id) })
	}
	DeferCleanup(r.stop)
	// Every key is written before anything happens to the member.
	setup := &client{Recording: r}
	defer setup.hangUp()
	for key := range groups * keysInGroup {
		Eventually(func() (string, error) {
			return setup.do(ctx, request{command: "set", key: key, value: r.newValue()})
		}, setupTimeout).Should(Equal("STORED"))
	}
	return r
}

// Stop ends the clients, reads every key once the member serves, and returns the history.
func (r *Recording) Stop() History {
	GinkgoHelper()
	r.stop()
	reader := &client{Recording: r}
	defer reader.hangUp()
	for key := range groups * keysInGroup {
		Eventually(reader.do).WithArguments(context.Background(), request{command: "gets", key: key}).ShouldNot(BeEmpty(), "the member serves")
	}
	for i, op := range r.operations {
		r.operations[i].mayFail = slices.ContainsFunc(r.stalls, func(stall period) bool { return op.called < stall.to && op.returned > stall.from })
	}
	return slices.DeleteFunc(r.operations, func(op operation) bool { return op.reply.word == "END" && op.mayFail })
}

func keyName(key int) string {
	return fmt.Sprint("history:", key)
}

// isCounter tells the keys that take incr from those that take append and cas. A counter's tokens are
// not used: memcached's incr puts the new token on the old item too, so a gets at that moment can
// return it with the old value.
func isCounter(key int) bool {
	return key%2 == 0
}

// newValue is a number that no other write, and no run of increments, reaches.
func (r *Recording) newValue() string {
	return fmt.Sprint(r.values.Add(1) * 1_000_000)
}

func (r *Recording) run(ctx context.Context, id uint64) {
	random, c := rand.New(rand.NewPCG(r.Seed, id)), &client{Recording: r, lastRead: map[int]reply{}}
	defer c.hangUp()
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		// Half of the clients keep their connection, and so stay on an old pod. The rest follow the Service.
		if id%2 == 1 && (!r.Routed || r.Roams) && random.IntN(50) == 0 {
			c.hangUp()
		}
		key := int(time.Since(r.began).Seconds())%groups*keysInGroup + random.IntN(keysInGroup)
		next := request{key: key, command: []string{"gets", "gets", "gets", "set", "set", "delete", "cas", "change", "change", "add", "touch"}[random.IntN(11)]}
		switch {
		case r.Flushes && random.IntN(1500) == 0:
			next.command = "flush_all"
		case (next.command == "change" || next.command == "cas") && isCounter(key):
			next.command = "incr"
		case next.command == "change":
			next.command, next.value = "append", "+"+r.newValue()
		case next.command == "set" || next.command == "add" || next.command == "cas":
			// The token may be from long ago, and from an earlier pod.
			next.value, next.token, next.read = r.newValue(), c.lastRead[key].token, c.lastRead[key].value
		}
		if word, _ := c.do(ctx, next); next.hasFailed(word) {
			time.Sleep(failurePause)
		}
	}
}

type client struct {
	*Recording
	conn     net.Conn
	reader   *bufio.Reader
	lastRead map[int]reply
}

func (c *client) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

// do records a request and its reply. One with no reply may have taken effect at any later time, or not at all.
func (c *client) do(ctx context.Context, next request) (string, error) {
	if c.conn == nil {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		conn, err := c.Access.Dial(ctx, "tcp", c.Address())
		if err != nil {
			return "", err
		}
		c.conn, c.reader = conn, bufio.NewReader(conn)
	}
	done := operation{request: next, called: time.Since(c.began)}
	answer, err := c.exchange(next)
	done.reply, done.returned = answer, time.Since(c.began)
	if err != nil {
		c.hangUp()
		done.reply, done.returned = reply{}, math.MaxInt64
	} else if answer.token != 0 && c.lastRead != nil {
		c.lastRead[next.key] = answer
	}
	done.hasCopies = c.Copies
	if done.byValue = c.Routed; c.Routed {
		done.reply.token = 0
	}
	if err == nil || next.command != "gets" || c.Routed {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.operations = append(c.operations, done)
	}
	return done.reply.word, err
}

func (c *client) exchange(next request) (answer reply, err error) {
	line, padding := next.command+" "+keyName(next.key), ""
	if !isCounter(next.key) {
		padding = strings.Repeat(".", c.PaddingBytes)
	}
	if next.command != "append" {
		next.value = padding + next.value
	}
	switch next.command {
	case "flush_all":
		line = next.command
	case "incr":
		line += " 1"
	case "cas":
		line += fmt.Sprintf(" 0 0 %d %d\r\n%s", len(next.value), next.token, next.value)
	case "touch":
		line += " 3600"
	case "set", "add", "append":
		line += fmt.Sprintf(" 0 0 %d\r\n%s", len(next.value), next.value)
	}
	_ = c.conn.SetDeadline(time.Now().Add(requestTimeout))
	_, err = fmt.Fprint(c.conn, line, "\r\n")
	readLine := func() string {
		text, readErr := c.reader.ReadString('\n')
		err = errors.Join(err, readErr)
		return strings.TrimSpace(text)
	}
	if answer.word = readLine(); strings.HasPrefix(answer.word, "VALUE ") && err == nil {
		_, err = fmt.Sscan(answer.word[strings.LastIndexByte(answer.word, ' '):], &answer.token)
		// A value that is not whole keeps what is left of its padding, and so matches no write.
		answer.word, answer.value = "VALUE", strings.TrimPrefix(readLine(), padding)
		readLine()
		if isCounter(next.key) {
			answer.token = 0
		}
	}
	return answer, err
}
