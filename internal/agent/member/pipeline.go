package member

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/socket"
)

// pipeline is the one connection on which a run's writes reach a memcached: its own, or an old server.
type pipeline struct {
	socket.Stream
	member *member
	pool   *socket.Pool
	// tokens are the memcached's. lacksCAS is set where it cannot be told an item's CAS value.
	tokens               wire.Tokens
	isExtstore, lacksCAS bool

	// parse returns how much of the input it has used, and passes each answer to complete.
	parse    func(input []byte) (used int, _ error)
	complete func(*replica.Answer)
	// hasRoom tells whether more may be read, progressed is told of bytes that come or go, and fail of the end.
	hasRoom    func() bool
	progressed func()
	fail       func(error)

	questions fifo.Queue[question]
	// notes has the bytes that questions need again, in their order.
	notes socket.Buffer
	// nonce is an opaque token that no client knows, so that no value can pass for a failed read.
	nonce []byte
	// isPaused is set while replies are left unread.
	isPaused bool
	// claims counts the claimReturns among the questions.
	claims int

	reply  wire.Reply
	answer replica.Answer
}

// question is a command that memcached has yet to answer.
type question struct {
	kind questionKind
	// noted is the length of its note.
	noted int
}

type questionKind uint8

const (
	// aside is one of the pipeline's own, whose reply means nothing.
	aside questionKind = iota
	// claimReturn is an aside that no link may get ahead of.
	claimReturn
	// plain has its reply passed on as it is.
	plain
	// fetch and use note their keys.
	fetch
	use
	store
	// These are retrievals from extstore. A text one notes its key, and a meta one the client's opaque token.
	guardedGet
	guardedGets
	guardedMetaGet
)

func newPipeline(in *member, conn *socket.Socket) *pipeline {
	p := &pipeline{Stream: socket.Stream{Socket: conn}, member: in, pool: &in.pool, nonce: []byte(" O" + rand.Text())}
	p.parse, p.hasRoom, p.progressed = p.parseText, in.hasRoomForReplies, func() {}
	return p
}

// room returns the slice to append a command to, and then to pass to ask.
func (p *pipeline) room(size int) []byte {
	return p.pool.Reserve(&p.Out, size+wire.MaxCommandBytes)
}

func (p *pipeline) ask(out []byte, kind questionKind, note []byte) {
	p.Out.Data = out
	p.questions.Push(question{kind, len(note)})
	if len(note) > 0 {
		p.pool.Write(&p.notes, note)
	}
}

func (p *pipeline) flush() {
	interest := socket.Readable
	if p.isPaused {
		interest = 0
	}
	if !p.IsOpen() {
		return
	}
	if err := p.Flush(p.pool, interest); err != nil {
		p.fail(fmt.Errorf("writing to memcached: %w", err))
	}
}

func (p *pipeline) mayResume() bool {
	return p.isPaused && p.IsOpen() && p.hasRoom()
}

func (p *pipeline) resume() {
	if p.mayResume() {
		p.Ready(socket.Readable)
	}
}

// Ready passes replies to the replica.
func (p *pipeline) Ready(events socket.Events) {
	m := p.member
	if events == socket.Writable {
		p.progressed()
		return
	}
	if p.isPaused = !p.hasRoom() && events&socket.Broken == 0; p.isPaused {
		return
	}
	input, more, err := p.Read(p.pool, m.scratch[:])
	m.readClock()
	p.progressed()
	used, failure := p.parse(input)
	p.Keep(p.pool, input, used)
	if p.isPaused = more; err != nil || failure != nil {
		p.fail(fmt.Errorf("reading from memcached: %w", cmp.Or(failure, err)))
	}
}

func (p *pipeline) parseText(input []byte) (used int, _ error) {
	for used < len(input) && len(input)-used >= p.Need {
		if p.questions.Len() == 0 {
			return used, wire.ErrBadReply
		}
		oldest := *p.questions.At(0)
		count, err := p.parseReply(input[used:], oldest.kind)
		if err != nil || p.Need > 0 {
			return used, err
		}
		p.questions.Pop()
		p.interpret(input[used:used+count], oldest.kind, p.notes.Bytes()[:oldest.noted])
		p.pool.Consume(&p.notes, oldest.noted)
		if used += count; oldest.kind > claimReturn {
			p.complete(&p.answer)
		}
	}
	return used, nil
}

// parseReply reads all that one command was answered.
func (p *pipeline) parseReply(input []byte, kind questionKind) (used int, err error) {
	const end = "END\r\n"
	p.reply.MayRepeat = p.isExtstore && kind > plain
	if used, p.Need, err = p.reply.Parse(input); err != nil || p.Need > 0 || p.reply.Key() == nil {
		return used, err
	}
	switch rest := input[used:]; {
	case len(rest) < len(end):
		p.Need = used + len(end)
	case !bytes.HasPrefix(rest, []byte(end)):
		return 0, wire.ErrBadReply
	}
	return used + len(end), nil
}

func (p *pipeline) interpret(raw []byte, kind questionKind, note []byte) {
	p.answer = replica.Answer{}
	switch kind {
	case aside:
	case claimReturn:
		p.claims--
	case plain:
		p.answer.Reply = raw
	case fetch:
		p.readItem(note)
	case use:
		p.giveBackClaim(note)
	case store:
		if p.reply.Outcome == wire.Refused {
			p.answer.TooLarge = bytes.Contains(raw, []byte("too large"))
			p.answer.NoMemory = !p.answer.TooLarge
		}
	case guardedGet, guardedGets, guardedMetaGet:
		p.answer.Reply = p.unguard(kind, note)
	}
}
