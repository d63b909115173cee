// Package wire translates between what clients say, in the text, meta and binary protocols, and what
// members are told, which is text or meta. It does no I/O. A member only ever gets a command that was
// written here from checked parts, so no input can reach it as another command.
package wire

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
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
	// Login has the username as its Key, and the password as its Value.
	Login
	// Answered needs no member: the parser knows its reply.
	Answered
)

var verbNames = [...]string{
	Get: "get", Gets: "gets", Gat: "gat", Gats: "gats", Set: "set", Add: "add", Replace: "replace", Append: "append",
	Prepend: "prepend", Cas: "cas", Delete: "delete", Incr: "incr", Decr: "decr", Touch: "touch", MetaGet: "mg",
	MetaSet: "ms", MetaDelete: "md", MetaArithmetic: "ma", MetaDebug: "me", FlushAll: "flush_all", Stats: "stats",
	Version: "version", Login: "", Answered: "mn",
}

// HasKey reports whether the verb is for one member.
func (v Verb) HasKey() bool { return v <= MetaDebug }

// ListsItems reports whether the verb is answered by VALUE lines and END.
func (v Verb) ListsItems() bool { return v <= Gats }

func (v Verb) isMeta() bool { return v >= MetaGet && v <= MetaDebug }

func (v Verb) hasValue() bool { return v >= Set && v <= Cas || v == MetaSet }

// Effect is what a request does to its item, which decides its way between a moving key's two homes.
type Effect uint8

const (
	// Reads changes nothing.
	Reads Effect = iota
	// Updates acts only on an item that is there.
	Updates
	// Stores replaces whatever is there.
	Stores
	// Adds acts only where there is no item.
	Adds
	// Upserts acts on the item that is there, or else makes one.
	Upserts
)

// Form is a way to put a request to a member.
type Form uint8

const (
	// AsGiven is the request itself.
	AsGiven Form = iota
	// IfPresent makes no item. Its reply is Missing where the member has none.
	IfPresent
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

	// args follow the key, each after a space. They leave out what depends on the member or the Form.
	args []byte
	// vivify is the part of args that has the meta flag N.
	vivify struct{ from, to int }
	// token is the CAS token to compare, and newToken the one to give the item.
	token, newToken       uint64
	hasToken, hasNewToken bool
	// number is the size of the value, or the TTL that a gat gives.
	number int64
	mode   byte
	// encoded is set where the key travels in base64, and returnsKey where the router adds it to the reply.
	encoded, returnsKey bool
	// hidesFlags is set where only the router wants the item's flags.
	hidesFlags bool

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

// Changes reports whether the client means the item that is there to be gone or different afterwards.
func (r *Request) Changes() bool {
	return r.Verb.HasKey() && !r.IsRetrieval() && r.Effect != Adds
}

// Touches reports whether the request may change an item's TTL, and leave its CAS value as it is.
func (r *Request) Touches() bool {
	return r.Verb == Touch || r.IsRetrieval() && r.Effect != Reads
}

// RevealFlags has the reply show whether the item is a lease, and reports whether it can.
func (r *Request) RevealFlags() bool {
	if r.Verb == MetaGet && !bytes.Contains(r.args, []byte(" f")) {
		r.args, r.hidesFlags = append(r.args, " f"...), true
	}
	return r.Verb == MetaGet || r.Verb.ListsItems()
}

// AsksForSettings reports whether the request is "stats settings".
func (r *Request) AsksForSettings() bool {
	return r.Verb == Stats && string(r.args) == " settings"
}

// Deletion is a request of the router's own to delete a key.
func Deletion(key []byte) *Request {
	return ownRequest(MetaDelete, Updates, key, "")
}

// Look asks whether a key has an item, a lease or nothing, and does not count as a use.
func Look(key []byte) *Request {
	return ownRequest(MetaGet, Reads, key, " f c u")
}

// DeletionOfSeen deletes what a Look saw, unless that has changed.
func DeletionOfSeen(key []byte, seen *Reply) *Request {
	_, rest, _ := bytes.Cut(seen.line, []byte(" c"))
	word, _ := cutWord(rest)
	cas, _ := parseUint(word)
	r := Deletion(key)
	r.token, r.hasToken = seen.Tokens.toClient(cas), true
	return r
}

func ownRequest(verb Verb, effect Effect, key []byte, args string) *Request {
	r := &Request{Verb: verb, Effect: effect, Key: bytes.Clone(key), args: []byte(args), encoded: !isPlain(key)}
	if r.encoded {
		r.args = append(r.args, " b"...)
	}
	return r
}

// Lock is a request to add an empty item that lasts for some seconds. Its key must be plain text.
func Lock(key []byte, seconds int64) *Request {
	return &Request{Verb: MetaSet, Effect: Adds, Key: key, mode: 'E', args: strconv.AppendInt([]byte(" T"), seconds, 10)}
}

// Flush is a request to drop every item at once, and any that is stored later in the same second. Without that
// second, memcached would keep some of the items that are being read.
func Flush() *Request { return &Request{Verb: FlushAll, args: []byte(" 1")} }

// Ping is a request that does nothing.
func Ping() *Request { return &Request{Verb: Answered} }

// isPlain reports whether a key can stand in a line as it is.
func isPlain(key []byte) bool {
	return !bytes.ContainsAny(key, " \r\n\x00")
}

// Size is no less than what AppendCommand adds, or any reply without what the member said.
func (r *Request) Size() int {
	return 2*len(r.Key) + len(r.args) + len(r.Value) + len(r.answer) + 128
}

// AppendCommand adds the command for a member.
func (r *Request) AppendCommand(out []byte, form Form, tokens Tokens) []byte {
	if form == IfPresent && r.Effect == Adds {
		return r.appendProbe(out)
	}
	verb, mode := r.Verb, r.mode
	if form == IfPresent && r.Effect == Stores {
		if mode = 'R'; verb == Set {
			verb = Replace
		}
	}
	out = append(out, verbNames[verb]...)
	if verb == Gat || verb == Gats {
		out = appendInt(out, " ", r.number)
	}
	if verb.HasKey() {
		out = r.appendKey(append(out, ' '))
	}
	if verb == MetaSet {
		out = append(appendInt(out, " ", r.number), ' ', 'M', mode)
	}
	if form == IfPresent {
		out = append(append(out, r.args[:r.vivify.from]...), r.args[r.vivify.to:]...)
	} else {
		out = append(out, r.args...)
	}
	switch {
	case verb == Cas:
		out = appendUint(out, " ", tokens.toMember(r.token))
	case r.hasToken:
		out = appendUint(out, " C", tokens.toMember(r.token))
	}
	if r.hasNewToken {
		out = appendUint(out, " E", tokens.toMember(r.newToken))
	}
	if verb.hasValue() {
		out = append(append(out, crlf...), r.Value...)
	}
	return append(out, crlf...)
}

// appendProbe asks whether the item is there, by a delete whose token never matches. A get would count as
// a use, and could win the right to refresh a stale item.
func (r *Request) appendProbe(out []byte) []byte {
	out = r.appendKey(append(out, "md "...))
	if r.encoded {
		out = append(out, " b"...)
	}
	return append(appendUint(out, " C", math.MaxUint64), crlf...)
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

// Tokens turns one memcached's CAS values into tokens and back. It is a random distance by which they
// are shifted, so that a token from any other memcached matches nothing. The top bit stays clear for
// clients with signed integers, and 0 stays "none".
type Tokens uint64

func (t Tokens) toClient(cas uint64) uint64 {
	if cas == 0 {
		return 0
	}
	return (cas + uint64(t)) & math.MaxInt64
}

func (t Tokens) toMember(token uint64) uint64 {
	if token == 0 {
		return 0
	}
	return (token - uint64(t)) & math.MaxInt64
}
