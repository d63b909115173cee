package sizing

// This is memcached's segmented LRU, on its default settings. A plain one would be far off under a scan, which
// memcached keeps from pushing out the items that have been read twice.

type segment uint8

const (
	absent segment = iota
	hot
	warm
	cold
)

// item is a key's state at one size. Times are in whole seconds, as memcached's are.
type item struct {
	// newer and older are its neighbours in a ring, whose head is the slot with its segment's number.
	newer, older        slot
	segment             segment
	isFetched, isActive bool
	// expires is 0 for never.
	bytes, used, expires int32
}

// slot is a key's index. The first four stand for no key.
type slot uint16

const firstSlot = slot(cold + 1)

// lru is a cache of one size.
type lru struct {
	items    []item
	bytes    [firstSlot]int64
	capacity int64
	// hasFilled is set once it has had to evict.
	hasFilled bool
}

func newLRU() lru {
	var l lru
	for head := range firstSlot {
		l.items = append(l.items, item{newer: head, older: head})
	}
	return l
}

func (l *lru) remove(key slot) {
	if it := &l.items[key]; it.segment != absent {
		l.items[it.newer].older, l.items[it.older].newer = it.older, it.newer
		l.bytes[it.segment] -= int64(it.bytes)
		it.segment = absent
	}
}

func (l *lru) moveTo(to segment, key slot) {
	l.remove(key)
	it, head := &l.items[key], &l.items[to]
	it.segment, it.isActive, it.newer, it.older = to, false, slot(to), head.older
	l.items[head.older].newer = key
	head.older = key
	l.bytes[to] += int64(it.bytes)
}

// oldest is below firstSlot where the segment is empty.
func (l *lru) oldest(of segment) slot { return l.items[of].newer }

// has drops an item that has expired.
func (l *lru) has(key slot, now int32) bool {
	if expires := l.items[key].expires; expires != 0 && expires <= now {
		l.remove(key)
	}
	return l.items[key].segment != absent
}

func (l *lru) fetch(key slot, now int32) {
	switch it := &l.items[key]; {
	case !it.isFetched:
		it.isFetched = true
	case it.segment == cold:
		it.used = now
		l.moveTo(warm, key)
		l.balance(now)
	case !it.isActive:
		it.isActive, it.used = true, now
	}
}

func (l *lru) store(key slot, bytes, expires, now int32) {
	l.remove(key)
	l.items[key] = item{bytes: bytes, used: now, expires: expires}
	l.moveTo(hot, key)
	l.balance(now)
}

func (l *lru) usedBytes() int64 { return l.bytes[hot] + l.bytes[warm] + l.bytes[cold] }

// balance is the work of memcached's maintainer thread, and then its eviction.
func (l *lru) balance(now int32) {
	var coldAge int32
	if key := l.oldest(cold); key >= firstSlot {
		coldAge = now - l.items[key].used
	}
	l.demote(hot, l.usedBytes()/5, now-coldAge/5)
	l.demote(warm, l.usedBytes()*2/5, now-2*coldAge)
	for from := cold; l.usedBytes() > l.capacity; {
		if key := l.oldest(from); key < firstSlot {
			from--
		} else {
			l.hasFilled = l.hasFilled || l.has(key, now)
			l.remove(key)
		}
	}
}

func (l *lru) demote(from segment, maxBytes int64, usedSince int32) {
	for key := l.oldest(from); key >= firstSlot; key = l.oldest(from) {
		switch it := &l.items[key]; {
		case it.isActive:
			l.moveTo(warm, key)
		case l.bytes[from] > maxBytes || it.used < usedSince:
			l.moveTo(cold, key)
		default:
			return
		}
	}
}
