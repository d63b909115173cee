package wire

import (
	"cmp"
	"encoding/base64"
	"strings"
)

const (
	maxMetaWords = 20
	maxOpaque    = 32
	metaFlags    = "bcfhklqstuvxCDEFIJLMNOPRT"
	badToken     = "CLIENT_ERROR bad token in command line format"
	// keyPlace stands in the args for a flag k that the router answers itself. It is a hint for proxies, which memcached ignores.
	keyPlace = 'L'
)

// effectiveFlags are those that a verb acts on. The rest are checked and left out, or an older memcached might
// find the line too long, and read its value as the next command.
var effectiveFlags = [...]string{MetaGet: "bcfhklstuvCENORT", MetaSet: "bcksCEFINOT", MetaDelete: "bkxCEFIOT", MetaArithmetic: "bcktvCDEJNOT"}

// parseMeta returns how many bytes to skip, which are those of the value of an ms that it refused.
func (r *Request) parseMeta(verb Verb, rest []byte) (skip int) {
	var room lineWords
	words, firstFlag, ok := splitWords(rest, room[1:]), 1, true
	if r.Verb = verb; verb == MetaSet {
		var size int
		size, ok = parseSize(room[2])
		r.number, firstFlag, skip = int64(size), 2, size+len(crlf)
	}
	if !ok || len(words) < firstFlag {
		r.answerWith(badFormat)
		return 0
	}
	if !startAsFlags(words[firstFlag:]) {
		// memcached would run the value as the next command.
		r.answerWith(badFormat)
		return skip
	}
	key, flags := words[0], words[firstFlag:]
	if verb == MetaDebug {
		flags = debugFlags(flags)
	}
	if failure := r.takeMetaWords(key, flags, len(words)+1); failure != "" {
		r.answerWith(failure)
		return skip
	}
	return 0
}

func startAsFlags(words [][]byte) bool {
	for _, word := range words {
		if first := word[0]; (first < 'A' || first > 'z') && (first < '0' || first > '9') {
			return false
		}
	}
	return true
}

// debugFlags are those of an me, which sees its one flag only if another word follows.
func debugFlags(words [][]byte) [][]byte {
	if len(words) > 1 && string(words[0]) == "b" {
		return words[:1]
	}
	return nil
}

func (r *Request) takeMetaWords(key []byte, flags [][]byte, wordCount int) (failure string) {
	var seen flagSet
	switch {
	case len(key) > MaxKeyBytes || !isSafeInLine(key):
		failure = badFormat
	case wordCount > maxMetaWords && r.Verb != MetaDebug:
		failure = "CLIENT_ERROR options flags are too long"
	default:
		r.Key = append(r.Key, key...)
		seen, failure = r.takeFlags(flags)
	}
	switch {
	case failure != "" && r.Verb == MetaArithmetic:
		return "CLIENT_ERROR invalid or duplicate flag"
	case r.Verb == MetaDebug && (failure != "" || !IsPlain(r.Key)):
		// Its reply would have the key as it is.
		return badFormat
	case failure != "":
		return failure
	case r.Verb == MetaDebug && r.encoded:
		r.args = append(r.args, " b b"...)
	}
	if failure := r.takeMode(); failure != "" {
		return failure
	}
	for _, word := range flags {
		if word[0] == 'O' && len(word) > maxOpaque {
			return "CLIENT_ERROR opaque token too long"
		}
	}
	r.keepKeyOutOfReply()
	r.Effect = r.metaEffect(seen)
	return ""
}

// decodeKey passes over what is not of base64, and stops at padding, as memcached does.
func (r *Request) decodeKey() bool {
	var room [MaxKeyBytes]byte
	encoded, end := room[:0], 0
	for _, char := range r.Key {
		if char == '+' || char == '/' || char == '=' || char >= '0' && char <= '9' || char|0x20 >= 'a' && char|0x20 <= 'z' {
			encoded = append(encoded, char)
		}
		if char == '=' && end == 0 {
			end = (len(encoded) + 3) / 4 * 4
		}
	}
	if len(encoded)%4 != 0 {
		return false
	}
	var err error
	r.Key, err = base64.StdEncoding.AppendDecode(r.Key[:0], encoded[:cmp.Or(end, len(encoded))])
	return err == nil && len(r.Key) > 0
}

// keepKeyOutOfReply is for a key that cannot stand in a line. memcached returns it raw once an ma has
// rewritten its item, which would let one client forge the replies of others.
func (r *Request) keepKeyOutOfReply() {
	if at := r.placeOf('k'); at >= 0 && !IsPlain(r.Key) {
		r.args[at+1], r.returnsKey = keyPlace, true
	}
}

// flagSet has a bit for each of metaFlags.
type flagSet uint32

func (s flagSet) has(flag byte) bool {
	return s&(1<<strings.IndexByte(metaFlags, flag)) != 0
}

// takeFlags stops at one that it does not know, and otherwise has the last failure.
func (r *Request) takeFlags(words [][]byte) (seen flagSet, failure string) {
	hasFailed := false
	for _, word := range words {
		index := strings.IndexByte(metaFlags, word[0])
		switch {
		case index < 0:
			return 0, "CLIENT_ERROR invalid flag"
		case seen&(1<<index) != 0:
			return 0, "CLIENT_ERROR duplicate flag"
		}
		seen |= 1 << index
		before := len(r.args)
		if why, ok := r.takeFlag(word[0], word[1:]); !ok {
			failure, hasFailed = cmp.Or(why, failure), true
		}
		if r.Verb == MetaDebug || strings.IndexByte(effectiveFlags[r.Verb], word[0]) < 0 {
			r.args = r.args[:before]
		}
	}
	if hasFailed {
		return 0, cmp.Or(failure, badFormat)
	}
	return seen, ""
}

func (r *Request) takeFlag(flag byte, token []byte) (failure string, ok bool) {
	var number uint64
	switch flag {
	case 'q':
		// Members always answer, so that replies can be told apart by their order.
		r.quiet = true
	case 'b':
		r.args, r.encoded = append(r.args, " b"...), true
		return "CLIENT_ERROR error decoding key", r.decodeKey()
	case 'C':
		r.token, r.hasToken = parseUint64(token)
		return badToken, r.hasToken
	case 'E':
		r.newToken, r.hasNewToken = parseUint64(token)
		return badToken, r.hasNewToken
	case 'M':
		if r.mode = ' '; len(token) > 0 {
			r.mode = cmp.Or(token[0], r.mode)
		}
	case 'N', 'R', 'T':
		ttl, ok := parseInt32(token)
		r.args = appendInt(append(r.args, ' ', flag), "", ttl)
		return badToken, ok
	case 'F':
		number, ok = parseUint32(token)
		r.args = appendUint(r.args, " F", number)
		return "", ok
	case 'D':
		number, ok = parseUint64(token)
		r.args = appendUint(r.args, " D", number)
		return "CLIENT_ERROR invalid numeric delta value", ok
	case 'J':
		number, ok = parseUint64(token)
		r.args = appendUint(r.args, " J", number)
		return "CLIENT_ERROR invalid numeric initial value", ok
	case 'O':
		r.args = append(append(r.args, " O"...), token[:min(len(token), maxOpaque)]...)
		return "", isSafeInLine(token)
	default:
		r.args = append(r.args, ' ', flag)
	}
	return "", true
}

// takeMode leaves one only on an ms.
func (r *Request) takeMode() (failure string) {
	mode := r.mode
	switch r.mode = 0; {
	case r.Verb == MetaSet:
		if r.mode = cmp.Or(mode, 'S'); strings.IndexByte("SEAPR", r.mode) < 0 {
			return "CLIENT_ERROR invalid mode for ms M token"
		}
	case r.Verb != MetaArithmetic || mode == 0:
	case strings.IndexByte("I+D-", mode) < 0:
		return "CLIENT_ERROR invalid mode for ma M token"
	default:
		r.args = append(r.args, ' ', 'M', mode)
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
