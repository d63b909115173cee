package mover

import (
	"io"
	"math"
	"net"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// memcached reads a TTL of more than 30 days as a date.
const maxRelativeTTL = 30 * 24 * 60 * 60

// filler is the new home's side of a batch.
type filler struct {
	*session
	// leases has the CAS value of each key's lease, or 0 where it has none or it is known to be gone.
	leases []uint64
	stored []header
}

func (f *filler) take(from stream, batch offer) error {
	if err := f.lease(from, batch); err != nil {
		return err
	}
	if err := f.fill(from, batch.keys); err != nil {
		return err
	}
	arrived, err := f.countStored(batch.keys)
	if err != nil {
		return err
	}
	var unfilled [][]byte
	for i, lease := range f.leases {
		if lease != 0 {
			unfilled = append(unfilled, batch.keys[i])
		}
	}
	if err := f.removeLeases(unfilled); err != nil {
		return err
	}
	from.writeNumbers(arrived.items, arrived.bytes, arrived.refused)
	return from.out.Flush()
}

func (f *filler) lease(from stream, batch offer) error {
	// A lease has no TTL, since a large item may take any time. The agent removes it, or ends with memcached.
	flags := " c ME"
	if batch.force {
		flags = " c"
	}
	for _, key := range batch.keys {
		f.begin("ms", key).with(" 0 F", contract.LeaseFlags).end(key, flags)
		f.endValue()
	}
	f.leases = f.leases[:0]
	for range batch.keys {
		answer, err := f.reply()
		verdict, lease := refused, uint64(0)
		switch {
		case err != nil:
			return err
		case answer.is("HD"):
			verdict, lease = leased, answer.number(" c")
		case answer.is("NS"):
			verdict = occupied
		case !answer.is("SERVER_ERROR"):
			return answer.unexpected()
		}
		f.leases = append(f.leases, lease)
		_ = from.out.WriteByte(verdict)
	}
	return from.out.Flush()
}

func (f *filler) fill(from stream, keys [][]byte) error {
	for f.stored = f.stored[:0]; ; {
		// Clients may be waiting for what has come so far.
		if from.in.Buffered() == 0 && f.out.Flush() != nil {
			return f.out.Flush()
		}
		item, err := from.readHeader(len(keys))
		if err != nil || item.position == 0 {
			return err
		}
		key, lease := keys[item.position-1], f.leases[item.position-1]
		if lease == 0 || len(f.stored) == len(keys) {
			return errBadMessage
		}
		if item.ttl > maxRelativeTTL {
			item.ttl = min(item.ttl+uint64(time.Now().Unix()), math.MaxInt32) //nolint:gosec // It is after 1970.
		}
		f.begin("ms", key).with(" ", item.size).with(" F", item.flags).with(" T", item.ttl).with(" C", lease).end(key, "")
		if err := copyValue(f.stream, from, int(item.size)); err != nil { //nolint:gosec // readHeader has bounded it.
			return err
		}
		f.endValue()
		f.stored = append(f.stored, item)
	}
}

func (f *filler) countStored(keys [][]byte) (arrived receipt, _ error) {
	for _, item := range f.stored {
		switch answer, err := f.reply(); {
		case err != nil:
			return arrived, err
		case answer.is("HD"):
			f.leases[item.position-1] = 0
			arrived.items++
			arrived.bytes += uint64(len(keys[item.position-1])) + item.size
		case answer.is("SERVER_ERROR"):
			arrived.refused++
		case !answer.is("EX") && !answer.is("NF") && !answer.is("NS"):
			return arrived, answer.unexpected()
		}
	}
	return arrived, nil
}

// removeLeases goes by flags, since a client's append leaves a lease a lease, with another CAS value.
func (f *filler) removeLeases(keys [][]byte) error {
	for len(keys) > 0 {
		for _, key := range keys {
			f.begin("mg", key).end(key, " f c u")
		}
		var found [][]byte
		var tokens []uint64
		for _, key := range keys {
			if answer, err := f.reply(); err != nil {
				return err
			} else if answer.number(" f") == contract.LeaseFlags {
				found, tokens = append(found, key), append(tokens, answer.number(" c"))
			}
		}
		for i, key := range found {
			f.begin("md", key).with(" C", tokens[i]).end(key, "")
		}
		keys = nil
		for _, key := range found {
			if answer, err := f.reply(); err != nil {
				return err
			} else if answer.is("EX") {
				keys = append(keys, key)
			}
		}
	}
	return nil
}

// hangUp returns once memcached has run the commands that are whole, so that no lease comes later.
func (f *filler) hangUp() {
	defer f.close()
	f.conn.timeout = hungAfter
	_ = f.out.Flush()
	if f.conn.Conn.(*net.TCPConn).CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, f.conn)
	}
}
