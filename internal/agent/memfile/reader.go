package memfile

import (
	"errors"
	"io"
)

// ErrDamaged is for a file that is not as memcached leaves one.
var ErrDamaged = errors.New("the memory file is damaged")

// Items are ranked by the second in which they were last used, and more coarsely when that is long ago.
const (
	exactAges     = 4096
	coarseSeconds = 1024
	ranks         = 1 + 2*2*exactAges
)

// Reader yields the live items of a stopped memcached, the most recently used first.
type Reader struct {
	// Count is how many there are.
	Count int64

	*Mapping
	state State
	// lists has, for each rank, the offset of its first item plus one. The items link the rest through
	// their own headers, so sorting any number of them takes no memory.
	lists []uint64
	item  Item
	// value is where the current item's value, or its chain of chunks, begins.
	value   int
	chunked bool
}

// Read sorts the file's items. It changes nothing that memcached would load.
func (m *Mapping) Read(state State, pages PageSet) (*Reader, error) {
	r := &Reader{Mapping: m, state: state, lists: make([]uint64, ranks)}
	// memcached fills from the top down, so within a second the lowest item is the latest.
	for page := len(m.memory)/PageBytes - 1; page >= 0; page-- {
		if !pages.Has(page) {
			continue
		}
		slotBytes, err := r.slotBytesOf(page * PageBytes)
		if err != nil {
			return nil, err
		}
		for slot := PageBytes/slotBytes - 1; slot >= 0; slot-- {
			if err := r.enlist(page*PageBytes+slot*slotBytes, slotBytes); err != nil {
				return nil, err
			}
		}
		m.doneWith(page * PageBytes)
	}
	return r, nil
}

func (r *Reader) slotBytesOf(page int) (int, error) {
	class := int(r.memory[page+classAt] & classMask)
	if r.flags(page)&flagChunked != 0 {
		r.load(page)
		class = int(r.memory[r.value+chunkHomeClassAt])
	}
	if class < 1 || class > len(r.format.SlotBytes) {
		return 0, ErrDamaged
	}
	return r.format.SlotBytes[class-1], nil
}

func (r *Reader) flags(at int) uint16 {
	return order.Uint16(r.memory[at+flagsAt:])
}

func (r *Reader) enlist(at, slotBytes int) error {
	flags := r.flags(at)
	if flags&flagLinked == 0 {
		return nil
	}
	if headerBytes+int(r.memory[at+keyLengthAt])+1+optionalBytes(flags) > slotBytes {
		return ErrDamaged
	}
	r.load(at)
	valueBytes := int(r.item.ValueBytes) + len(terminator)
	if r.chunked {
		valueBytes = headerBytes
	}
	if len(r.item.Key) == 0 || len(r.item.Key) > MaxKeyBytes || r.value+valueBytes > at+slotBytes {
		return ErrDamaged
	}
	if r.state.isGone(&r.item) {
		return nil
	}
	list := &r.lists[rank(flags, r.state.Now-min(r.state.Now, r.item.LastUsed))]
	order.PutUint64(r.memory[at+hashNextAt:], *list)
	*list = uint64(at) + 1
	r.Count++
	return nil
}

// rank follows memcached, which notes the time of an item's second read and then only marks it as active.
func rank(flags uint16, age uint32) uint32 {
	if flags&flagActive != 0 {
		return 0
	}
	if age >= exactAges {
		age = min(exactAges+age/coarseSeconds, 2*exactAges-1)
	}
	if flags&flagFetched != 0 {
		return 1 + 2*age
	}
	return 2 + 2*age
}

func optionalBytes(flags uint16) (bytes int) {
	if flags&flagHasCAS != 0 {
		bytes += casBytes
	}
	if flags&flagHasClientFlags != 0 {
		bytes += clientFlagsBytes
	}
	return bytes
}

func (r *Reader) load(at int) {
	header, flags := r.memory[at:at+headerBytes], r.flags(at)
	r.item = Item{
		ValueBytes: order.Uint32(header[lengthAt:]) - uint32(len(terminator)),
		LastUsed:   order.Uint32(header[lastUsedAt:]),
		Expiry:     order.Uint32(header[expiryAt:]),
		Marks:      flags & carriedFlags,
	}
	at += headerBytes
	if flags&flagHasCAS != 0 {
		r.item.CAS = order.Uint64(r.memory[at:])
		at += casBytes
	}
	r.item.Key = r.memory[at : at+int(header[keyLengthAt])]
	at += len(r.item.Key) + 1
	if flags&flagHasClientFlags != 0 {
		r.item.ClientFlags = order.Uint32(r.memory[at:])
		at += clientFlagsBytes
	}
	r.value, r.chunked = at, flags&flagChunked != 0
}

// Next returns the next item, which lasts until the following call, or nil after the last.
func (r *Reader) Next() *Item {
	for len(r.lists) > 0 && r.lists[0] == 0 {
		r.lists = r.lists[1:]
	}
	if len(r.lists) == 0 {
		return nil
	}
	at := int(r.lists[0] - 1)
	r.lists[0] = order.Uint64(r.memory[at+hashNextAt:])
	r.load(at)
	return &r.item
}

// WriteValue writes the value of the item that Next returned.
func (r *Reader) WriteValue(to io.Writer) error {
	left := int(r.item.ValueBytes)
	if !r.chunked {
		_, err := to.Write(r.memory[r.value : r.value+left])
		return err
	}
	for chunk, hops := r.value, 0; left > 0; hops++ {
		next := order.Uint64(r.memory[chunk+nextAt:]) - r.state.Base
		if next > uint64(len(r.memory)-headerBytes) || hops > len(r.memory)/headerBytes {
			return ErrDamaged
		}
		chunk = int(next)
		used := min(left, int(order.Uint32(r.memory[chunk+chunkUsedAt:])))
		if r.flags(chunk)&flagChunk == 0 || chunk+chunkDataAt+used > len(r.memory) {
			return ErrDamaged
		}
		if _, err := to.Write(r.memory[chunk+chunkDataAt:][:used]); err != nil {
			return err
		}
		left -= used
	}
	return nil
}
