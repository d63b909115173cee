package mover

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
)

// contract.MoveProtocol is a hello and a welcome, each a line of JSON, and then batches:
//
//	Sender:   an offer: whether to force it, a count, and that many keys, each after a byte with its length
//	Receiver: a verdict for each key
//	Sender:   any of the items that have a lease, each a header and its value; then a position of 0
//	Receiver: a receipt
//
// Numbers are unsigned varints.

const maxBatchKeys = 256

var errBadMessage = errors.New("the other member broke the protocol")

type hello struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Epoch int64  `json:"epoch"`
}

type welcome struct {
	Refusal string `json:"refusal,omitempty"`
	// Capacity is the memory for items, or 0 with extstore. Used is how much of it was taken as the move began.
	Capacity int64 `json:"capacity,omitempty"`
	Used     int64 `json:"used,omitempty"`
}

func sendJSON[M hello | welcome](s stream, message M) error {
	return errors.Join(json.NewEncoder(s.out).Encode(message), s.out.Flush())
}

func receiveJSON[M hello | welcome](s stream) (message M, err error) {
	line, err := s.in.ReadSlice('\n')
	if err != nil {
		return message, err
	}
	return message, json.Unmarshal(line, &message)
}

// The verdicts on a key.
const (
	leased byte = iota
	// occupied means that the new home has an item for it.
	occupied
	refused
)

type offer struct {
	// force puts a lease in the place of an item.
	force bool
	keys  [][]byte
}

func (s stream) writeNumbers(values ...uint64) {
	encoded := s.out.AvailableBuffer()
	for _, value := range values {
		encoded = binary.AppendUvarint(encoded, value)
	}
	s.write(encoded)
}

func (s stream) readNumbers(values ...*uint64) (err error) {
	for _, value := range values {
		if *value, err = binary.ReadUvarint(s.in); err != nil {
			return err
		}
	}
	return nil
}

func (s stream) sendOffer(o offer) error {
	var force uint64
	if o.force {
		force = 1
	}
	s.writeNumbers(force, uint64(len(o.keys)))
	for _, key := range o.keys {
		s.write(appendKey(s.out.AvailableBuffer(), key))
	}
	return s.out.Flush()
}

func appendKey(list, key []byte) []byte {
	return append(append(list, byte(len(key))), key...) //nolint:gosec // A key has 250 bytes at most.
}

// readOffer uses the memory of the offer before.
func (s stream) readOffer(o *offer) error {
	var force, count uint64
	if err := s.readNumbers(&force, &count); err != nil {
		return err
	}
	if count > maxBatchKeys {
		return errBadMessage
	}
	if o.keys == nil {
		o.keys = make([][]byte, maxBatchKeys)
	}
	o.force, o.keys = force != 0, o.keys[:count]
	for i := range o.keys {
		length, err := s.in.ReadByte()
		if err != nil {
			return err
		}
		o.keys[i] = append(o.keys[i][:0], make([]byte, length)...)
		if _, err := io.ReadFull(s.in, o.keys[i]); err != nil {
			return err
		}
	}
	return nil
}

// header comes before a value.
type header struct {
	// position is the key's in the offer, from 1.
	position uint64
	// ttl is the seconds that are left, or 0 for no limit.
	flags, ttl, size uint64
}

func (s stream) writeHeader(h header) { s.writeNumbers(h.position, h.flags, h.ttl, h.size) }

// readHeader returns a position of 0 at the end of the batch.
func (s stream) readHeader(keys int) (h header, err error) {
	if err = s.readNumbers(&h.position); err != nil || h.position == 0 {
		return h, err
	}
	if err = s.readNumbers(&h.flags, &h.ttl, &h.size); err != nil {
		return h, err
	}
	if h.position > uint64(keys) || max(h.ttl, h.size) > math.MaxInt32 || h.flags > math.MaxUint32 { //nolint:gosec // It is a length.
		return h, errBadMessage
	}
	return h, nil
}

// receipt leaves out the items that a client has replaced on the way.
type receipt struct {
	items, bytes, refused uint64
}

// copyValue passes a value on in the pieces in which it comes, so that its size costs no memory.
func copyValue(to, from stream, size int) error {
	for size > 0 {
		if _, err := from.in.Peek(1); err != nil {
			return err
		}
		piece, _ := from.in.Peek(min(size, from.in.Buffered()))
		to.write(piece)
		size -= len(piece)
		_, _ = from.in.Discard(len(piece))
	}
	return nil
}
