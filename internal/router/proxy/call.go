package proxy

import (
	"time"

	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/router/route"
	"github.com/example/memcached-operator/internal/sizing"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/table"
)

const maxSpareCalls = 1 << 15

// call is a client's request, from its parsing until its reply is passed on. It is a route.Call.
type call struct {
	wire.Request
	routed route.Request
	client *client
	next   *call
	began  time.Duration

	// value is the request's, with its line end, kept to be sent again. reply waits for the calls ahead.
	value, reply socket.Buffer
	done         bool
	// postponed is the size of a reply that had no room, until that is reserved.
	postponed, reserved int
	sums                *statSums
}

func (p *Proxy) newCall(c *client) *call {
	var next *call
	if last := len(p.spareCalls) - 1; last >= 0 {
		next, p.spareCalls = p.spareCalls[last], p.spareCalls[:last]
	} else {
		next = &call{}
		next.routed.Call = next
	}
	p.pool.Held += callBytes
	next.client, next.began = c, p.now
	return next
}

func (p *Proxy) recycle(c *call) {
	p.pool.Held -= callBytes
	c.client.replyBytes -= cap(c.reply.Data)
	p.pool.Release(&c.reply)
	if len(p.spareCalls) < maxSpareCalls {
		c.Reset()
		c.client, c.next, c.sums, c.done = nil, nil, nil, false
		p.spareCalls = append(p.spareCalls, c)
	}
}

// prepare works out what the route needs to know of a request that has been parsed.
func (c *call) prepare() {
	routed := &c.routed
	if routed.Op, routed.Hash = peer.Read, 0; !c.Verb.HasKey() {
		return
	}
	routed.Key, routed.Hash, routed.Size, routed.Replaces = c.Key, table.Hash(c.Key), len(c.Key)+len(c.Value), c.Effect == wire.Replaces
	if routed.IsPeek = c.IsPeek(); c.Effect != wire.Reads {
		routed.Op = peer.Write
	}
}

func (c *call) begin() {
	client, p := c.client, c.client.proxy
	client.enqueue(c)
	if !client.hasUsedCache && (c.Verb.HasKey() || c.Verb == wire.FlushAll) {
		client.noteUse()
	}
	switch {
	case c.Verb.HasKey() && c.Effect == wire.Reads && !client.listens():
		c.end()
	case c.Verb.HasKey():
		if c.Verb.HasValue() {
			c.value.Data = append(append(p.pool.Reserve(&c.value, len(c.Value)+2), c.Value...), "\r\n"...)
		}
		c.Value = nil
		p.route.Start(&c.routed)
	case c.Verb == wire.FlushAll:
		delay := c.Delay(time.Now())
		if p.route.Flush(c, delay); delay == 0 {
			p.batch.Add(sizing.Access{At: p.now, Kind: sizing.Flush})
		}
	case c.Verb == wire.Stats:
		c.sumStats()
	case c.Verb == wire.List:
		c.list()
	case c.Verb == wire.Version:
		c.respond(func(out []byte) []byte { return c.AppendVersion(out, p.version()) })
	case c.Verb == wire.Login:
		c.logIn()
	default:
		if c.Refusal != "" {
			p.refused[c.Refusal]++
		}
		c.respond(c.AppendAnswer)
	}
}

// Finish ends a call with the result from an agent.
func (c *call) Finish(result *peer.Result) {
	if c.Verb == wire.FlushAll {
		c.respond(c.AppendOK)
		return
	}
	reply := &c.client.proxy.agentReply
	reply.Tokens = wire.Tokens(result.Tokens)
	if used, need, _ := reply.Parse(result.Reply); used == 0 && need <= largeBytes/2 {
		reply = &noReply
	}
	if p := c.client.proxy; p.route.Table().Import != nil && c.IsRetrieval() && reply.Outcome == wire.Found {
		p.importHits.OldServers++
	}
	c.finish(c.client.proxy.route.Primary(c.routed.Home()), reply)
}

// Fail ends a call that no member has answered.
func (c *call) Fail() {
	if c.Verb == wire.FlushAll {
		c.respond(func(out []byte) []byte { return c.AppendReply(out, &noReply) })
		return
	}
	c.finish(nil, &noReply)
}

// finish ends a call for a key, with the reply of a copy.
func (c *call) finish(from *route.Target, reply *wire.Reply) {
	p := c.client.proxy
	p.pool.Release(&c.value)
	p.pool.Held, p.reservedBytes = p.pool.Held-c.reserved, p.reservedBytes-c.reserved
	isPostponed := c.client.listens() && !c.hasRoomFor(reply)
	if c.reserved = 0; isPostponed {
		c.postpone(reply)
		return
	}
	if c.client.listens() {
		c.answer(reply)
	}
	if c.IsRetrieval() {
		p.countHit(from, reply)
	}
	p.counts.member(max(0, c.routed.Home())).record(c.IsRetrieval(), reply.Outcome, p.now-c.began)
	c.sample(reply)
	c.end()
}

// sink is where the reply goes.
func (c *call) sink() *socket.Buffer {
	if c.client.first == c {
		return &c.client.Out
	}
	return &c.reply
}

// answer writes what the client is told of a reply.
func (c *call) answer(reply *wire.Reply) {
	p, sink := c.client.proxy, c.sink()
	c.client.fitWindow(reply.Size())
	sink.Data = c.AppendReply(p.pool.Reserve(sink, c.Size()+reply.Size()), reply)
	p.pool.Consume(sink, 0)
	c.client.replyBytes += cap(c.reply.Data)
}

// respond ends a call with a reply of the router's own making.
func (c *call) respond(appendReply func([]byte) []byte) {
	if p := c.client.proxy; c.client.listens() {
		p.pool.Write(c.sink(), appendReply(p.lineRoom[:0]))
		c.client.replyBytes += cap(c.reply.Data)
	}
	c.end()
}

func (c *call) end() {
	c.done = true
	c.client.count(c, -1)
	c.client.deliver()
}
