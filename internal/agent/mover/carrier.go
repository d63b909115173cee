package mover

import (
	"context"
	"io"
	"math"

	"github.com/example/memcached-operator/internal/contract"
)

const (
	// batchBytes is about how much is on its way at a time, which is what a client may have to wait for.
	batchBytes     = 256 << 10
	firstBatchKeys = 16
	// maxRounds is how often a batch reads an item again that clients keep changing.
	maxRounds = 100
	crlfBytes = 2
)

// carrier is the old home's side of a batch. It takes items on a connection of its own, so that it can take
// one whose value it has yet to read: memcached keeps a value until it has sent it.
type carrier struct {
	reads, takes *session
	// batchKeys follows the size of the items, which a listing does not tell for those in extstore.
	batchKeys int

	// held are items that have been read and not taken. The values of all but an unread one are in values.
	held   []heldItem
	values []byte
	// changed has the positions of the items to read again.
	changed []uint64
	// taken counts the items of the batch that have left, and takenBytes their values.
	taken, takenBytes int64
}

type heldItem struct {
	header
	cas uint64
	// unread marks a large value, which is still to come. void marks an item that is not worth carrying.
	unread, void bool
}

func (s *Sender) newCarrier(ctx context.Context) (_ *carrier, err error) {
	c := &carrier{batchKeys: firstBatchKeys, values: make([]byte, 0, 2*batchBytes)}
	if c.reads, err = s.connect(ctx); err != nil {
		return nil, err
	}
	if c.takes, err = s.connect(ctx); err != nil {
		c.reads.close()
		return nil, err
	}
	return c, nil
}

func (c *carrier) close() {
	c.reads.close()
	c.takes.close()
}

// drop deletes keys, and returns how many had an item.
func (c *carrier) drop(keys [][]byte) (int64, error) {
	for _, key := range keys {
		c.takes.begin("md", key).end(key, "")
	}
	dropped, err := c.answeredWith("HD", keys)
	return int64(len(dropped)), err
}

// present returns the keys that have an item, by a delete whose CAS value never matches.
func (c *carrier) present(keys [][]byte) ([][]byte, error) {
	for _, key := range keys {
		c.takes.begin("md", key).with(" C", math.MaxUint64).end(key, "")
	}
	return c.answeredWith("EX", keys)
}

func (c *carrier) answeredWith(code string, keys [][]byte) (matching [][]byte, _ error) {
	for _, key := range keys {
		switch answer, err := c.takes.reply(); {
		case err != nil:
			return matching, err
		case answer.is(code):
			matching = append(matching, key)
		case !answer.is("NF"):
			return matching, answer.unexpected()
		}
	}
	return matching, nil
}

// carry moves a batch. After an error, the connections are of no further use.
func (c *carrier) carry(to stream, batch offer, tally *contract.Tally) error {
	verdicts := make([]byte, len(batch.keys))
	if err := to.sendOffer(batch); err != nil {
		return err
	}
	if _, err := io.ReadFull(to.in, verdicts); err != nil {
		return err
	}
	var positions []uint64
	others := map[byte][][]byte{}
	for i, verdict := range verdicts {
		if verdict == leased {
			positions = append(positions, uint64(i)+1)
		} else {
			others[verdict] = append(others[verdict], batch.keys[i])
		}
	}
	arrived, err := c.send(to, batch.keys, positions)
	if err != nil {
		tally.Interrupted += c.taken
		return err
	}
	c.batchKeys = max(1, min(maxBatchKeys, 2*c.batchKeys, int(batchBytes*int64(len(batch.keys))/(c.takenBytes+1))))
	noRoom, err := c.drop(others[refused])
	tally.Add(contract.Tally{Items: int64(arrived.items), Bytes: int64(arrived.bytes), NoRoom: noRoom + int64(arrived.refused)}) //nolint:gosec // They count a batch.
	if err != nil {
		return err
	}
	// Routers in two phases can leave a key at both homes. The old one's item is the one that clients have seen.
	shadowing, err := c.present(others[occupied])
	if err != nil || len(shadowing) == 0 || batch.force {
		return err
	}
	return c.carry(to, offer{force: true, keys: shadowing}, tally)
}

func (c *carrier) send(to stream, keys [][]byte, positions []uint64) (arrived receipt, _ error) {
	c.taken, c.takenBytes = 0, 0
	for round := 0; round < maxRounds && len(positions) > 0; round++ {
		if err := c.readAndTake(to, keys, positions); err != nil {
			return arrived, err
		}
		positions, c.changed = c.changed, nil
	}
	if to.writeNumbers(0); to.out.Flush() != nil {
		return arrived, to.out.Flush()
	}
	return arrived, to.readNumbers(&arrived.items, &arrived.bytes, &arrived.refused)
}

func (c *carrier) readAndTake(to stream, keys [][]byte, positions []uint64) error {
	for _, position := range positions {
		// With l, memcached holds the item's lock. Without, an incr can put its CAS value on the value before it.
		c.reads.begin("mg", keys[position-1]).end(keys[position-1], " v f t c l u")
	}
	for _, position := range positions {
		answer, err := c.reads.reply()
		switch {
		case err != nil:
			return err
		case answer.is("EN"):
			continue
		case !answer.is("VA "):
			return answer.unexpected()
		}
		item := parseItem(position, answer)
		if c.held = append(c.held, item); !item.unread {
			start := len(c.values)
			c.values = c.values[:start+int(item.size)+crlfBytes] //nolint:gosec // It is batchBytes at most.
			if _, err := io.ReadFull(c.reads.in, c.values[start:]); err != nil {
				return err
			}
		}
		if item.unread || len(c.values)+crlfBytes >= batchBytes {
			if err := c.takeHeld(to, keys); err != nil {
				return err
			}
		}
	}
	return c.takeHeld(to, keys)
}

func parseItem(position uint64, answer reply) heldItem {
	item := heldItem{header: header{position, answer.number(" f"), answer.number(" t"), answer.number("VA ")}, cas: answer.number(" c")}
	item.unread = item.size > batchBytes
	expired := item.ttl > math.MaxInt32 || item.ttl == 0 && !answer.has(" t-1")
	// X marks a value that is out of date, and Z on an empty one a value that is yet to be made. No store can set either.
	item.void = expired || answer.has(" X") || answer.has(" Z") && item.size == 0 || item.flags == contract.LeaseFlags
	return item
}

func (c *carrier) takeHeld(to stream, keys [][]byte) error {
	held, values := c.held, c.values
	c.held, c.values = held[:0], values[:0]
	for _, item := range held {
		c.takes.begin("md", keys[item.position-1]).with(" C", item.cas).end(keys[item.position-1], "")
	}
	for _, item := range held {
		answer, err := c.takes.reply()
		switch {
		case err != nil:
			return err
		case answer.is("EX"):
			c.changed = append(c.changed, item.position)
		case !answer.is("HD") && !answer.is("NF"):
			return answer.unexpected()
		}
		size, goes := int(item.size), answer.is("HD") && !item.void //nolint:gosec // An item has 1 GiB at most.
		if goes {
			c.taken++
			c.takenBytes += int64(size)
			to.writeHeader(item.header)
		}
		if item.unread {
			if err := c.passUnread(to, size, goes); err != nil {
				return err
			}
			continue
		}
		if goes {
			to.write(values[:size])
		}
		values = values[size+crlfBytes:]
	}
	return to.out.Flush()
}

func (c *carrier) passUnread(to stream, size int, goes bool) (err error) {
	if goes {
		err, size = copyValue(to, c.reads.stream, size), 0
	}
	if err == nil {
		_, err = c.reads.in.Discard(size + crlfBytes)
	}
	return err
}
