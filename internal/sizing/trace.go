// Package sizing tells the hit ratio that a cache would have with more or less memory. Routers trace the requests of
// the keys whose hash is below a threshold, and one member plays them on small models of memcached. The threshold
// falls as far as it must for memory to stay constant (Waldspurger et al., SHARDS, FAST 2015).
package sizing

import (
	"encoding/binary"
	"errors"
	"io"
	"time"
)

const (
	// TraceProtocol names, in the TLS handshake, a router's call that sends batches and gets a threshold for each.
	TraceProtocol = "memcached-trace/1"
	// BatchPeriod is how often a router sends one.
	BatchPeriod      = 200 * time.Millisecond
	maxBatchAccesses = 8192
)

// Kind is what a request has done.
type Kind uint8

// The kinds. Use is a change that leaves the item in its place, as incr does.
const (
	Hit Kind = iota
	Miss
	Store
	Use
	Remove
	Flush
)

// KeepsTTL stands for the TTL of a request that gives none.
const KeepsTTL = -1

// Access is a request for a traced key, or a flush.
type Access struct {
	Hash uint64
	// At is by the router's clock, and once received by the member's.
	At time.Duration
	// Bytes are those of the key and the value. TTL is in seconds, or 0 for no limit.
	Bytes, TTL int32
	Kind       Kind
}

// Threshold is the share of keys that is traced, in units of 2^-32.
type Threshold uint32

// Admits reports whether a key is traced.
func (t Threshold) Admits(hash uint64) bool { return hash>>32 < uint64(t) }

func (t Threshold) share() float64 { return float64(t) / (1 << 32) }

// Batch is what a router has seen since its last.
type Batch struct {
	Totals
	Accesses []Access
}

// Totals count every key's reads, since a few hot keys that are in the sample or not would skew its own count.
type Totals struct {
	Reads, Misses uint32
	// HasOverflowed is set where accesses were left out.
	HasOverflowed bool
}

// Add keeps an access, if there is room.
func (b *Batch) Add(access Access) {
	if b.HasOverflowed = len(b.Accesses) == maxBatchAccesses; !b.HasOverflowed {
		b.Accesses = append(b.Accesses, access)
	}
}

type batchHeader struct {
	Totals
	Count uint32
	Sent  time.Duration
}

const accessBytes = 21

// Send takes the router's time.
func (b *Batch) Send(to io.Writer, now time.Duration) error {
	out, err := binary.Append(make([]byte, 0, 32+accessBytes*len(b.Accesses)), binary.BigEndian, batchHeader{b.Totals, uint32(len(b.Accesses)), now}) //nolint:gosec // It is bounded.
	if err != nil {
		return err
	}
	for _, access := range b.Accesses {
		out = binary.BigEndian.AppendUint64(out, access.Hash)
		for _, number := range [...]int32{int32((now - access.At) / time.Microsecond), access.Bytes, access.TTL} { //nolint:gosec // A batch is not 35 minutes old.
			out = binary.BigEndian.AppendUint32(out, uint32(number)) //nolint:gosec // It is read back with its sign.
		}
		out = append(out, byte(access.Kind))
	}
	_, err = to.Write(out)
	return err
}

// maxDrift is how far two clocks may come apart between two batches.
const maxDrift = BatchPeriod / 10_000

// Receiver reads one router's batches, and puts their times on the member's clock.
type Receiver struct {
	From  io.Reader
	Clock func() time.Duration
	// offset is the least that the clocks have differed by on a batch's arrival. Any one batch's delay could put a
	// store from this router ahead of the miss that caused it at another.
	offset    time.Duration
	hasOffset bool
}

// Next waits for one.
func (r *Receiver) Next() (Batch, error) {
	var header batchHeader
	if err := binary.Read(r.From, binary.BigEndian, &header); err != nil {
		return Batch{}, err
	}
	if header.Count > maxBatchAccesses {
		return Batch{}, errors.New("the batch is too large")
	}
	// After a long silence the clocks may be further apart than any delay.
	if offset := r.Clock() - header.Sent; !r.hasOffset || offset < r.offset+maxDrift || offset > r.offset+BatchPeriod {
		r.offset, r.hasOffset = offset, true
	} else {
		r.offset += maxDrift
	}
	now, input := header.Sent+r.offset, make([]byte, accessBytes*header.Count)
	if _, err := io.ReadFull(r.From, input); err != nil {
		return Batch{}, err
	}
	batch := Batch{header.Totals, make([]Access, 0, header.Count)}
	for ; len(input) > 0; input = input[accessBytes:] {
		number := func(at int) int32 { return int32(binary.BigEndian.Uint32(input[at:])) } //nolint:gosec // It was written with its sign.
		at := now - time.Duration(number(8))*time.Microsecond
		batch.Accesses = append(batch.Accesses, Access{binary.BigEndian.Uint64(input), at, number(12), number(16), Kind(input[20])})
	}
	return batch, nil
}
