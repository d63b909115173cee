package wire

import (
	"bytes"
	"errors"
	"slices"

	"github.com/example/memcached-operator/internal/contract"
)

// Outcome is what a reply says of the item.
type Outcome uint8

const (
	// Found is any reply of a member that had the item, or made it.
	Found Outcome = iota
	// Missing is a miss. It is also "not stored", which means a miss to everything but an add.
	Missing
	// Refused is a member's own error.
	Refused
	// Failed stands for a reply that never came.
	Failed
)

const maxReplyLineBytes = 8 << 10

// ErrBadReply means that a member's replies can no longer be matched with their requests.
var ErrBadReply = errors.New("the member's reply does not fit the request")

// Reply is a line from a member, with the value that follows it. It is part of the input that it was read from.
type Reply struct {
	Outcome Outcome
	// Tokens are those of the member.
	Tokens Tokens

	line []byte
	// block is the value and its line end.
	block []byte
	// key, flags and cas are the words of a VALUE line.
	key, flags, cas []byte
}

// Parse reads a reply from the start of input. It either uses some bytes, or needs input to grow to a size.
func (r *Reply) Parse(input []byte) (used, need int, err error) {
	end := bytes.IndexByte(input, '\n')
	switch {
	case end < 0 && len(input) <= maxReplyLineBytes:
		return 0, len(input) + 1, nil
	case end < 2 || input[end-1] != '\r':
		return 0, 0, ErrBadReply
	}
	*r = Reply{Tokens: r.Tokens, line: input[:end-1]}
	used = end + 1

	var sizeWord []byte
	switch code, rest := cutWord(r.line); string(code) {
	case "VALUE":
		r.key, rest = cutWord(rest)
		r.flags, rest = cutWord(rest)
		sizeWord, rest = cutWord(rest)
		r.cas, _ = cutWord(rest)
	case "VA":
		sizeWord, _ = cutWord(rest)
	case "END", "EN", "NF", "NS", "NOT_FOUND", "NOT_STORED":
		r.Outcome = Missing
		return used, 0, nil
	case "ERROR", "CLIENT_ERROR", "SERVER_ERROR":
		r.Outcome = Refused
		return used, 0, nil
	default:
		return used, 0, nil
	}
	size, ok := parseSize(sizeWord)
	end = used + size + len(crlf)
	switch {
	case ok && len(input) < end:
		return 0, end, nil
	case !ok || string(input[used+size:end]) != crlf:
		return 0, 0, ErrBadReply
	}
	r.block = input[used:end]
	return end, 0, nil
}

// Size is how many bytes the member sent.
func (r *Reply) Size() int { return len(r.line) + len(r.block) }

// Key is that of a VALUE line, and nil for any other.
func (r *Reply) Key() []byte { return r.key }

// IsEnd reports whether the reply ends a list.
func (r *Reply) IsEnd() bool { return string(r.line) == "END" }

// IsLease reports whether the item is a move's lease. The request must have asked for its flags.
func (r *Reply) IsLease() bool {
	if r.Outcome != Found {
		return false
	}
	word := r.flags
	if r.key == nil {
		_, rest, _ := bytes.Cut(r.line, []byte(" f"))
		word, _ = cutWord(rest)
	}
	flags, _ := parseUint(word)
	return flags == contract.LeaseFlags
}

// IsNotNumeric reports whether arithmetic was refused for the item's value.
func (r *Reply) IsNotNumeric() bool {
	return r.Outcome == Refused && bytes.Contains(r.line, []byte("non-numeric"))
}

// Stat returns the parts of a STAT line.
func (r *Reply) Stat() (name, value []byte, ok bool) {
	stat, ok := bytes.CutPrefix(r.line, []byte("STAT "))
	name, value, _ = bytes.Cut(stat, []byte(" "))
	return name, value, ok
}

// Clone returns a reply that outlasts the input.
func (r *Reply) Clone() *Reply {
	clone := &Reply{Outcome: r.Outcome, Tokens: r.Tokens}
	if r.line == nil {
		return clone
	}
	_, _, _ = clone.Parse(slices.Concat(r.line, []byte(crlf), r.block))
	return clone
}
