package memcached

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
)

const (
	// dumpPause gathers lines. memcached writes a few at a time, and waking for each write costs more than reading it.
	dumpPause = 200 * time.Microsecond
	// dumpTimeout allows for a walk of a large table with few items, which says nothing for long.
	dumpTimeout = time.Minute
)

// DumpedItem lasts until the next.
type DumpedItem struct {
	// Line is as memcached wrote it, without its end.
	Line, Key []byte
	// Size is the whole item's, also where its value is in extstore. The times are in seconds since 1970, or 0 for never.
	Size, Class, LastUsed, Expires int64
	// Flags is 0 where memcached is too old to tell.
	CAS, Flags uint64
}

// ValueBytes is the Size without what memcached adds.
func (d *DumpedItem) ValueBytes() int64 {
	const headerBytes, casBytes, flagsBytes = 48, 8, 4
	size := d.Size - headerBytes - casBytes - int64(len(d.Key)+len("\x00\r\n"))
	if d.Flags != 0 {
		size -= flagsBytes
	}
	return size
}

// ErrCrawlerBusy is for a dump that may succeed later: memcached makes one at a time, and none while its hash table grows.
var ErrCrawlerBusy = errors.New("memcached's crawler is busy")

// ErrDumpRefused is for a memcached that makes none.
var ErrDumpRefused = errors.New("memcached refuses a dump")

// Dump visits every item that is there from its start to its end. Only the walk by hash is complete under
// traffic. While memcached waits for the reader it holds a lock that clients need, so visit must be quick.
func (c *Client) Dump(ctx context.Context, visit func(*DumpedItem) error) error {
	conn, err := c.Open(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, "lru_crawler metadump hash\r\n"); err != nil {
		return err
	}
	return ReadDump(conn, visit)
}

// ReadDump reads the reply to a metadump.
func ReadDump(conn net.Conn, visit func(*DumpedItem) error) error {
	var item DumpedItem
	for lines := bufio.NewReaderSize(conn, 64<<10); ; {
		if lines.Buffered() == 0 {
			time.Sleep(dumpPause)
			_ = conn.SetReadDeadline(time.Now().Add(dumpTimeout))
		}
		line, err := lines.ReadSlice('\n')
		switch line = bytes.TrimRight(line, "\r\n"); {
		case err != nil || string(line) == "END":
			return err
		case string(line) == "OK":
		case bytes.HasPrefix(line, []byte("BUSY")) || bytes.HasPrefix(line, []byte("ERROR locked")):
			return ErrCrawlerBusy
		case bytes.HasPrefix(line, []byte("SERVER_ERROR")):
			return fmt.Errorf("%w, with %.200q", ErrDumpRefused, line)
		case !bytes.HasPrefix(line, []byte("key=")):
			// The line is not quoted, since it may have a key.
			word, _, _ := bytes.Cut(line, []byte(" "))
			return fmt.Errorf("%w, with %.12q", ErrDumpRefused, word)
		default:
			if err := errors.Join(item.parse(line), visit(&item)); err != nil {
				return err
			}
		}
	}
}

func (d *DumpedItem) parse(line []byte) (err error) {
	d.Line = line
	for word := range bytes.SplitSeq(line, []byte(" ")) {
		name, value, _ := bytes.Cut(word, []byte("="))
		switch string(name) {
		case "key":
			d.Key, err = unescape(d.Key[:0], value)
		case "size":
			d.Size, _ = strconv.ParseInt(string(value), 10, 64)
		case "exp":
			d.Expires, _ = strconv.ParseInt(string(value), 10, 64)
			d.Expires = max(0, d.Expires)
		case "cas":
			d.CAS, _ = strconv.ParseUint(string(value), 10, 64)
		case "flags":
			d.Flags, _ = strconv.ParseUint(string(value), 10, 64)
		case "cls":
			d.Class, _ = strconv.ParseInt(string(value), 10, 64)
		case "la":
			d.LastUsed, _ = strconv.ParseInt(string(value), 10, 64)
		}
	}
	return err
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

// Numbers is Stats, where one that is missing or no whole number is 0.
func (c *Client) Numbers(ctx context.Context, group string) (map[string]int64, error) {
	stats, err := c.Stats(ctx, group)
	parsed := map[string]int64{}
	for name, value := range stats {
		parsed[name], _ = strconv.ParseInt(value, 10, 64)
	}
	return parsed, err
}

// SlabClass is the memory for items of about one size.
type SlabClass struct {
	ChunkBytes, UsedChunks, FreeChunks int64
}

// SlabClasses returns those that have memory, by number.
func (c *Client) SlabClasses(ctx context.Context) (map[int64]SlabClass, error) {
	stats, err := c.Numbers(ctx, "slabs")
	classes := map[int64]SlabClass{}
	for name, value := range stats {
		if id, found := strings.CutSuffix(name, ":chunk_size"); found {
			number, _ := strconv.ParseInt(id, 10, 64)
			classes[number] = SlabClass{value, stats[id+":used_chunks"], stats[id+":free_chunks"]}
		}
	}
	return classes, err
}
