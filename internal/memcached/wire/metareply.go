package wire

import "bytes"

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
	if string(code) == "VA" {
		var size []byte
		size, rest = cutWord(rest)
		out = append(append(out, ' '), size...)
	}
	// Flags are answered in the order asked, and then come those that tell of the item.
	owesKey := r.returnsKey
	for word, rest := cutWord(rest); len(word) > 0; word, rest = cutWord(rest) {
		if at := r.placeOf(word[0]); owesKey && (at < 0 || at > r.placeOf(keyPlace)) {
			out, owesKey = r.appendKeyFlag(out), false
		}
		switch cas, isNumber := parseUint(word[1:]); {
		case word[0] == 'c' && isNumber:
			out = appendUint(out, " c", reply.Tokens.ToClient(cas))
		case word[0] == 'Z' && r.HasWon:
		default:
			out = append(append(out, ' '), word...)
		}
	}
	if owesKey {
		out = r.appendKeyFlag(out)
	}
	if r.HasWon && reply.Outcome == Found && !reply.Wins() {
		out = append(out, " W"...)
	}
	return append(append(out, crlf...), reply.block...)
}

// placeOf is where a flag stands in the args, or -1.
func (r *Request) placeOf(flag byte) int {
	return bytes.Index(r.args, []byte{' ', flag})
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
		case word[0] == 'k' || word[0] == keyPlace:
			out = r.appendKeyFlag(out)
		}
	}
	return append(out, crlf...)
}
