package peer

import "github.com/example/memcached-operator/internal/table"

// ListingProtocol names, in the TLS handshake, a connection on which a router sends a List and is told Listed.
// Unless that refuses, the lines of a metadump follow.
const ListingProtocol = "memcached-listing/1"

// List asks a primary for the keys of its share.
type List struct {
	Run   table.Run
	Share table.Share
	// Classes has a bit for each slab class that is wanted.
	Classes uint64
}

// Listed comes once the agent has the whole listing.
type Listed struct {
	// IsChanging refuses a share that the run does not hold, for now or any more. IsBusy refuses one listing too many.
	IsChanging, IsBusy bool
}

func (*List) kind() kind   { return kindList }
func (*Listed) kind() kind { return kindListed }

func (m *List) fields(c *codec) {
	numbers(c, &m.Run)
	numbers(c, &m.Classes)
	c.share(&m.Share)
}

func (m *Listed) fields(c *codec) { c.flags(&m.IsChanging, &m.IsBusy) }
