package proxy

import (
	"bufio"
	"errors"
	"time"

	"github.com/example/memcached-operator/internal/memcached/wire"
)

const (
	maxListings = 4
	// listingPatience is how long a listing waits for its client to read, while members keep its keys on their disks.
	listingPatience = time.Minute
)

// ErrBusy is for a listing that a member has no room for.
var ErrBusy = errors.New("too many listings are in progress")

// ErrNotImported is for a listing that would lack the keys which only old servers have.
var ErrNotImported = errors.New("the import has not copied every key")

var errNotRead = errors.New("the client does not read the listing")

// list is for a client's only call. Its reply is passed on as it comes.
func (c *call) list() {
	p := c.client.proxy
	if p.listings >= maxListings {
		c.respond(func(out []byte) []byte { return append(out, wire.ListingBusy...) })
		return
	}
	p.listings++
	go func() {
		out := bufio.NewWriterSize(listingWriter{c.client}, clientReadBytes)
		err := errors.Join(p.List(c.Listing, out), out.Flush())
		p.poller.Post(func() { c.endListing(err) })
	}()
}

func (c *call) endListing(err error) {
	client := c.client
	client.proxy.listings--
	switch {
	case err == nil:
		c.respond(c.Listing.AppendEnd)
	case errors.Is(err, ErrBusy):
		c.respond(func(out []byte) []byte { return append(out, wire.ListingBusy...) })
	case errors.Is(err, ErrNotImported):
		c.respond(func(out []byte) []byte { return append(out, wire.ListingNotImported...) })
	case errors.Is(err, errNotRead):
		client.close()
		c.end()
	default:
		client.proxy.Log.Warn("A listing has failed", "error", err)
		c.respond(func(out []byte) []byte { return append(out, wire.ListingCutOff...) })
	}
}

// listingWriter is for a goroutine beside the loop. A write returns once the client has read most of it.
type listingWriter struct {
	client *client
}

func (w listingWriter) Write(lines []byte) (int, error) {
	c, listens := w.client, make(chan bool, 1)
	c.proxy.poller.Await(func() {
		if c.listens() {
			c.proxy.pool.Write(&c.Out, lines)
			c.schedule()
		}
		c.whenRead = func() { listens <- c.listens() }
		c.tellOfRoom()
	})
	select {
	case isRead := <-listens:
		if isRead {
			return len(lines), nil
		}
	case <-time.After(listingPatience):
	}
	return 0, errNotRead
}

func (c *client) tellOfRoom() {
	if tell := c.whenRead; tell != nil && (!c.listens() || c.Out.Size() < maxUnsentBytes) {
		c.whenRead = nil
		tell()
	}
}
