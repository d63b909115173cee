package history

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

const overwriters, keysEach = 4, 16

// Overwrites checks a router's first promise: no read returns a value that an acknowledged write or delete
// had replaced before the read began. Unlike a History it lets an item be missing and then come back, as
// one on a hung member does. Each key has one writer, whose values count up.
type Overwrites struct {
	access    realmemcached.Access
	addresses []string
	stop      func()
	// floors has the lowest value of each key that is not replaced.
	floors [overwriters * keysEach]atomic.Int64

	mutex sync.Mutex
	tally Tally
}

// Tally is what the clients of Overwrites saw.
type Tally struct {
	Acknowledged, Hits, Failed int
	// Stale describes each read of a replaced value.
	Stale []string
}

// StartOverwrites runs clients that each use all of the addresses, until Stop, the end of the spec, or for ten minutes.
func StartOverwrites(access realmemcached.Access, addresses ...string) *Overwrites {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	var running sync.WaitGroup
	o := &Overwrites{access: access, addresses: addresses, stop: func() { cancel(); running.Wait() }}
	for writer := range overwriters {
		running.Go(func() { o.run(ctx, writer) })
	}
	DeferCleanup(o.stop)
	return o
}

// Tally is what the clients have seen so far.
func (o *Overwrites) Tally() Tally {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.tally
}

// Stop ends the clients.
func (o *Overwrites) Stop() Tally {
	o.stop()
	return o.Tally()
}

func (o *Overwrites) run(ctx context.Context, writer int) {
	random := rand.New(rand.NewPCG(uint64(writer), 0))
	connections := make([]connection, len(o.addresses))
	defer func() {
		for i := range connections {
			connections[i].hangUp()
		}
	}()
	// A later run may find this one's values.
	for value := time.Now().UnixMicro(); ctx.Err() == nil; value++ {
		time.Sleep(2 * time.Millisecond)
		at := random.IntN(len(connections))
		c, own, other := &connections[at], writer*keysEach+random.IntN(keysEach), random.IntN(len(o.floors))
		if !c.connect(ctx, o.access, o.addresses[at]) {
			continue
		}
		switch random.IntN(6) {
		case 0:
			o.write(own, value, c.ask(fmt.Sprint("delete overwritten:", own)), "DELETED", "NOT_FOUND")
		case 1, 2:
			o.write(own, value, c.ask(fmt.Sprintf("set overwritten:%d 0 0 %d\r\n%d", own, len(fmt.Sprint(value)), value)), "STORED")
		default:
			floor := o.floors[other].Load()
			o.read(other, floor, c.ask(fmt.Sprint("get overwritten:", other)), o.addresses[at])
		}
	}
}

func (o *Overwrites) write(key int, value int64, reply string, acknowledgements ...string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if slices.Contains(acknowledgements, reply) {
		o.floors[key].Store(value)
		o.tally.Acknowledged++
	} else {
		o.tally.Failed++
	}
}

func (o *Overwrites) read(key int, floor int64, reply, address string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch value, err := strconv.ParseInt(reply, 10, 64); {
	case reply == "END":
	case err != nil:
		o.tally.Failed++
	case value < floor:
		o.tally.Stale = append(o.tally.Stale, fmt.Sprintf("at %s, %s gave key %d as %d, after %d", time.Now().Format(time.StampMilli), address, key, value, floor))
	default:
		o.tally.Hits++
	}
}

// connection leaves an address alone for a moment after a failure, so that a silent one starves no other.
type connection struct {
	conn    net.Conn
	reader  *bufio.Reader
	retryAt time.Time
}

func (c *connection) connect(ctx context.Context, access realmemcached.Access, address string) bool {
	if c.conn == nil && time.Now().After(c.retryAt) {
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		if conn, err := access.Dial(ctx, "tcp", address); err == nil {
			c.conn, c.reader = conn, bufio.NewReader(conn)
		}
		c.retryAt = time.Now().Add(500 * time.Millisecond)
	}
	return c.conn != nil
}

func (c *connection) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

// ask returns the value of a hit, or else the reply. With none it returns "".
func (c *connection) ask(request string) string {
	_ = c.conn.SetDeadline(time.Now().Add(requestTimeout))
	_, err := fmt.Fprint(c.conn, request, "\r\n")
	readLine := func() (line string) {
		if err == nil {
			line, err = c.reader.ReadString('\n')
		}
		return strings.TrimSpace(line)
	}
	reply := readLine()
	if strings.HasPrefix(reply, "VALUE ") {
		reply = readLine()
		readLine()
	}
	if err != nil {
		// Or the kernel would deliver the request when a partition heals, as a write that nobody waits for.
		if tcp, isPlain := c.conn.(*net.TCPConn); isPlain {
			_ = tcp.SetLinger(0)
		}
		c.hangUp()
		return ""
	}
	return reply
}
