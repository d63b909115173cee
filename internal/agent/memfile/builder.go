package memfile

import (
	"bufio"
	"io"
	"math/bits"
	"slices"
	"strings"
)

// builtBase is the address that a built file's pointers are relative to. memcached moves them when it loads.
const builtBase = 1 << 32

// Builder writes items into a new file, as memcached would have left them. Items that come earlier
// are evicted later.
//
// Storing them through memcached would give each a new CAS value, reverse their order of eviction, and
// take several times as long.
type Builder struct {
	// Count is how many items it has taken.
	Count int64

	*Mapping
	state State
	// classes starts at class 1.
	classes  []class
	nextPage int

	usesCAS               bool
	maxItemBytes, maxSlot int
}

type class struct {
	id        byte
	slotBytes int
	// free and end bound what is left of the class's latest page.
	free, end int
	// last is the offset of the end of the class's LRU list, or -1.
	last int
}

// Build starts on a reserved file, for items that come with this state.
func (m *Mapping) Build(state State) *Builder {
	b := &Builder{
		Mapping: m, state: state, usesCAS: m.format.Settings["use_cas"] == "true",
		maxItemBytes: m.format.MaxItemBytes(), maxSlot: m.format.number("slab_chunk_size_max"),
	}
	// Every class gets a page, as when memcached starts: one with none could never store an item in a full cache.
	for i, slotBytes := range m.format.SlotBytes {
		b.classes = append(b.classes, class{id: byte(i + 1), slotBytes: slotBytes, last: -1})
		b.addPage(&b.classes[i])
	}
	return b
}

func (b *Builder) addPage(c *class) bool {
	if b.nextPage == len(b.memory) {
		return false
	}
	c.free, c.end = b.nextPage, b.nextPage+PageBytes/c.slotBytes*c.slotBytes
	b.nextPage += PageBytes
	return true
}

func (b *Builder) classFor(bytes int) *class {
	index, _ := slices.BinarySearch(b.format.SlotBytes, bytes)
	return &b.classes[min(index, len(b.classes)-1)]
}

// allocate returns a slot that is marked as free, so the file is sound wherever Add may stop.
func (b *Builder) allocate(c *class) (int, bool) {
	if c.free == c.end && !b.addPage(c) {
		return 0, false
	}
	at := c.free
	c.free += c.slotBytes
	order.PutUint16(b.memory[at+flagsAt:], flagFree)
	b.memory[at+classAt] = c.id
	return at, true
}

// Add reads an item's value, and keeps the item if there is room for it.
func (b *Builder) Add(item *Item, value *bufio.Reader) error {
	flags := flagLinked | item.Marks&carriedFlags
	if b.usesCAS {
		flags |= flagHasCAS
	}
	if item.ClientFlags != 0 {
		flags |= flagHasClientFlags
	}
	valueBytes := int(item.ValueBytes)
	prefixBytes := headerBytes + optionalBytes(flags) + len(item.Key) + 1
	total := prefixBytes + valueBytes + len(terminator)
	if total > b.maxSlot && total <= b.maxItemBytes {
		return b.addChunked(item, flags|flagChunked, prefixBytes, value)
	}

	c, at, fits := b.classFor(total), 0, false
	if total <= b.maxItemBytes {
		at, fits = b.allocate(c)
	}
	if !fits {
		_, err := value.Discard(valueBytes)
		return err
	}
	data := b.memory[at+prefixBytes : at+total]
	if _, err := io.ReadFull(value, data[:valueBytes]); err != nil {
		return err
	}
	copy(data[valueBytes:], terminator)
	b.link(at, c, item, flags)
	return nil
}

func (b *Builder) addChunked(item *Item, flags uint16, prefixBytes int, value *bufio.Reader) error {
	home := b.classFor(prefixBytes + headerBytes)
	at, fits := b.allocate(home)
	if fits && at%PageBytes == 0 {
		// See Usage.LoadsWrongly.
		at, fits = b.allocate(home)
	}
	type chunk struct{ at, bytes int }
	var chunks []chunk
	for left := int(item.ValueBytes) + len(terminator); left > 0 && fits; {
		next := chunk{bytes: min(left, b.maxSlot-headerBytes)}
		next.at, fits = b.allocate(b.classFor(next.bytes + headerBytes))
		chunks, left = append(chunks, next), left-next.bytes
	}
	if !fits {
		_, err := value.Discard(int(item.ValueBytes))
		return err
	}
	data := io.MultiReader(io.LimitReader(value, int64(item.ValueBytes)), strings.NewReader(terminator))
	for _, chunk := range chunks {
		if _, err := io.ReadFull(data, b.memory[chunk.at+chunkDataAt:][:chunk.bytes]); err != nil {
			return err
		}
	}

	previous := at + prefixBytes
	b.point(previous+chunkOwnerAt, at)
	b.memory[previous+chunkHomeClassAt] = home.id
	for _, chunk := range chunks {
		b.point(previous+nextAt, chunk.at)
		b.point(chunk.at+previousAt, previous)
		b.point(chunk.at+chunkOwnerAt, at)
		header := b.memory[chunk.at:]
		order.PutUint32(header[chunkCapacityAt:], uint32(chunk.bytes))
		order.PutUint32(header[chunkUsedAt:], uint32(chunk.bytes))
		order.PutUint16(header[refcountAt:], 1)
		order.PutUint16(header[flagsAt:], flagChunk)
		previous = chunk.at
	}
	b.link(at, &b.classes[len(b.classes)-1], item, flags)
	return nil
}

func (b *Builder) point(field, target int) {
	order.PutUint64(b.memory[field:], builtBase+uint64(target))
}

// link writes all but an item's value, and puts it at the cold end of a class's list.
func (b *Builder) link(at int, c *class, item *Item, flags uint16) {
	header := b.memory[at:]
	order.PutUint32(header[lastUsedAt:], item.LastUsed)
	order.PutUint32(header[expiryAt:], item.Expiry)
	order.PutUint32(header[lengthAt:], item.ValueBytes+uint32(len(terminator)))
	order.PutUint16(header[refcountAt:], 1)
	order.PutUint16(header[flagsAt:], flags)
	header[classAt], header[keyLengthAt] = c.id|coldList, byte(len(item.Key))
	rest := header[headerBytes:]
	if b.usesCAS {
		cas := item.CAS
		if cas == 0 {
			b.state.NextCAS++
			cas = b.state.NextCAS
		}
		order.PutUint64(rest, cas)
		rest = rest[casBytes:]
	}
	copy(rest, item.Key)
	if item.ClientFlags != 0 {
		order.PutUint32(rest[len(item.Key)+1:], item.ClientFlags)
	}

	if c.last >= 0 {
		b.point(c.last+nextAt, at)
		b.point(at+previousAt, c.last)
	}
	c.last = at
	b.Count++
}

// Finish frees what is left of each page, and returns the state to seal the file with.
func (b *Builder) Finish() State {
	for i := range b.classes {
		for c := &b.classes[i]; c.free < c.end; {
			b.allocate(c)
		}
		b.doneWith(b.classes[i].end - 1)
	}
	state := b.state
	// Flushed items were left out, and memcached grows its table at 1.5 items to a bucket.
	state.Base, state.FlushCAS = builtBase, 0
	state.HashPower = uint32(min(max(16, bits.Len64(uint64(b.Count*2/3))), maxHashPower))
	return state
}
