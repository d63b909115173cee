package wire

import (
	"bytes"
	"encoding/binary"
	"math"
)

const (
	requestMagic, replyMagic = 0x80, 0x81
	headerBytes              = 24
	// MaxEncodedKeyBytes is the longest key whose base64 is within MaxKeyBytes.
	MaxEncodedKeyBytes = MaxKeyBytes / 4 * 3
)

const (
	opGet        = 0x00
	opSet        = 0x01
	opAdd        = 0x02
	opReplace    = 0x03
	opDelete     = 0x04
	opIncrement  = 0x05
	opDecrement  = 0x06
	opQuit       = 0x07
	opFlush      = 0x08
	opNoop       = 0x0a
	opVersion    = 0x0b
	opGetKey     = 0x0c
	opAppend     = 0x0e
	opPrepend    = 0x0f
	opStat       = 0x10
	opTouch      = 0x1c
	opGat        = 0x1d
	opMechanisms = 0x20
	opLogin      = 0x21
	opLoginStep  = 0x22
	opGatKey     = 0x23
)

// plainOpcode returns the opcode that a quiet one stands for.
func plainOpcode(opcode byte) (plain byte, quiet bool) {
	switch {
	case opcode == 0x09:
		return opGet, true
	case opcode == 0x0d || opcode == 0x1e || opcode == 0x24:
		return opcode - 1, true
	case opcode >= 0x11 && opcode <= 0x18:
		return opcode - 0x10, true
	case opcode == 0x19 || opcode == 0x1a:
		return opcode - 0x19 + opAppend, true
	}
	return opcode, false
}

// shape is what the body of a command has.
type shape struct {
	known      bool
	extras     int
	key, value bool
}

var shapes = [256]shape{
	opGet: {true, 0, true, false}, opGetKey: {true, 0, true, false}, opDelete: {true, 0, true, false},
	opTouch: {true, 4, true, false}, opGat: {true, 4, true, false}, opGatKey: {true, 4, true, false},
	opSet: {true, 8, true, true}, opAdd: {true, 8, true, true}, opReplace: {true, 8, true, true},
	opAppend: {true, 0, true, true}, opPrepend: {true, 0, true, true},
	opIncrement: {true, 20, true, false}, opDecrement: {true, 20, true, false},
	opQuit: {known: true}, opFlush: {known: true}, opNoop: {known: true}, opVersion: {known: true}, opStat: {known: true},
	opMechanisms: {known: true}, opLogin: {true, 0, true, true}, opLoginStep: {true, 0, true, true},
}

func fits(opcode byte, extras, key, value int) bool {
	wanted := shapes[opcode]
	return (extras == wanted.extras || opcode == opFlush && extras == 4) &&
		(wanted.key == (key > 0) || opcode == opStat) && (wanted.value || value == 0)
}

func (p *Parser) nextBinary(input []byte, r *Request) (used, need int) {
	if len(input) < headerBytes {
		return 0, headerBytes
	}
	r.binary, r.opcode, r.opaque = true, input[1], binary.BigEndian.Uint32(input[12:])
	key, extras, body := int(binary.BigEndian.Uint16(input[2:])), int(input[4]), int(binary.BigEndian.Uint32(input[8:]))
	value := body - key - extras
	var opcode byte
	opcode, r.quiet = plainOpcode(r.opcode)
	isLogin := opcode >= opMechanisms && opcode <= opLoginStep

	switch {
	case input[0] != requestMagic:
		r.Verb, r.quiet = Answered, true
	case value < 0:
		r.answerStatus(statusUnknownCommand)
	case p.Locked && !isLogin && opcode != opVersion, isLogin && value > maxLoginBytes:
		r.answerStatus(statusLoginFailed)
	case key > MaxKeyBytes:
		r.answerStatus(statusInvalid)
	case !shapes[opcode].known || isLogin && !p.HasLogins:
		r.answerStatus(statusUnknownCommand)
		p.skip = body
		return headerBytes, 0
	case !fits(opcode, extras, key, value):
		r.answerStatus(statusInvalid)
	default:
		return p.binaryBody(input, opcode, extras, key, value, r)
	}
	r.Closes = true
	return len(input), 0
}

func (p *Parser) binaryBody(input []byte, opcode byte, extras, key, value int, r *Request) (used, need int) {
	keyStart := headerBytes + extras
	valueStart, tooLarge := keyStart+key, value > p.MaxValueBytes
	if used = valueStart; !tooLarge {
		used += value
	}
	if len(input) < used {
		return 0, used
	}
	r.Key, r.Value, r.number = append(r.Key, input[keyStart:valueStart]...), input[valueStart:used], int64(value)
	if !r.translateKeyless(opcode, input[headerBytes:keyStart]) {
		r.translate(opcode, input[headerBytes:keyStart], binary.BigEndian.Uint64(input[16:]))
	}
	if tooLarge {
		if p.skip = value; r.Verb == MetaSet {
			r.refuseValue()
		}
	}
	return used, 0
}

// translateKeyless reports whether the opcode is one of those that name no item.
func (r *Request) translateKeyless(opcode byte, extras []byte) bool {
	switch opcode {
	case opNoop, opQuit:
		r.Verb, r.Closes = Answered, opcode == opQuit
	case opVersion:
		r.Verb = Version
	case opFlush:
		if r.Verb = FlushAll; len(extras) > 0 {
			r.number = int64(binary.BigEndian.Uint32(extras))
		}
	case opStat:
		r.Verb = Stats
		if r.takeStatsGroup(r.Key); r.Verb == Answered {
			r.answerStatus(statusNotFound)
		}
	case opMechanisms:
		r.answerWith("PLAIN")
	case opLogin, opLoginStep:
		// PLAIN is the identity to act as, the username and the password, with NUL between them.
		_, login, _ := bytes.Cut(r.Value, []byte{0})
		username, password, _ := bytes.Cut(login, []byte{0})
		if string(r.Key) != "PLAIN" {
			username, password = nil, nil
		}
		r.Verb, r.Key, r.Value = Login, append(r.Key[:0], username...), password
	default:
		return false
	}
	return true
}

// translate makes the meta command that does the same, since a member with a login speaks no binary.
func (r *Request) translate(opcode byte, extras []byte, token uint64) {
	if r.encoded = !IsPlain(r.Key); r.encoded && len(r.Key) > MaxEncodedKeyBytes {
		r.answerStatus(statusInvalid)
		return
	} else if r.encoded {
		r.args = append(r.args, " b"...)
	}
	r.Effect, r.token, r.hasToken = Updates, token, token != 0
	switch opcode {
	case opGet, opGetKey:
		r.Verb, r.Effect, r.hasToken, r.args = MetaGet, Reads, false, append(r.args, " f c v"...)
	case opGat, opGatKey:
		r.Verb, r.hasToken, r.args = MetaGet, false, appendTTL(r.args, " f c v T", extras)
	case opTouch:
		r.Verb, r.hasToken, r.args = MetaGet, false, appendTTL(r.args, " f c T", extras)
	case opDelete:
		if r.Verb = MetaDelete; !r.hasToken {
			r.Effect = Replaces
		}
	case opAppend:
		r.Verb, r.mode, r.args = MetaSet, 'A', append(r.args, " c"...)
	case opPrepend:
		r.Verb, r.mode, r.args = MetaSet, 'P', append(r.args, " c"...)
	case opIncrement, opDecrement:
		r.translateArithmetic(opcode, extras)
	default:
		r.Verb, r.mode = MetaSet, 'S'
		r.args = appendTTL(appendUint(r.args, " c F", uint64(binary.BigEndian.Uint32(extras))), " T", extras[4:])
		// With a token, all three are a compare and swap.
		switch {
		case r.hasToken:
		case opcode == opSet:
			r.Effect = Replaces
		case opcode == opAdd:
			r.mode = 'E'
		default:
			r.Effect, r.mode = Replaces, 'R'
		}
	}
}

func (r *Request) translateArithmetic(opcode byte, extras []byte) {
	r.Verb, r.args = MetaArithmetic, appendUint(r.args, " c v D", binary.BigEndian.Uint64(extras))
	if opcode == opDecrement {
		r.args = append(r.args, " MD"...)
	}
	if ttl := extras[16:]; binary.BigEndian.Uint32(ttl) != math.MaxUint32 {
		r.args = appendUint(appendTTL(r.args, " N", ttl), " J", binary.BigEndian.Uint64(extras[8:]))
	}
}

// appendTTL caps the TTL, which is unsigned here and signed in text.
func appendTTL(out []byte, prefix string, field []byte) []byte {
	return appendInt(out, prefix, min(int64(binary.BigEndian.Uint32(field)), math.MaxInt32))
}
