package wire

import (
	"bytes"
	"encoding/base64"
	"math"
	"strings"
)

const (
	// maxMetaFlags leaves room for the mode in the 19 words that memcached takes. With more it would
	// read a value as the next command.
	maxMetaFlags  = 15
	maxOpaque     = 32
	metaFlags     = "bcfhklqstuvxCDEFIJLMNOPRT"
	setFlags      = "bckqsCEFIMNOT"
	badToken      = "CLIENT_ERROR bad token in command line format"
	duplicateFlag = "CLIENT_ERROR duplicate flag"
	invalidFlag   = "CLIENT_ERROR invalid flag"
)

// parseMeta returns how many bytes to skip, which are those of the value of an ms that it refused.
func (r *Request) parseMeta(verb Verb, rest []byte) (skip int) {
	r.Verb = verb
	key, rest := cutWord(rest)
	if len(key) == 0 && verb != MetaDebug {
		r.answerWith(unknownCommand)
		return 0
	}
	if len(key) == 0 || len(key) > MaxKeyBytes {
		r.answerWith(badFormat)
		return 0
	}
	if verb == MetaSet {
		var word []byte
		word, rest = cutWord(rest)
		size, ok := parseSize(word)
		if !ok {
			r.answerWith(badFormat)
			return 0
		}
		r.number, r.mode, skip = int64(size), 'S', size+len(crlf)
	}
	if verb == MetaDebug {
		flag, _ := cutWord(rest)
		if rest = nil; string(flag) == "b" {
			rest = flag
		}
	}

	seen, failure := r.takeFlags(rest)
	if failure == "" {
		failure = r.takeMetaKey(key)
	}
	if failure == "" && !isPlain(r.Key) {
		failure = r.keepKeyOutOfReply()
	}
	if failure == "" {
		r.Effect = r.metaEffect(seen)
		return 0
	}
	if verb == MetaDelete || verb == MetaArithmetic {
		failure = "CLIENT_ERROR invalid or duplicate flag"
	}
	r.answerWith(failure)
	return skip
}

func (r *Request) takeMetaKey(key []byte) (failure string) {
	if !r.encoded {
		r.Key = append(r.Key, key...)
		return ""
	}
	var err error
	if r.Key, err = base64.StdEncoding.AppendDecode(r.Key, key); err != nil || len(r.Key) == 0 {
		return "CLIENT_ERROR error decoding key"
	}
	return ""
}

// keepKeyOutOfReply is for a key that cannot stand in a line. memcached returns it raw once an ma has
// rewritten its item, which would let one client forge the replies of others.
func (r *Request) keepKeyOutOfReply() (failure string) {
	if r.Verb == MetaDebug {
		return badFormat
	}
	if at := bytes.Index(r.args, []byte(" k")); at >= 0 {
		// A hint for proxies takes its place, which memcached ignores.
		r.args[at+1], r.returnsKey = 'L', true
	}
	return ""
}

// flagSet has a bit for each of metaFlags.
type flagSet uint32

func (s flagSet) has(flag byte) bool {
	return s&(1<<strings.IndexByte(metaFlags, flag)) != 0
}

func (r *Request) takeFlags(rest []byte) (seen flagSet, failure string) {
	for count := 1; ; count++ {
		var word []byte
		if word, rest = cutWord(rest); len(word) == 0 {
			return seen, ""
		}
		index := strings.IndexByte(metaFlags, word[0])
		switch {
		case index < 0:
			return 0, invalidFlag
		case seen&(1<<index) != 0:
			return 0, duplicateFlag
		case count > maxMetaFlags:
			return 0, "CLIENT_ERROR options flags are too long"
		}
		seen |= 1 << index
		// Since 1.6.45, an ms with a flag that memcached refuses has its value read as the next command.
		if r.Verb == MetaSet && strings.IndexByte(setFlags, word[0]) < 0 {
			continue
		}
		if failure := r.takeFlag(word[0], word[1:]); failure != "" {
			return 0, failure
		}
	}
}

func (r *Request) takeFlag(flag byte, token []byte) (failure string) {
	ok := true
	switch flag {
	case 'q':
		// Members always answer, so that replies can be told apart by their order.
		r.quiet = true
	case 'P', 'L':
		// These are hints for proxies, which memcached ignores.
	case 'C':
		r.token, ok = parseUint(token)
		r.hasToken = true
	case 'E':
		r.newToken, ok = parseUint(token)
		r.hasNewToken = true
	case 'M':
		return r.takeMode(token)
	case 'N', 'R', 'T':
		var ttl int64
		ttl, ok = parseTTL(token)
		r.args = appendInt(append(r.args, ' ', flag), "", ttl)
	case 'D', 'F', 'J':
		var number uint64
		if number, ok = parseUint(token); flag == 'F' {
			if number &= math.MaxUint32; !ok {
				return badFormat
			}
		}
		r.args = appendUint(append(r.args, ' ', flag), "", number)
	case 'O':
		if len(token) >= maxOpaque {
			return "CLIENT_ERROR opaque token too long"
		}
		r.args = append(append(r.args, ' ', flag), token...)
	default:
		r.encoded = r.encoded || flag == 'b'
		r.args = append(r.args, ' ', flag)
	}
	if !ok {
		return badToken
	}
	return ""
}

func (r *Request) takeMode(token []byte) (failure string) {
	switch {
	case len(token) != 1:
		return "CLIENT_ERROR incorrect length for M token"
	case r.Verb != MetaSet:
		r.args = append(r.args, ' ', 'M', token[0])
	case strings.IndexByte("SEAPR", token[0]) < 0:
		return "CLIENT_ERROR invalid mode for ms M token"
	default:
		r.mode = token[0]
	}
	return ""
}

func (r *Request) metaEffect(seen flagSet) Effect {
	switch {
	case r.Verb == MetaDebug || r.Verb == MetaGet && !seen.has('T') && !seen.has('N') && !seen.has('R'):
		return Reads
	case !r.hasToken && (r.Verb == MetaDelete || r.mode == 'S' || r.mode == 'R'):
		return Replaces
	}
	return Updates
}

// appendMetaReply passes on a member's reply, with a token in place of its CAS value.
func (r *Request) appendMetaReply(out []byte, reply *Reply) []byte {
	code, rest := cutWord(reply.line)
	if r.hides(string(code)) {
		return out
	}
	if r.Verb == MetaDebug || reply.Outcome == Refused {
		return append(append(out, reply.line...), crlf...)
	}
	out = append(out, code...)
	for word, rest := cutWord(rest); len(word) > 0; word, rest = cutWord(rest) {
		if cas, ok := parseUint(word[1:]); ok && word[0] == 'c' {
			out = appendUint(out, " c", reply.Tokens.ToClient(cas))
		} else {
			out = append(append(out, ' '), word...)
		}
	}
	if r.returnsKey {
		out = r.appendKeyFlag(out)
	}
	return append(append(out, crlf...), reply.block...)
}

func (r *Request) appendKeyFlag(out []byte) []byte {
	if out = r.appendKey(append(out, " k"...)); r.encoded {
		out = append(out, " b"...)
	}
	return out
}

// hides reports whether the flag q stands for a reply.
func (r *Request) hides(code string) bool {
	if r.Verb == MetaGet {
		return r.quiet && code == "EN"
	}
	return r.quiet && (code == "HD" || code == "VA")
}

// appendMetaCode makes a reply that no member gave. It returns the flags by which clients match replies.
func (r *Request) appendMetaCode(out []byte, code string) []byte {
	if r.hides(code) {
		return out
	}
	out = append(out, code...)
	for word, rest := cutWord(r.args); len(word) > 0; word, rest = cutWord(rest) {
		switch {
		case word[0] == 'O':
			out = append(append(out, ' '), word...)
		case word[0] == 'c' && r.Verb == MetaSet:
			out = append(out, " c0"...)
		case word[0] == 'k':
			out = r.appendKeyFlag(out)
		}
	}
	if r.returnsKey {
		out = r.appendKeyFlag(out)
	}
	return append(out, crlf...)
}
