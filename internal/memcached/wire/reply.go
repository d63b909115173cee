package wire

import (
	"bytes"
	"errors"
	"iter"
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
	// Unreadable is an item that memcached had no memory to read from extstore.
	Unreadable
)

const maxReplyLineBytes = 8 << 10

// ErrBadReply means that a member's replies can no longer be matched with their requests.
var ErrBadReply = errors.New("the member's reply does not fit the request")

// Reply is a line from a member, with the value that follows it. It is part of the input that it was read from.
type Reply struct {
	Outcome Outcome
	// Tokens are those of the member.
	Tokens Tokens
	// MayRepeat has Parse look out for the answer of a meta get that is Unreadable: its header twice, and a miss.
	// A value could look the same, unless the header has something that clients do not know.
	MayRepeat bool

	line []byte
	// block is the value and its line end.
	block []byte
	// missing is the size of a block that has not all come.
	missing int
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
	*r = Reply{Tokens: r.Tokens, MayRepeat: r.MayRepeat, line: input[:end-1]}
	used = end + 1

	var sizeWord []byte
	switch code, rest := cutWord(r.line); string(code) {
	case "VALUE":
		r.key, rest = cutWord(rest)
		r.flags, rest = cutWord(rest)
		sizeWord, rest = cutWord(rest)
		r.cas, _ = cutWord(rest)
	case "VA":
		if header, after := input[:used], input[used:]; r.MayRepeat && (bytes.HasPrefix(after, header) || bytes.HasPrefix(header, after)) {
			return r.parseRepeated(input, used)
		}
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
		r.missing = size + len(crlf)
		return 0, end, nil
	case !ok || string(input[used+size:end]) != crlf:
		return 0, 0, ErrBadReply
	}
	r.block = input[used:end]
	return end, 0, nil
}

func (r *Reply) parseRepeated(input []byte, header int) (used, need int, err error) {
	if len(input) <= 2*header {
		return 0, len(input) + 1, nil
	}
	r.MayRepeat = false
	used, need, err = r.Parse(input[2*header:])
	r.MayRepeat = true
	if need > 0 {
		return 0, 2*header + need, nil
	}
	if err != nil || r.Outcome != Missing {
		return 0, 0, ErrBadReply
	}
	r.Outcome = Unreadable
	return 2*header + used, 0, nil
}

// Size is how many bytes the member sends.
func (r *Reply) Size() int { return len(r.line) + len(r.block) + r.missing }

// IsConflict is true where a CAS token did not match.
func (r *Reply) IsConflict() bool { return bytes.HasPrefix(r.line, []byte("EX")) }

// LacksValue is true after a Parse that has read the line, and needs more for the value.
func (r *Reply) LacksValue() bool { return r.missing > 0 }

// Key is that of a VALUE line, and nil for any other.
func (r *Reply) Key() []byte { return r.key }

// IsEnd reports whether the reply ends a list.
func (r *Reply) IsEnd() bool { return string(r.line) == "END" }

// Line is the first, without its end.
func (r *Reply) Line() []byte { return r.line }

// Block is the value and its line end, if there is one.
func (r *Reply) Block() []byte { return r.block }

// Value is the Block without its line end.
func (r *Reply) Value() []byte { return r.block[:max(0, len(r.block)-len(crlf))] }

// Flags yields those of a meta reply, each with its token.
func (r *Reply) Flags() iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		_, rest := cutWord(r.line)
		for word, rest := cutWord(rest); len(word) > 0 && yield(word[0], word[1:]); {
			word, rest = cutWord(rest)
		}
	}
}

// Flag returns the token of one of them.
func (r *Reply) Flag(wanted byte) (token []byte, found bool) {
	for flag, token := range r.Flags() {
		if flag == wanted {
			return token, true
		}
	}
	return nil, false
}

// Wins reports whether a meta get has been given the right to renew its item.
func (r *Reply) Wins() bool { return bytes.HasSuffix(r.line, []byte(" W")) }

// Stat returns the parts of a STAT line.
func (r *Reply) Stat() (name, value []byte, ok bool) {
	stat, ok := bytes.CutPrefix(r.line, []byte("STAT "))
	name, value, _ = bytes.Cut(stat, []byte(" "))
	return name, value, ok
}
