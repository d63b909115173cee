package proxy

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/router/wire"
)

// oldestVersion is what the router calls itself while no member is there to ask.
const oldestVersion = "1.6.18"

func (p *Proxy) version() string {
	for _, m := range p.view.pods() {
		if m.up() {
			return m.link.Version
		}
	}
	return oldestVersion
}

// askAll asks each of the members, and calls done after the last reply.
func (c *call) askAll(members []*member, each step, done func()) {
	left := len(members) + 1
	one := func() {
		if left--; left == 0 {
			done()
		}
	}
	for _, m := range members {
		m.ask(&c.Request, wire.AsGiven, func(reply *wire.Reply) {
			if each(reply); c.Verb != wire.Stats || reply.Outcome != wire.Found {
				one()
			}
		})
	}
	one()
}

// sumStats adds up the members that answer. Connections and uptime are the router's own.
func (c *call) sumStats() {
	p, sums := c.client.proxy, statSums{index: map[string]int{}, settings: c.AsksForSettings()}
	c.askAll(c.view.pods(), func(reply *wire.Reply) {
		if name, value, ok := reply.Stat(); ok {
			sums.add(string(name), string(value))
		}
	}, func() {
		sums.replace("curr_connections", len(p.clients))
		sums.replace("uptime", int(p.now/time.Second))
		c.respond(func(out []byte) []byte { return c.AppendStats(out, sums.stats) })
	})
}

type statSums struct {
	stats    []wire.Stat
	index    map[string]int
	settings bool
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
