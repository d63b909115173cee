package proxy

// Large replies that have come in part share a quarter of the buffers, however many members send one at once. One
// beyond that is read past and not kept, so that the replies behind it do not wait. Its read is then postponed.

// largeBytes is a reply that needs such room.
const largeBytes = 256 << 10

// arrival is the large reply that a connection is reading.
type arrival struct {
	// kept is its size if it has room, and otherwise unwanted is how much of it is still to come.
	kept, unwanted int
}

func (p *Proxy) hasRoomBeside(taken, size int) bool {
	return taken == 0 || taken+size <= p.BufferBytes/4
}

// keepsArrival decides on a reply of which too little has come to parse it. One that it refuses is the caller's to pass on.
func (c *connection) keepsArrival(has int) bool {
	switch p := c.proxy; {
	case c.Need <= largeBytes || c.kept > 0:
	case has < arrivalHeadBytes:
		c.Need = arrivalHeadBytes
	case p.hasRoomBeside(p.arrivingBytes, c.Need):
		c.kept, p.arrivingBytes = c.Need, p.arrivingBytes+c.Need
	default:
		c.unwanted, c.Need = c.Need, 0
	}
	return c.unwanted == 0
}

// arrivalHeadBytes is enough to tell whose reply it is.
const arrivalHeadBytes = 2 << 10

// skipUnwanted returns how much of the input is of a reply that is not kept.
func (c *connection) skipUnwanted(input []byte) (skipped int) {
	if skipped = min(c.unwanted, len(input)); skipped > 0 {
		c.unwanted -= skipped
		c.progressed()
	}
	return skipped
}

func (c *connection) endArrival() {
	c.proxy.arrivingBytes -= c.kept
	c.kept = 0
}
