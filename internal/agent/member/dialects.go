package member

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/peer"
)

// finalMeta is the first release whose meta protocol is today's. Before it, HD was OK, and an ms gave its size as a flag.
const finalMeta = "1.6.10"

// textDialect is a member's own, as far as the server's release allows.
type textDialect struct {
	*pipeline
	hasEarlyMeta bool
	ping         string
}

func newTextDialect(p *pipeline, version, ping string, answered func(*replica.Answer)) *textDialect {
	p.complete = func(answer *replica.Answer) {
		if bytes.HasPrefix(answer.Reply, []byte("OK")) {
			copy(answer.Reply, "HD")
		}
		answer.IsMiss, answer.IsRefusal = p.reply.Outcome == wire.Missing, p.reply.Outcome == wire.Refused
		answered(answer)
	}
	return &textDialect{p, !memcached.IsAtLeast(version, finalMeta), ping}
}

func (d *textDialect) Execute(command, data []byte) {
	if d.hasEarlyMeta {
		command, data = inEarlyMeta(command, data)
	}
	d.pipeline.Execute(command, data)
}

func inEarlyMeta(command, data []byte) (_, _ []byte) {
	words := strings.Split(strings.TrimSuffix(string(command), crlf), " ")
	isFlag := func(name string) func(string) bool {
		return func(word string) bool { return strings.HasPrefix(word, name) }
	}
	switch {
	case words[0] == "ms":
		words[2] = "S" + words[2]
	case words[0] == "md" && slices.ContainsFunc(words[2:], isFlag("C")) && !slices.ContainsFunc(words[2:], isFlag("I")):
		// Its md takes every CAS value for a mismatch. Storing an item that has expired does what that should.
		expired := fmt.Sprint("T", maxRelativeTTL+1)
		words, data = slices.Concat([]string{"ms", words[1], "S0", expired}, slices.DeleteFunc(words[2:], isFlag("T"))), []byte(crlf)
	}
	return []byte(strings.Join(words, " ") + crlf), data
}

func (d *textDialect) Flush(delay time.Duration) {
	d.ask(fmt.Appendf(d.room(0), "flush_all %d\r\n", expiryOf(delay)), plain, nil)
}

func (d *textDialect) Ping() { d.ask(append(append(d.room(0), d.ping...), crlf...), plain, nil) }

// expiryOf words a delay as memcached reads it.
func expiryOf(delay time.Duration) int64 {
	seconds := int64(math.Ceil(delay.Seconds()))
	if seconds > maxRelativeTTL {
		return min(time.Now().Unix()+seconds, math.MaxInt32)
	}
	return seconds
}

// binaryDialect is for a server with SASL. It has no way to ask for an item's TTL.
type binaryDialect struct {
	*pipeline
	// requests has each command that awaits its reply, or nil for one that is no client's.
	requests fifo.Queue[*wire.Request]
	answered func(*replica.Answer)
	worded   []byte
}

func newBinaryDialect(p *pipeline, answered func(*replica.Answer)) *binaryDialect {
	d := &binaryDialect{pipeline: p, answered: answered}
	p.parse = d.parseReplies
	return d
}

func (d *binaryDialect) send(out []byte, request *wire.Request) {
	d.Out.Data = out
	d.requests.Push(request)
}

func (d *binaryDialect) Execute(command, data []byte) {
	parser, request := wire.Parser{MaxValueBytes: len(data)}, &wire.Request{}
	parser.Next(slices.Concat(command, data), request)
	d.send(request.AppendBinaryCommand(d.room(len(data))), request)
	request.Value = nil
}

func (d *binaryDialect) Fetch(key []byte)  { d.send(wire.AppendBinaryGet(d.room(0), key), nil) }
func (d *binaryDialect) Use(key []byte)    { d.Fetch(key) }
func (d *binaryDialect) Delete(key []byte) { d.send(wire.AppendBinaryDelete(d.room(0), key), nil) }
func (d *binaryDialect) Ping()             { d.send(wire.AppendBinaryNoop(d.room(0)), nil) }

func (d *binaryDialect) Flush(delay time.Duration) {
	d.send(wire.AppendBinaryFlush(d.room(0), expiryOf(delay)), nil)
}

func (d *binaryDialect) parseReplies(input []byte) (used int, _ error) {
	for used < len(input) {
		var reply wire.BinaryReply
		count, need, err := reply.Parse(input[used:])
		if d.Need = need; err != nil || need > 0 {
			return used, err
		}
		if d.requests.Len() == 0 {
			return used, wire.ErrBadReply
		}
		used += count
		d.answer = replica.Answer{
			Reply: []byte("HD\r\n"), IsMiss: !reply.IsOK(), IsRefusal: !reply.IsOK(),
			Item: peer.Item{Present: reply.IsOK(), Flags: reply.Flags(), Token: reply.CAS, Value: reply.Value},
		}
		if request := d.requests.Pop(); request != nil {
			d.worded = request.AppendAsMember(d.worded[:0], &reply)
			ttl, isKnown := request.TTLAfter(&reply)
			d.answer.Reply, d.answer.SetsTTL, d.answer.Item.TTL = d.worded, isKnown, secondsLeft(ttl)
		}
		d.answered(&d.answer)
	}
	return used, nil
}

// secondsLeft reads a TTL as memcached does. One that is over gives 1, since the item is then gone at the server too.
func secondsLeft(ttl int64) uint64 {
	if ttl == 0 {
		return 0
	}
	if ttl > maxRelativeTTL {
		ttl -= time.Now().Unix()
	}
	return uint64(max(1, ttl))
}
