package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
)

// A server with SASL speaks only the binary protocol. This file puts a member's command to one, and words its
// reply as a member would.

const (
	maxRelativeTTL = 30 * 24 * 60 * 60
	// maxBinaryBodyBytes is memcached's largest item, with room for the rest of a reply.
	maxBinaryBodyBytes = 1<<30 + 1<<10
)

// translatedFlags are those of each meta command that the binary protocol can do.
var translatedFlags = [...]string{MetaGet: "bcfksuvLOT", MetaSet: "bckFLOT", MetaDelete: "bkLO", MetaArithmetic: "bckvDJLMNO", MetaDebug: ""}

// BinaryReply is part of the input that it was read from.
type BinaryReply struct {
	status             status
	CAS                uint64
	Extras, Key, Value []byte
}

// IsOK is false of a miss, as of an error.
func (b *BinaryReply) IsOK() bool { return b.status == statusOK }

// Flags are those of an item that was read.
func (b *BinaryReply) Flags() uint64 {
	if len(b.Extras) < 4 {
		return 0
	}
	return uint64(binary.BigEndian.Uint32(b.Extras))
}

// Parse reads a reply from the start of input. It either uses some bytes, or needs input to grow to a size.
func (b *BinaryReply) Parse(input []byte) (used, need int, _ error) {
	if len(input) < headerBytes {
		return 0, headerBytes, nil
	}
	key, extras, body := int(binary.BigEndian.Uint16(input[2:])), int(input[4]), int(binary.BigEndian.Uint32(input[8:]))
	switch used = headerBytes + body; {
	case input[0] != replyMagic || body < key+extras || body > maxBinaryBodyBytes:
		return 0, 0, ErrBadReply
	case len(input) < used:
		return 0, used, nil
	}
	rest := input[headerBytes:used]
	*b = BinaryReply{status(binary.BigEndian.Uint16(input[6:])), binary.BigEndian.Uint64(input[16:]), rest[:extras], rest[extras:][:key], rest[extras+key:]}
	return used, 0, nil
}

//nolint:gosec // The parser has bounded each size.
func appendBinaryCommand(out []byte, opcode byte, cas uint64, extras, key, value []byte) []byte {
	out = append(binary.BigEndian.AppendUint16(append(out, requestMagic, opcode), uint16(len(key))), byte(len(extras)), 0, 0, 0)
	out = append(binary.BigEndian.AppendUint32(out, uint32(len(extras)+len(key)+len(value))), 0, 0, 0, 0)
	return append(append(append(binary.BigEndian.AppendUint64(out, cas), extras...), key...), value...)
}

// AppendBinaryLogin adds a login by SASL PLAIN.
func AppendBinaryLogin(out []byte, username, password string) []byte {
	return appendBinaryCommand(out, opLogin, 0, nil, []byte("PLAIN"), []byte("\x00"+username+"\x00"+password))
}

// AppendBinaryNoop adds a command that needs a login, and does nothing.
func AppendBinaryNoop(out []byte) []byte { return appendBinaryCommand(out, opNoop, 0, nil, nil, nil) }

// AppendBinaryGet adds a read of any key.
func AppendBinaryGet(out, key []byte) []byte {
	return appendBinaryCommand(out, opGet, 0, nil, key, nil)
}

// AppendBinaryDelete adds a delete of any key.
func AppendBinaryDelete(out, key []byte) []byte {
	return appendBinaryCommand(out, opDelete, 0, nil, key, nil)
}

// AppendBinaryFlush adds a flush after so many seconds, or at a date.
func AppendBinaryFlush(out []byte, delay int64) []byte {
	return appendBinaryCommand(out, opFlush, 0, appendBinaryTTL(nil, delay), nil, nil)
}

// appendBinaryTTL sends a negative one as a date that is long past.
func appendBinaryTTL(out []byte, ttl int64) []byte {
	if ttl < 0 {
		ttl = maxRelativeTTL + 1
	}
	return binary.BigEndian.AppendUint32(out, uint32(ttl))
}

// flag returns the token of one of a meta command's.
func (r *Request) flag(name byte) (token []byte, found bool) {
	at := r.placeOf(name)
	if at < 0 || !r.Verb.isMeta() {
		return nil, false
	}
	word, _ := cutWord(r.args[at:])
	return word[1:], true
}

// argument returns a meta command's flag, or else the word at a place after a text command's key.
func (r *Request) argument(flag byte, place int) []byte {
	if r.Verb.isMeta() {
		token, _ := r.flag(flag)
		return token
	}
	var words [3][]byte
	splitWords(r.args, words[:])
	return words[place]
}

func (r *Request) hasBinaryForm() bool {
	if !r.Verb.isMeta() {
		return r.Verb.HasKey()
	}
	for word, rest := cutWord(r.args); len(word) > 0; word, rest = cutWord(rest) {
		if strings.IndexByte(translatedFlags[r.Verb], word[0]) < 0 {
			return false
		}
	}
	return r.Verb != MetaDebug && !r.hasNewToken
}

// storageMode is the one that an ms would have.
func (r *Request) storageMode() byte {
	if r.Verb == MetaSet {
		return r.mode
	}
	return [...]byte{Set: 'S', Add: 'E', Replace: 'R', Append: 'A', Prepend: 'P', Cas: 'S'}[r.Verb]
}

func (r *Request) isArithmetic() bool {
	return r.Verb == Incr || r.Verb == Decr || r.Verb == MetaArithmetic
}

// givenTTL is the one that the command gives its item, or for arithmetic an item that it makes.
func (r *Request) givenTTL() (ttl int64, isGiven bool) {
	var word []byte
	switch {
	case r.Verb == Gat || r.Verb == Gats:
		return r.number, true
	case r.Verb.HasValue():
		ttl, _ = parseInt32(r.argument('T', 1))
		return ttl, r.storageMode() != 'A' && r.storageMode() != 'P'
	case r.Verb == Touch || r.Verb == MetaGet:
		word = r.argument('T', 0)
	case r.Verb == MetaArithmetic:
		word, _ = r.flag('N')
	}
	ttl, _ = parseInt32(word)
	return ttl, len(word) > 0
}

// AppendBinaryCommand adds the command that does the same, or a noop where there is none.
func (r *Request) AppendBinaryCommand(out []byte) []byte {
	if !r.hasBinaryForm() {
		return AppendBinaryNoop(out)
	}
	var cas uint64
	if r.hasToken || r.Verb == Cas {
		// 0 would match any item.
		if cas = r.token; cas == 0 {
			cas = math.MaxUint64
		}
	}
	var opcode byte = opGet
	var extras []byte
	switch ttl, hasTTL := r.givenTTL(); {
	case r.Verb.HasValue():
		if opcode = map[byte]byte{'S': opSet, 'E': opAdd, 'R': opReplace, 'A': opAppend, 'P': opPrepend}[r.storageMode()]; hasTTL {
			extras = appendBinaryTTL(binary.BigEndian.AppendUint32(nil, uint32(Number(r.argument('F', 0)))), ttl) //nolint:gosec // It has 32 bits.
		}
	case r.isArithmetic():
		opcode, extras = r.binaryArithmetic()
	case r.Verb == Delete || r.Verb == MetaDelete:
		opcode = opDelete
	case hasTTL:
		opcode, extras = opGat, appendBinaryTTL(nil, ttl)
	}
	return appendBinaryCommand(out, opcode, cas, extras, r.Key, r.Value)
}

func (r *Request) binaryArithmetic() (opcode byte, extras []byte) {
	opcode, delta := opIncrement, uint64(1)
	if mode, _ := r.flag('M'); r.Verb == Decr || bytes.ContainsAny(mode, "D-") {
		opcode = opDecrement
	}
	if word := r.argument('D', 0); len(word) > 0 {
		delta = Number(word)
	}
	initial, _ := r.flag('J')
	extras = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, delta), Number(initial))
	if ttl, makesItem := r.givenTTL(); makesItem {
		return opcode, appendBinaryTTL(extras, ttl)
	}
	return opcode, binary.BigEndian.AppendUint32(extras, math.MaxUint32)
}

// TTLAfter is the one that the item has after a reply, where the command tells.
func (r *Request) TTLAfter(reply *BinaryReply) (ttl int64, isKnown bool) {
	ttl, isKnown = r.givenTTL()
	if initial, _ := r.flag('J'); r.isArithmetic() && reply.count() != Number(initial) {
		// The counter was there already.
		return 0, false
	}
	return ttl, isKnown && reply.IsOK() && r.hasBinaryForm()
}

func (b *BinaryReply) count() uint64 {
	if len(b.Value) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(b.Value)
}

// AppendAsMember adds what a member would have said in place of a binary reply.
func (r *Request) AppendAsMember(out []byte, reply *BinaryReply) []byte {
	value := reply.Value
	if r.isArithmetic() {
		value = appendUint(nil, "", reply.count())
	}
	switch code := r.codeOf(reply.status); {
	case !r.hasBinaryForm():
		out = append(out, "CLIENT_ERROR the old server speaks only the binary protocol, which cannot do this"...)
	case len(code) > len("HD"):
		out = append(out, code...)
	case r.Verb.isMeta():
		return r.appendMetaAsMember(out, code, value, reply)
	case r.Verb.ListsItems() && reply.IsOK():
		out = appendInt(appendUint(append(append(out, "VALUE "...), r.Key...), " ", reply.Flags()), " ", int64(len(value)))
		if r.Verb == Gets || r.Verb == Gats {
			out = appendUint(out, " ", reply.CAS)
		}
		out = append(append(append(out, crlf...), value...), crlf+"END"...)
	case r.Verb.ListsItems():
		out = append(out, "END"...)
	case !reply.IsOK():
		out = append(out, map[string]string{"NF": "NOT_FOUND", "NS": "NOT_STORED", "EX": "EXISTS"}[code]...)
	case r.isArithmetic():
		out = append(out, value...)
	case r.Verb.HasValue():
		out = append(out, "STORED"...)
	default:
		out = append(out, map[Verb]string{Delete: "DELETED", Touch: "TOUCHED"}[r.Verb]...)
	}
	return append(out, crlf...)
}

// codeOf returns a meta command's code, or an error's line.
func (r *Request) codeOf(status status) string {
	compares := r.hasToken || r.Verb == Cas
	switch {
	case status == statusOK:
		return "HD"
	case status == statusNotFound && r.Verb == MetaGet:
		return "EN"
	case status == statusNotStored || r.Verb.HasValue() && !compares && (status == statusNotFound || status == statusExists):
		return "NS"
	case status == statusNotFound:
		return "NF"
	case status == statusExists:
		return "EX"
	case status == statusNotNumeric:
		return "CLIENT_ERROR cannot increment or decrement non-numeric value"
	case status == statusTooLarge:
		return "SERVER_ERROR object too large for cache"
	}
	return "SERVER_ERROR the old server has refused the command"
}

func (r *Request) appendMetaAsMember(out []byte, code string, value []byte, reply *BinaryReply) []byte {
	_, wantsValue := r.flag('v')
	if wantsValue = wantsValue && reply.IsOK(); wantsValue {
		out = appendInt(out, "VA ", int64(len(value)))
	} else {
		out = append(out, code...)
	}
	for word, rest := cutWord(r.args); len(word) > 0; word, rest = cutWord(rest) {
		switch flag := word[0]; {
		case flag == 'O':
			out = append(append(out, ' '), word...)
		case flag == 'k' || flag == keyPlace:
			out = r.appendKeyFlag(out)
		case flag == 'c' && (reply.IsOK() || r.Verb == MetaSet):
			out = appendUint(out, " c", reply.CAS)
		case flag == 'f' && reply.IsOK():
			out = appendUint(out, " f", reply.Flags())
		case flag == 's' && reply.IsOK():
			out = appendInt(out, " s", int64(len(value)))
		}
	}
	if out = append(out, crlf...); wantsValue {
		out = append(append(out, value...), crlf...)
	}
	return out
}
