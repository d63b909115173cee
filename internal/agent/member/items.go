package member

import (
	"math"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/peer"
)

const (
	// memcached reads a TTL of more than 30 days as a date.
	maxRelativeTTL = 30 * 24 * 60 * 60
	// chunkedBytes is a value that memcached may run out of memory for halfway, and then keeps the old item.
	chunkedBytes = 16 << 10
	crlf         = "\r\n"
)

func (p *pipeline) Execute(command, data []byte) {
	if !p.isExtstore || !p.guard(command) {
		p.ask(append(append(p.room(len(command)+len(data)), command...), data...), plain, nil)
	}
}

func (p *pipeline) FlushAll() { p.ask(append(p.room(0), "flush_all\r\n"...), plain, nil) }
func (p *pipeline) Noop()     { p.ask(append(p.room(0), "mn\r\n"...), plain, nil) }

func (p *pipeline) Delete(key []byte) {
	p.ask(append(wire.AppendMeta(p.room(0), "md", key, -1), crlf...), plain, nil)
}

// Fetch does not count as a use. It never asks with the flag l, which can deadlock a read from extstore.
func (p *pipeline) Fetch(key []byte) {
	out := append(wire.AppendMeta(p.room(0), "mg", key, -1), " v f t c u"...)
	// Any other key goes in base64 anyway, and could come back raw.
	if len(key) <= wire.MaxEncodedKeyBytes && wire.IsPlain(key) {
		out = append(out, " k"...)
	}
	if p.isExtstore {
		out = append(out, p.nonce...)
	}
	p.ask(append(out, crlf...), fetch, key)
}

// Use asks for no value, so that extstore reads nothing.
func (p *pipeline) Use(key []byte) {
	p.ask(append(append(wire.AppendMeta(p.room(0), "mg", key, -1), " c"...), crlf...), use, key)
}

func (p *pipeline) readItem(key []byte) {
	reply := &p.reply
	if reply.Outcome != wire.Found {
		p.answer.NoMemory = reply.Outcome != wire.Missing
		return
	}
	item := peer.Item{Present: true, Value: reply.Value()}
	for flag, token := range reply.Flags() {
		switch flag {
		case 'f':
			item.Flags = wire.Number(token)
		case 't':
			if string(token) != "-1" {
				// Each memcached's second begins at another moment, and a lock must not end early.
				item.TTL = wire.Number(token) + 1
			}
		case 'c':
			item.Token = p.tokens.ToClient(wire.Number(token))
		case 'b':
			item.InBase64 = true
		case 'X':
			item.Stale = true
		case 'Z':
			item.Claimed = true
		}
	}
	if item.Stale {
		p.giveBackClaim(key)
	}
	// An item that expires as it is read shows a time that has wrapped around.
	if item.TTL <= math.MaxInt32 {
		p.answer.Item = item
	}
}

// giveBackClaim is for a read that has won the right to renew a stale item, which no client would then get.
func (p *pipeline) giveBackClaim(key []byte) {
	if _, won := p.reply.Flag('W'); won {
		cas, _ := p.reply.Flag('c')
		out := append(append(wire.AppendMeta(p.room(0), "md", key, -1), " I C"...), cas...)
		p.ask(append(p.appendCAS(out, wire.Number(cas)), crlf...), claimReturn, nil)
		p.claims++
	}
}

// appendCAS adds the flag that sets an item's CAS value, where memcached has it.
func (p *pipeline) appendCAS(out []byte, cas uint64) []byte {
	if cas == 0 || p.lacksCAS {
		return out
	}
	return strconv.AppendUint(append(out, " E"...), cas, 10)
}

func (p *pipeline) Store(key []byte, item *peer.Item) {
	cas := p.tokens.ToMember(item.Token)
	meta := func(verb, flags string, cas uint64, kind questionKind) {
		p.ask(append(p.appendCAS(append(wire.AppendMeta(p.room(0), verb, key, -1), flags...), cas), crlf...), kind, nil)
	}
	ttl := item.TTL
	if ttl > maxRelativeTTL {
		ttl = min(ttl+uint64(time.Now().Unix()), math.MaxInt32) //nolint:gosec // It is after 1970.
	}
	if item.Claimed && !item.Stale && len(item.Value) == 0 && item.Flags == 0 {
		// It holds the place of a value that a client is making.
		meta("md", "", 0, aside)
		meta("mg", " N"+strconv.FormatUint(ttl, 10), cas, store)
		return
	}
	if len(item.Value) > chunkedBytes {
		meta("md", "", 0, aside)
	}
	out := wire.AppendMetaAs(p.room(len(item.Value)), "ms", key, len(item.Value), item.InBase64)
	out = strconv.AppendUint(append(strconv.AppendUint(append(out, " F"...), item.Flags, 10), " T"...), ttl, 10)
	p.ask(append(append(append(p.appendCAS(out, cas), crlf...), item.Value...), crlf...), store, nil)
	// No store can set these marks, so they are made as a client makes them.
	if item.Stale {
		meta("md", " I", cas, aside)
	}
	if item.Claimed {
		meta("mg", " u R"+strconv.Itoa(math.MaxInt32), 0, aside)
	}
}
