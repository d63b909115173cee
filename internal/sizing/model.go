package sizing

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Factors are the multiples of today's memory that are modelled.
var Factors = [...]float64{0.25, 0.5, 1, 2, 4, 8}

const (
	// today is the index of the factor 1.
	today   = 2
	maxKeys = 24_000
	// refillTime is how soon after a miss a store is taken to be its consequence.
	refillTime = time.Second
	// itemOverhead is memcached's header and CAS value, and the ends of the key and the value.
	itemOverhead = 48 + 8 + 3
	// maxChunkBytes is the largest slab class. A larger item is a chain of chunks.
	maxChunkBytes = 512 << 10
)

// Slabs are the sizes of memcached's chunks, in rising order. An item takes the smallest that it fits.
type Slabs []int32

// NewSlabs takes memcached's settings growth_factor and chunk_size.
func NewSlabs(growthFactor float64, minBytes int) (slabs Slabs) {
	const headerBytes, alignment, maxClasses = 48, 8, 62
	for size := int32(headerBytes + minBytes); float64(size) < maxChunkBytes/growthFactor && len(slabs) < maxClasses; size = int32(float64(size) * growthFactor) { //nolint:gosec // It is small.
		size = (size + alignment - 1) / alignment * alignment
		slabs = append(slabs, size)
	}
	return append(slabs, maxChunkBytes)
}

// Footprint is the memory that a key and a value of so many bytes take.
func (s Slabs) Footprint(bytes int32) int32 {
	whole := (bytes + itemOverhead - 1) / maxChunkBytes * maxChunkBytes
	class, _ := slices.BinarySearch(s, bytes+itemOverhead-whole)
	return whole + s[class]
}

// tracedKey is one that some size may hold.
type tracedKey struct {
	hash uint64
	// bytes and ttl are those of its last store. The ttl is KeepsTTL where that was before the model began.
	bytes, ttl int32
}

// missed is a read that the real cache has missed, which the client may follow with a store.
type missed struct {
	at time.Duration
	// hitAt is where it would have hit, so that the client would not have.
	hitAt [len(Factors)]bool
}

// model is a cache at each size, scaled down to the traced keys.
type model struct {
	slabs       Slabs
	memoryBytes int64
	threshold   Threshold

	sizes [len(Factors)]lru
	keys  []tracedKey
	slots map[uint64]slot
	free  []slot

	// A smaller cache misses what the real one has hit. Its clients would store the item as often as they do after real misses.
	missed                      map[uint64]missed
	misses, refills, refillOwed float64

	counts
}

func newModel(slabs Slabs) *model {
	m := &model{slabs: slabs, threshold: math.MaxUint32}
	m.empty()
	return m
}

func (m *model) empty() {
	m.keys, m.slots, m.free, m.missed = make([]tracedKey, firstSlot), map[uint64]slot{}, nil, map[uint64]missed{}
	for i := range m.sizes {
		m.sizes[i] = newLRU()
	}
	m.scale(m.threshold)
}

// scale sets the threshold. Sizes that are then over their capacity evict at their next store.
func (m *model) scale(threshold Threshold) {
	m.threshold = max(1, threshold)
	for i, factor := range Factors {
		m.sizes[i].capacity = int64(float64(m.memoryBytes) * factor * m.threshold.share())
	}
	for hash, key := range m.slots {
		if !m.threshold.Admits(hash) {
			m.forget(key)
		}
	}
}

func (m *model) forget(key slot) {
	for i := range m.sizes {
		m.sizes[i].remove(key)
	}
	delete(m.slots, m.keys[key].hash)
	m.free = append(m.free, key)
}

// sweep is memcached's crawler, which frees expired items. It also forgets the keys that no size holds.
func (m *model) sweep(now time.Duration) {
	for _, key := range m.slots {
		isHeld := false
		for i := range m.sizes {
			isHeld = m.sizes[i].has(key, seconds(now)) || isHeld
		}
		if !isHeld {
			m.forget(key)
		}
	}
	maps.DeleteFunc(m.missed, func(_ uint64, miss missed) bool { return now-miss.at > refillTime })
}

// makeRoom lowers the threshold where the keys would not fit otherwise.
func (m *model) makeRoom(now time.Duration) {
	if len(m.slots) < maxKeys && len(m.missed) < maxKeys {
		return
	}
	for m.sweep(now); max(len(m.slots), len(m.missed)) > maxKeys*9/10 && m.threshold > 1; {
		m.scale(m.threshold / 8 * 7)
		maps.DeleteFunc(m.missed, func(hash uint64, _ missed) bool { return !m.threshold.Admits(hash) })
	}
}

func (m *model) add(hash uint64) slot {
	if len(m.free) == 0 {
		m.free, m.keys = append(m.free, slot(len(m.keys))), append(m.keys, tracedKey{}) //nolint:gosec // maxKeys fits.
		for i := range m.sizes {
			m.sizes[i].items = append(m.sizes[i].items, item{})
		}
	}
	key := m.free[len(m.free)-1]
	m.free, m.slots[hash], m.keys[key] = m.free[:len(m.free)-1], key, tracedKey{hash: hash, ttl: KeepsTTL}
	return key
}

func seconds(at time.Duration) int32 { return int32(at / time.Second) } //nolint:gosec // That is 68 years.

func expiryOf(ttl, now int32) int32 {
	if ttl <= 0 {
		return 0
	}
	return now + min(ttl, math.MaxInt32-now)
}

func (m *model) play(access Access) {
	if access.Kind == Flush {
		m.empty()
		return
	}
	if m.makeRoom(access.At); !m.threshold.Admits(access.Hash) {
		return
	}
	key, isKnown := m.slots[access.Hash]
	switch {
	case access.Kind == Hit:
		m.hit(access)
	case access.Kind == Miss:
		m.miss(access)
	case access.Kind == Store:
		m.store(access)
	case access.Kind == Remove && isKnown:
		m.forget(key)
	case access.Kind == Use && isKnown:
		m.use(key, access)
	}
}

// use reports at which sizes the key is there.
func (m *model) use(key slot, access Access) (hitAt [len(Factors)]bool) {
	now := seconds(access.At)
	for i := range m.sizes {
		size := &m.sizes[i]
		if hitAt[i] = size.has(key, now); hitAt[i] && access.TTL != KeepsTTL {
			size.items[key].expires = expiryOf(access.TTL, now)
		}
		if hitAt[i] {
			size.fetch(key, now)
		}
	}
	return hitAt
}

func (m *model) count(hitAt [len(Factors)]bool) {
	m.tracedReads++
	for i, isHit := range hitAt {
		if !isHit {
			m.missesAt[i] += 1 / m.threshold.share()
		}
	}
}

func (m *model) hit(access Access) {
	now := seconds(access.At)
	key, isKnown := m.slots[access.Hash]
	if !isKnown {
		// It was stored before the model began. A cache that is no smaller would have it too, and so would one with room.
		key = m.add(access.Hash)
		m.keys[key].bytes = m.slabs.Footprint(access.Bytes)
		for i := range m.sizes {
			if i >= today || !m.sizes[i].hasFilled {
				m.sizes[i].store(key, m.keys[key].bytes, 0, now)
			}
		}
	}
	hitAt := m.use(key, access)
	if m.count(hitAt); !slices.Contains(hitAt[:], false) {
		return
	}
	if m.refillOwed += (m.refills + 1) / (m.misses + 1); m.refillOwed >= 1 {
		m.refillOwed--
		m.storeExcept(key, hitAt, now)
	}
}

func (m *model) miss(access Access) {
	var hitAt [len(Factors)]bool
	if key, isKnown := m.slots[access.Hash]; isKnown && m.keys[key].ttl == KeepsTTL && m.sizes[today].has(key, seconds(access.At)) {
		// Its TTL was never seen, and has most likely run out.
		m.forget(key)
	} else if isKnown {
		hitAt = m.use(key, access)
	}
	m.count(hitAt)
	if _, isRepeated := m.missed[access.Hash]; !isRepeated {
		m.missed[access.Hash] = missed{access.At, hitAt}
		if m.misses++; m.misses > maxKeys {
			m.misses, m.refills = m.misses/2, m.refills/2
		}
	}
}

func (m *model) store(access Access) {
	key, isKnown := m.slots[access.Hash]
	if !isKnown {
		key = m.add(access.Hash)
	}
	m.keys[key].bytes, m.keys[key].ttl = m.slabs.Footprint(access.Bytes), access.TTL
	var except [len(Factors)]bool
	if miss, found := m.missed[access.Hash]; found && access.At-miss.at <= refillTime {
		m.refills, except = m.refills+1, miss.hitAt
	}
	delete(m.missed, access.Hash)
	m.storeExcept(key, except, seconds(access.At))
}

func (m *model) storeExcept(key slot, except [len(Factors)]bool, now int32) {
	for i := range m.sizes {
		if !except[i] {
			m.sizes[i].store(key, m.keys[key].bytes, expiryOf(m.keys[key].ttl, now), now)
		}
	}
}
