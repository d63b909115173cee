package mover

import (
	"bytes"
	"context"
	"encoding/hex"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

const listingPause = 200 * time.Microsecond

// listing is what one walk over the member's items found.
type listing struct {
	*spool
	// total is the memory that all items take, and leaving is the part of it for each new home.
	total   int64
	leaving map[int]int64
}

// list spools the keys that leave. Only the walk by hash is complete under traffic, and metadump is in every
// release. While that waits for its reader it holds a lock that clients need, so nothing else is done meanwhile.
func (s *Sender) list(ctx context.Context, into *spool) (listing, error) {
	found := listing{spool: into, leaving: map[int]int64{}}
	classes, err := s.slabClasses(ctx)
	if err != nil {
		return found, err
	}
	stats, err := s.stats(ctx, "")
	if err != nil {
		return found, err
	}
	dump, err := s.connect(ctx)
	if err != nil {
		return found, err
	}
	defer dump.close()
	// A walk of a large table with few items says nothing for long.
	dump.conn.timeout = hungAfter
	defer context.AfterFunc(ctx, dump.close)()
	dump.write([]byte("lru_crawler metadump hash\r\n"))

	for key := []byte(nil); ; {
		// memcached writes a few lines at a time, and waking for each write costs more than reading it.
		if dump.in.Buffered() == 0 && dump.out.Buffered() == 0 {
			time.Sleep(listingPause)
		}
		line, err := dump.reply()
		switch {
		case err != nil || line.is("END"):
			return found, err
		case line.is("OK"):
			continue
		case !line.is("key="):
			return found, line.unexpected()
		}
		escaped, _ := line.word("key=")
		if key, err = unescape(key[:0], escaped); err != nil {
			return found, err
		}
		footprint := max(int64(line.number(" size=")), classes[line.number(" cls=")].chunkBytes) //nolint:gosec // An item has 1 GiB at most.
		found.total += footprint
		if home := s.newHome(key); home < 0 || s.Table.Next[home].UID != s.UID {
			found.leaving[home] += footprint
			into.add(key, stats["time"]-int64(line.number(" la=")), footprint) //nolint:gosec // It is a time.
		}
	}
}

func (s *Sender) newHome(key []byte) int {
	return contract.Home(contract.HashKey(key), len(s.Table.Next))
}

// unescape undoes percent-encoding, with no allocation for each of millions of keys.
func unescape(key, escaped []byte) (_ []byte, err error) {
	for {
		plain, rest, found := bytes.Cut(escaped, []byte("%"))
		if key = append(key, plain...); !found {
			return key, nil
		}
		digits := rest[:min(2, len(rest))]
		if key, err = hex.AppendDecode(key, digits); err != nil {
			return nil, err
		}
		escaped = rest[len(digits):]
	}
}

// shareThatFits is how much of what leaves for a home, the most recently used first, is worth sending.
// Keys are spread evenly, so other members hold about as much as this one, of about the same ages.
func (l listing) shareThatFits(table contract.Table, home int, room welcome) float64 {
	// The first counts the home's expired items, and the second is wrong where a few items are large.
	load := min(room.Used+sendersTo(table, home)*l.leaving[home], l.total*int64(len(table.Members))/int64(len(table.Next)))
	if room.Capacity == 0 || load <= room.Capacity {
		return 1
	}
	return float64(room.Capacity) / float64(load)
}

func sendersTo(table contract.Table, home int) (senders int64) {
	for from := range table.Members {
		if table.Feeds(from, home) {
			senders++
		}
	}
	return senders
}
