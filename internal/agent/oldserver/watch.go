package oldserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/memcached"
)

// memcached's log names the descriptor of each store, and "stats conns" each descriptor's address. An address would not
// tell the cache's own connections from the rest, since a network may translate it. Their pings do.

const (
	pollPeriod = time.Second
	// pingPolls is how many polls may pass between two pings on one connection. Polls stand still with the server.
	pingPolls = 3
	// quietTime is how long nobody else must have stored anything.
	quietTime = 10 * time.Second
	// unknownAddress stands for a writer that had gone before its address was read.
	unknownAddress = "unknown"
	// From this release on, an ms that memcached refuses, as for its size, can crash it while its mutations are watched.
	// Its fetchers are watched instead. They include every write, but a read then passes for a store too.
	crashesOnMutations = "1.6.40"
)

// watcher finds out who else uses one server.
type watcher struct {
	server Server
	began  time.Time

	mutex       sync.Mutex
	version     string
	polls       int
	descriptors map[string]*descriptor
	connected   map[string]bool
	writers     map[string]time.Time
	isUnwatched bool
}

// descriptor is one of the server's, which it gives to one connection after another.
type descriptor struct {
	ip string
	// polled is the address that the last poll showed, and polledSince the first poll that showed it, or 0.
	polled      string
	polledSince int
	// pinged is the poll of its last ping, and stored that of a store which no ping has explained, or 0.
	pinged, stored int
	storedBy       string
}

func newWatcher(server Server, now time.Time) *watcher {
	return &watcher{server: server, began: now, polls: pingPolls + 1, descriptors: map[string]*descriptor{}, writers: map[string]time.Time{}}
}

func (w *watcher) run(ctx context.Context) {
	go w.poll(ctx)
	for ; ctx.Err() == nil; time.Sleep(pollPeriod) {
		// The second is for a release that does not log connections.
		err := w.watch(ctx, " connevents")
		if errors.Is(err, errRefused) {
			err = w.watch(ctx, "")
		}
		if errors.Is(err, errRefused) || errors.Is(err, ErrBinary) {
			w.change(func() { w.isUnwatched = true })
			time.Sleep(quietTime)
		}
	}
}

var errRefused = errors.New("the server lets nobody watch")

func (w *watcher) watch(ctx context.Context, otherEvents string) error {
	conn, err := w.server.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if conn.IsBinary {
		return ErrBinary
	}
	w.change(func() { w.version = conn.Version })
	events := "mutations"
	if memcached.IsAtLeast(conn.Version, crashesOnMutations) {
		events = "fetchers"
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, "watch "+events+otherEvents+"\r\n"); err != nil {
		return err
	}
	lines := bufio.NewScanner(conn)
	if lines.Scan() && lines.Text() != "OK" {
		return errRefused
	}
	for w.change(func() { w.isUnwatched = false }); lines.Scan(); {
		w.change(func() { w.noteLine(time.Now(), lines.Bytes()) })
	}
	return lines.Err()
}

func (w *watcher) change(change func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change()
}

func (w *watcher) descriptor(number string) *descriptor {
	if w.descriptors[number] == nil {
		w.descriptors[number] = &descriptor{}
	}
	return w.descriptors[number]
}

func field(line []byte, name string) []byte {
	_, rest, _ := bytes.Cut(line, []byte(name))
	value, _, _ := bytes.Cut(rest, []byte(" "))
	return value
}

func (w *watcher) noteLine(now time.Time, line []byte) {
	d := w.descriptor(string(field(line, " cfd=")))
	switch kind := string(field(line, " type=")); {
	case kind == "conn_new":
		// What the descriptor's last connection has done says nothing of this one.
		w.blame(d, now)
		d.ip, d.pinged = ipOf(string(field(line, " rip="))), 0
	case kind != "item_store" && kind != "item_get":
	case string(field(line, " key=")) == w.server.pingKey():
		d.pinged, d.stored = w.polls, 0
	case !w.isOwn(d) && d.stored == 0:
		d.stored, d.storedBy = w.polls, d.ip
	}
}

// isOwn holds after a ping, and then for as long as the polls show that same connection, since a busy log drops lines.
func (w *watcher) isOwn(d *descriptor) bool {
	return w.polls-d.pinged <= pingPolls || d.polledSince != 0 && d.pinged > d.polledSince
}

// blame takes a store that no ping has explained for that of another client.
func (w *watcher) blame(d *descriptor, now time.Time) {
	if d.stored != 0 {
		w.writers[cmp.Or(d.storedBy, d.ip, unknownAddress)], d.stored = now, 0
	}
}

func ipOf(host string) string {
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ip.Unmap().String()
	}
	return ""
}

func (w *watcher) poll(ctx context.Context) {
	client := w.server.Client()
	defer client.Close()
	for ; ctx.Err() == nil; time.Sleep(pollPeriod) {
		var ping string
		w.change(func() { ping = w.server.Ping(w.version) })
		_, err := client.Do(ctx, ping)
		if errors.Is(err, ErrBinary) {
			return
		}
		// One that refuses this still shows that it runs.
		conns, _ := client.Stats(ctx, "conns")
		w.change(func() { w.notePoll(time.Now(), conns, err == nil) })
	}
}

func (w *watcher) notePoll(now time.Time, conns map[string]string, hasAnswered bool) {
	if w.connected = map[string]bool{}; hasAnswered {
		w.polls++
	}
	for name, address := range conns {
		number, isAddress := strings.CutSuffix(name, ":addr")
		if state := conns[number+":state"]; !isAddress || state == "conn_listening" || state == "conn_watch" {
			continue
		}
		d := w.descriptor(number)
		_, hostAndPort, _ := strings.Cut(address, ":")
		d.ip = ipOf(hostAndPort[:max(0, strings.LastIndexByte(hostAndPort, ':'))])
		if d.polled != address || d.polledSince == 0 {
			d.polledSince = w.polls
		}
		// A probe is gone by the next poll, and an exporter beside the server is no client.
		if d.polled == address && !w.isOwn(d) && d.ip != "" && d.ip != "127.0.0.1" && d.ip != "::1" {
			w.connected[d.ip] = true
		}
		d.polled = address
	}
	for number, d := range w.descriptors {
		if conns[number+":addr"] == "" {
			d.polledSince = 0
		}
		if !hasAnswered {
			d.stored = 0
		} else if w.polls-d.stored >= pingPolls {
			w.blame(d, now)
		}
	}
	maps.DeleteFunc(w.writers, func(_ string, last time.Time) bool { return now.Sub(last) > quietTime-pingPolls*pollPeriod })
}

// report adds the server's clients to those of the others.
func (w *watcher) report(now time.Time, connected, writers map[string]bool) (isQuiet, isUnwatched bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	maps.Copy(connected, w.connected)
	for address := range w.writers {
		writers[address] = true
	}
	isQuiet = len(w.writers) == 0 && now.Sub(w.began) > quietTime
	for _, d := range w.descriptors {
		isQuiet = isQuiet && d.stored == 0
	}
	return isQuiet, w.isUnwatched
}
