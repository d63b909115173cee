package member

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/example/memcached-operator/internal/memcached/wire"
)

// Where memcached has no memory to read an item back from extstore, a text get makes it drop the replies of
// earlier commands, and a meta get answers with a header and no value. So the pipeline turns each retrieval
// into a meta get with its nonce, whose failure it can tell from any value.

// guard asks for a retrieval that returns a value, and reports whether the command is one.
func (p *pipeline) guard(command []byte) bool {
	words := bytes.Fields(command[:min(len(command), 5)])
	if len(words) == 0 || !slices.Contains([]string{"get", "gets", "gat", "gats", "mg"}, string(words[0])) {
		return false
	}
	// A key may have any other white space.
	words = bytes.Split(bytes.TrimSuffix(command, []byte(crlf)), []byte(" "))
	verb, out := string(words[0]), append(p.room(len(command)), "mg "...)
	if verb != "mg" {
		key, kind := words[len(words)-1], guardedGet
		if out = append(append(out, key...), " v f c"...); len(words) > 2 {
			out = append(append(out, " T"...), words[1]...)
		}
		if len(verb) == len("gets") {
			kind = guardedGets
		}
		p.ask(append(append(out, p.nonce...), crlf...), kind, key)
		return true
	}
	var opaque []byte
	for i, word := range words[1:] {
		switch {
		case i == 0:
			out = append(out, word...)
		case bytes.HasPrefix(word, []byte("O")):
			out, opaque = append(out, p.nonce...), append([]byte(" "), word...)
		default:
			out = append(append(out, ' '), word...)
		}
	}
	if opaque == nil {
		out = append(out, p.nonce...)
	}
	p.ask(append(out, crlf...), guardedMetaGet, opaque)
	return true
}

// unguard returns the reply to the client's own command. One that memcached had no memory for is a miss.
func (p *pipeline) unguard(kind questionKind, note []byte) []byte {
	reply := &p.reply
	if kind == guardedMetaGet {
		return slices.Concat(bytes.Replace(reply.Line(), p.nonce, note, 1), []byte(crlf), reply.Block())
	}
	if reply.Outcome != wire.Found {
		return []byte("END\r\n")
	}
	p.giveBackClaim(note)
	flags, _ := reply.Flag('f')
	line := fmt.Appendf(nil, "VALUE %s %s %d", note, flags, len(reply.Value()))
	if cas, _ := reply.Flag('c'); kind == guardedGets {
		line = append(append(line, ' '), cas...)
	}
	return slices.Concat(line, []byte(crlf), reply.Block())
}
