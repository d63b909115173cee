package simulation

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// The model's commands are "verb key value ttl". Each write has a value of its own. An append returns the
// whole value, as an incr does, so one that is applied twice or out of order shows.
const (
	get        = "get"
	set        = "set"
	add        = "add"
	appendTo   = "append"
	deleteItem = "delete"
	flushAll   = "flush"

	// A reply is a value, or one of these.
	done     = "done"
	absent   = "absent"
	occupied = "occupied"
)

type memcached struct {
	*process
	items map[string]item
	// clients are its ends of routers' connections.
	clients []*socket
}

type item struct {
	value string
	// expires is 0 for never.
	expires time.Duration
}

func (m *memcached) lookUp(key string) (item, bool) {
	found, exists := m.items[key]
	if exists && found.expires != 0 && found.expires <= m.clock() {
		delete(m.items, key)
		return item{}, false
	}
	return found, exists
}

func (m *memcached) store(key, value string, ttl uint64) {
	stored := item{value: value}
	if ttl > 0 {
		stored.expires = m.clock() + time.Duration(ttl)*time.Second
	}
	m.items[key] = stored
}

func (m *memcached) execute(command string) (reply string) {
	words := strings.Split(command, " ")
	verb, key, value := words[0], words[1], words[2]
	ttl, _ := strconv.ParseUint(words[3], 10, 64)
	found, exists := m.lookUp(key)
	switch {
	case verb == add && exists:
		return occupied
	case verb == set || verb == add:
		m.store(key, value, ttl)
		return done
	case !exists:
		return absent
	case verb == deleteItem:
		delete(m.items, key)
		return done
	case verb == appendTo:
		found.value += "+" + value
		m.items[key] = found
	}
	return found.value
}

func (m *memcached) fetch(key string) peer.Item {
	found, exists := m.lookUp(key)
	fetched := peer.Item{Present: exists, Value: []byte(found.value)}
	if found.expires != 0 {
		fetched.TTL = uint64((found.expires-m.clock())/time.Second) + 1
	}
	return fetched
}

func (m *memcached) keys() []string {
	return slices.Sorted(maps.Keys(m.items))
}

// flush misses some items, as the real one does.
func (m *memcached) flush() {
	for _, key := range m.keys() {
		if !m.world.chance(3) {
			delete(m.items, key)
		}
	}
}

// listing is the keys that were there when it began.
type listing []string

func (m *memcached) list(asked replica.Listing) *listing {
	keys := listing(slices.DeleteFunc(m.keys(), func(key string) bool { return !asked.Wanted(table.Hash([]byte(key))) }))
	m.world.random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return &keys
}

func (l *listing) Next() (key []byte, size int, isCold bool) {
	key, *l = []byte((*l)[0]), (*l)[1:]
	// Large enough that a fill takes several rounds.
	return key, 200 << 10, false
}

func (l *listing) Left() int64  { return int64(len(*l)) }
func (*listing) Skipped() int64 { return 0 }
func (*listing) Close()         {}
