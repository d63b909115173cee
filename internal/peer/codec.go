package peer

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/table"
)

// A frame is its length in four bytes, a kind, and the fields. Numbers are varints, and bytes follow their count.
const (
	// HeaderBytes is the size of that length.
	HeaderBytes = 4
	// maxFrameBytes is memcached's largest item, with room for the rest of a message.
	maxFrameBytes = 1<<30 + 1<<20
	maxKeyBytes   = 250
	// maxListLength bounds the memory that a list takes beyond its frame.
	maxListLength = 1 << 18
)

// ErrMalformed means that a link is of no further use.
var ErrMalformed = errors.New("the peer broke the protocol")

// Encoder writes messages. The zero value is ready for use.
type Encoder struct {
	codec codec
}

// Append adds a message's frame to out.
func (e *Encoder) Append(out []byte, message Message) []byte {
	if frame, isEncoded := message.(*Frame); isEncoded {
		return append(out, *frame...)
	}
	e.codec = codec{data: append(out, 0, 0, 0, 0, byte(message.kind()))}
	message.fields(&e.codec)
	encoded := e.codec.data
	e.codec.data = nil
	binary.BigEndian.PutUint32(encoded[len(out):], uint32(len(encoded)-len(out)-HeaderBytes)) //nolint:gosec // An item has 1 GiB at most.
	return encoded
}

// Size is the length of a message's frame.
func (e *Encoder) Size(message Message) int {
	if frame, isEncoded := message.(*Frame); isEncoded {
		return len(*frame)
	}
	e.codec = codec{mode: measuring, size: HeaderBytes + 1}
	message.fields(&e.codec)
	return e.codec.size
}

// Decoder reads messages. The zero value is ready for use.
type Decoder struct {
	codec    codec
	messages []Message
}

// Next reads from the start of input. It either uses some bytes, or needs input to grow to a size. The
// message lasts until the next call.
func (d *Decoder) Next(input []byte) (_ Message, used, need int, _ error) {
	if len(input) < HeaderBytes {
		return nil, 0, HeaderBytes, nil
	}
	size := binary.BigEndian.Uint32(input)
	if size == 0 || size > maxFrameBytes {
		return nil, 0, 0, ErrMalformed
	}
	if used = HeaderBytes + int(size); len(input) < used {
		return nil, 0, used, nil
	}
	if d.messages == nil {
		d.messages = newMessages()
	}
	index := int(input[HeaderBytes]) - 1
	if index < 0 || index >= len(d.messages) {
		return nil, 0, 0, ErrMalformed
	}
	d.codec = codec{mode: reading, data: input[HeaderBytes+1 : used]}
	if d.messages[index].fields(&d.codec); d.codec.failed {
		return nil, 0, 0, ErrMalformed
	}
	return d.messages[index], used, 0, nil
}

// IsResult reports whether the frame that input starts with is known to be one.
func IsResult(input []byte) bool {
	return len(input) > HeaderBytes && kind(input[HeaderBytes]) == kindResult
}

// StartOfResult reads one whose frame has come as far as its Reply, which is then cut short.
func (d *Decoder) StartOfResult(input []byte) *Result {
	result := &Result{}
	d.codec = codec{mode: reading, data: input[HeaderBytes+1:]}
	numbers(&d.codec, &result.Number, &result.Attempt, &result.Tokens)
	d.codec.number(0)
	result.Reply = d.codec.data
	return result
}

type mode uint8

const (
	writing mode = iota
	reading
	measuring
)

// codec lets one list of a message's fields serve for writing, reading and measuring it.
type codec struct {
	mode mode
	// data is what has been written, or what is left to read.
	data   []byte
	size   int
	failed bool
}

func (c *codec) require(holds bool) {
	c.failed = c.failed || !holds
}

func (c *codec) number(value uint64) uint64 {
	switch c.mode {
	case writing:
		c.data = binary.AppendUvarint(c.data, value)
	case measuring:
		var room [binary.MaxVarintLen64]byte
		c.size += binary.PutUvarint(room[:], value)
	case reading:
		read, count := binary.Uvarint(c.data)
		c.require(count > 0)
		value, c.data = read, c.data[max(count, 0):]
	}
	return value
}

func numbers[N ~uint8 | ~int | ~uint64 | int64 | time.Duration](c *codec, values ...*N) {
	for _, value := range values {
		if coded := c.number(uint64(*value)); c.mode == reading {
			*value = N(coded)
		}
	}
}

func (c *codec) flags(flags ...*bool) {
	var bits uint64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	if bits = c.number(bits); c.mode == reading {
		for i, flag := range flags {
			*flag = bits&(1<<i) != 0
		}
	}
}

func (c *codec) bytes(value *[]byte) {
	switch count := c.number(uint64(len(*value))); {
	case c.mode == writing:
		c.data = append(c.data, *value...)
	case c.mode == measuring:
		c.size += len(*value)
	case count > uint64(len(c.data)):
		c.failed, *value = true, nil
	default:
		*value, c.data = c.data[:count:count], c.data[count:]
	}
}

func (c *codec) key(key *[]byte) {
	c.bytes(key)
	c.require(len(*key) <= maxKeyBytes)
}

func (c *codec) keys(keys *[][]byte) {
	for i := range length(c, keys) {
		c.key(&(*keys)[i])
		c.require(len((*keys)[i]) > 0)
	}
}

// length codes a list's length, and gives a list that is being read that many items.
func length[T any](c *codec, list *[]T) int {
	count := c.number(uint64(len(*list)))
	if c.mode == reading {
		// Each item takes a byte at least.
		if c.require(count <= min(maxListLength, uint64(len(c.data)))); c.failed {
			count = 0
		}
		*list = slices.Grow((*list)[:0], int(count))[:count]
	}
	return len(*list)
}

func (c *codec) share(share *table.Share) {
	if c.mode == reading {
		// Shares outlast their messages.
		share.Vacant = nil
	}
	numbers(c, &share.Size, &share.Member)
	for i := range length(c, &share.Vacant) {
		numbers(c, &share.Vacant[i])
	}
	c.require(share.Valid())
}
