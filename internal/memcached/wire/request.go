// Package wire translates between what clients say, in the text, meta and binary protocols, and what
// members are told, which is text or meta. It does no I/O. A member only ever gets a command that was
// written here from checked parts, so no input can reach it as another command.
package wire

import (
	"cmp"
	"encoding/base64"
	"time"
)

// Verb is what a request asks for. A binary request has the verb of its meta equivalent.
type Verb uint8

// The verbs up to MetaDebug have a key.
const (
	Get Verb = iota
	Gets
	Gat
	Gats
	Set
	Add
	Replace
	Append
	Prepend
	Cas
	Delete
	Incr
	Decr
	Touch
	MetaGet
	MetaSet
	MetaDelete
	MetaArithmetic
	MetaDebug

	FlushAll
	Stats
	Version
	// List asks for the keys, as its Listing says.
	List
	// Login has the username as its Key, and the password as its Value.
	Login
	// Answered needs no member: the parser knows its reply.
	Answered
)

var verbNames = [...]string{
	Get: "get", Gets: "gets", Gat: "gat", Gats: "gats", Set: "set", Add: "add", Replace: "replace", Append: "append",
	Prepend: "prepend", Cas: "cas", Delete: "delete", Incr: "incr", Decr: "decr", Touch: "touch", MetaGet: "mg",
	MetaSet: "ms", MetaDelete: "md", MetaArithmetic: "ma", MetaDebug: "me", FlushAll: "flush_all", Stats: "stats",
	Version: "version", List: "", Login: "", Answered: "mn",
}

// HasKey reports whether the verb is for one member.
func (v Verb) HasKey() bool { return v <= MetaDebug }

// ListsItems reports whether the verb is answered by VALUE lines and END.
func (v Verb) ListsItems() bool { return v <= Gats }

func (v Verb) isMeta() bool { return v >= MetaGet && v <= MetaDebug }

// HasValue reports whether a value follows the verb's line.
func (v Verb) HasValue() bool { return v >= Set && v <= Cas || v == MetaSet }

// Effect is what a request does to its item.
type Effect uint8

const (
	// Reads changes nothing.
	Reads Effect = iota
	// Updates depends on what is there, and its client acts on the reply.
	Updates
	// Replaces leaves no earlier value, and its client takes that for done, whatever the reply.
	Replaces
)

// Request is one command of a client, or one key of a retrieval. Its buffers are used again by Reset.
type Request struct {
	Verb   Verb
	Effect Effect
	Key    []byte
	// Value is part of the parser's input.
	Value []byte
	// Closes is set where the connection ends after the reply.
	Closes bool
	// HasWon is set on a meta get that is asked again, after its first reply gave it the right to renew the item.
	HasWon  bool
	Listing Listing
	// Refusal is set where the request is Answered for want of a right.
	Refusal Refusal

	// args follow the key, each after a space. They leave out what depends on the member.
	args []byte
	// token is the CAS token to compare, and newToken the one to give the item.
	token, newToken       uint64
	hasToken, hasNewToken bool
	// number is the size of the value, the TTL that a gat gives, or the delay of a flush.
	number int64
	mode   byte
	// encoded is set where the key travels in base64, and returnsKey where the router adds it to the reply.
	encoded, returnsKey bool

	quiet bool
	// last marks the final key of a retrieval.
	last bool
	// answer is the reply, whatever a member says.
	answer string

	binary bool
	opcode byte
	status status
	opaque uint32
}

// Reset empties the request.
func (r *Request) Reset() {
	*r = Request{Key: r.Key[:0], args: r.args[:0]}
}

// IsRetrieval reports whether a miss is a right answer when the item cannot be had.
func (r *Request) IsRetrieval() bool {
	return r.Verb.ListsItems() || r.Verb == MetaGet || r.Verb == MetaDebug
}

// IsPeek reports whether a retrieval leaves its item's place in the LRU as it is.
func (r *Request) IsPeek() bool {
	return r.Verb == MetaDebug || r.Verb == MetaGet && r.placeOf('u') >= 0
}

// SecondsToLive is the TTL that the request gives its item, if any: 0 for no limit, and below that for one that is over.
func (r *Request) SecondsToLive(now time.Time) (ttl int32, isGiven bool) {
	given, isGiven := r.givenTTL()
	if given > maxRelativeTTL {
		given = cmp.Or(given-now.Unix(), -1)
	}
	return int32(given), isGiven //nolint:gosec // It was parsed as 32 bits.
}

// AsLogin reads a set as memcached's login in text. The password is empty where it cannot be one.
func (r *Request) AsLogin() (username, password []byte) {
	if r.Verb != Set || len(r.Value) > maxLoginBytes {
		return nil, nil
	}
	username, rest := cutWord(r.Value)
	password, _ = cutWord(rest)
	return username, password
}

// AsksForGeneralStats reports whether the request is "stats" alone.
func (r *Request) AsksForGeneralStats() bool { return r.Verb == Stats && len(r.args) == 0 }

// AsksForSettings reports whether the request is "stats settings".
func (r *Request) AsksForSettings() bool {
	return r.Verb == Stats && string(r.args) == " settings"
}

// Delay is that of a flush. As in a TTL, more than 30 days is a date.
func (r *Request) Delay(now time.Time) time.Duration {
	if r.number > maxRelativeTTL {
		return max(0, time.Unix(r.number, 0).Sub(now))
	}
	return max(0, time.Duration(r.number)*time.Second)
}

// AppendMeta adds the start of a meta command, to which flags may be appended. size is that of a value, or -1.
func AppendMeta(out []byte, verb string, key []byte, size int) []byte {
	return AppendMetaAs(out, verb, key, size, false)
}

// AppendMetaAs can also send a plain key in base64. An item remembers that, and returns its key in the same way.
func AppendMetaAs(out []byte, verb string, key []byte, size int, inBase64 bool) []byte {
	r := Request{Key: key, encoded: inBase64 || !IsPlain(key)}
	if out = r.appendKey(append(append(out, verb...), ' ')); size >= 0 {
		out = appendInt(out, " ", int64(size))
	}
	if r.encoded {
		out = append(out, " b"...)
	}
	return out
}

// IsPlain reports whether a key can stand in a line as it is.
func IsPlain(key []byte) bool {
	for _, char := range key {
		if char <= ' ' && (char == ' ' || char == '\r' || char == '\n' || char == 0) {
			return false
		}
	}
	return true
}

// Size is no less than what AppendCommand adds, or any reply without what the member said.
func (r *Request) Size() int {
	return 2*len(r.Key) + len(r.args) + len(r.Value) + len(r.answer) + 128
}

// AppendCommand adds the command for a member.
func (r *Request) AppendCommand(out []byte, tokens Tokens) []byte {
	if out = r.AppendLine(out, tokens); r.Verb.HasValue() {
		out = append(append(out, r.Value...), crlf...)
	}
	return out
}

// AppendLine adds the command without its value.
func (r *Request) AppendLine(out []byte, tokens Tokens) []byte {
	verb := r.Verb
	out = append(out, verbNames[verb]...)
	if verb == Gat || verb == Gats {
		out = appendInt(out, " ", r.number)
	}
	if verb.HasKey() {
		out = r.appendKey(append(out, ' '))
	}
	if verb == MetaSet {
		out = append(appendInt(out, " ", r.number), ' ', 'M', r.mode)
	}
	out = append(out, r.args...)
	switch {
	case verb == Cas:
		out = appendUint(out, " ", tokens.ToMember(r.token))
	case r.hasToken:
		out = appendUint(out, " C", tokens.ToMember(r.token))
	}
	if r.hasNewToken {
		out = appendUint(out, " E", tokens.ToMember(r.newToken))
	}
	return append(out, crlf...)
}

// JoinCommand adds the key of a get or gets to the command of the same verb that ends out.
func (r *Request) JoinCommand(out []byte) []byte {
	return append(append(append(out[:len(out)-len(crlf)], ' '), r.Key...), crlf...)
}

func (r *Request) appendKey(out []byte) []byte {
	if r.encoded {
		return base64.StdEncoding.AppendEncode(out, r.Key)
	}
	return append(out, r.Key...)
}
