package proxy

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached/wire"
)

const (
	// oldestVersion is what the router calls itself while no member is there to ask.
	oldestVersion = "1.6.18"
	// statsTimeout is how long a member may take over its statistics.
	statsTimeout = 2 * time.Second
)

func (p *Proxy) version() string {
	for _, target := range p.route.Targets() {
		if version := memberOf(target).greeting.Version; version != "" {
			return version
		}
	}
	return oldestVersion
}

type statSums struct {
	stats    []wire.Stat
	index    map[string]int
	settings bool
	// awaited counts the members that have yet to end their list.
	awaited int
}

// statsBytes is about what the sums of one request take.
const statsBytes = 256 << 10

func (p *Proxy) hasRoomForStats() bool { return p.pool.Held+statsBytes <= p.BufferBytes*3/4 }

// sumStats adds up the primaries that answer.
func (c *call) sumStats() {
	p := c.client.proxy
	p.pool.Held += statsBytes
	c.sums = &statSums{index: map[string]int{}, settings: c.AsksForSettings(), awaited: 1}
	for index := range p.route.Table().Members {
		if primary := p.route.Primary(index); primary != nil && memberOf(primary).memcached.IsOpen() {
			c.sums.awaited++
			memberOf(primary).ask(c)
		}
	}
	c.takeStat(&noReply)
}

// takeStat takes a line of a member's list. Any other reply ends that. Connections and uptime are the router's own.
func (c *call) takeStat(reply *wire.Reply) {
	p, sums := c.client.proxy, c.sums
	if name, value, ok := reply.Stat(); ok {
		sums.add(string(name), string(value))
	}
	if reply.Outcome == wire.Found {
		return
	}
	if sums.awaited--; sums.awaited == 0 {
		p.pool.Held -= statsBytes
		sums.replace("curr_connections", len(p.clients))
		sums.replace("uptime", int(p.now/time.Second))
		if servers := p.route.Table().Inspected(); servers != nil && c.AsksForGeneralStats() {
			sums.add(contract.ImportingStat, servers.Cache)
		}
		c.respond(func(out []byte) []byte { return c.AppendStats(out, sums.stats) })
	}
}

// checkStats is the timeout of a request that the route does not know of.
func (m *member) checkStats() {
	if m.questions.Len() == 0 {
		return
	}
	if oldest := m.questions.At(0).call; oldest.Verb == wire.Stats && m.proxy.now-max(oldest.began, m.memcached.read) > statsTimeout {
		m.memcached.fail()
	}
}

// unsummed are the statistics whose sum means nothing. They are those of the first member to answer.
var unsummed = []string{
	"pid", "time", "version", "libevent", "pointer_size", "accepting_conns", "hash_power_level", "chunk_size",
	"chunks_per_page", "active_slabs", "age", "age_hot", "age_warm", "evicted_time",
}

func (s *statSums) add(name, value string) {
	i, known := s.index[name]
	if !known {
		s.index[name], s.stats = len(s.stats), append(s.stats, wire.Stat{Name: name, Value: value})
		return
	}
	if s.settings && name != "maxbytes" || slices.Contains(unsummed, name[strings.LastIndexByte(name, ':')+1:]) {
		return
	}
	sum := &s.stats[i].Value
	if more, err := strconv.ParseUint(value, 10, 64); err == nil {
		before, _ := strconv.ParseUint(*sum, 10, 64)
		*sum = strconv.FormatUint(before+more, 10)
	} else if more, err := strconv.ParseFloat(value, 64); err == nil {
		before, _ := strconv.ParseFloat(*sum, 64)
		*sum = strconv.FormatFloat(before+more, 'f', 6, 64)
	}
}

func (s *statSums) replace(name string, value int) {
	if i, known := s.index[name]; known {
		s.stats[i].Value = strconv.Itoa(value)
	}
}
