package wire

import (
	"bytes"
	"encoding/binary"
)

type status uint16

const (
	statusOK             status = 0x00
	statusNotFound       status = 0x01
	statusExists         status = 0x02
	statusTooLarge       status = 0x03
	statusInvalid        status = 0x04
	statusNotStored      status = 0x05
	statusNotNumeric     status = 0x06
	statusLoginFailed    status = 0x20
	statusUnknownCommand status = 0x81
	statusOutOfMemory    status = 0x82
)

var statusTexts = [...]string{
	statusNotFound: "Not found", statusExists: "Data exists for key.", statusTooLarge: "Too large.",
	statusInvalid: "Invalid arguments", statusNotStored: "Not stored.", statusLoginFailed: "Auth failure.",
	statusNotNumeric: "Non-numeric server-side value for incr or decr", statusUnknownCommand: "Unknown command",
	statusOutOfMemory: "Out of memory",
}

// String is the text that memcached sends with the status.
func (s status) String() string { return statusTexts[s] }

func (r *Request) answerStatus(status status) {
	r.Verb, r.status, r.answer = Answered, status, status.String()
}

//nolint:gosec // The parsers have bounded each size.
func (r *Request) appendHeader(out []byte, status status, extras, key, value int, token uint64) []byte {
	out = binary.BigEndian.AppendUint16(append(out, replyMagic, r.opcode), uint16(key))
	out = binary.BigEndian.AppendUint16(append(out, byte(extras), 0), uint16(status))
	out = binary.BigEndian.AppendUint32(out, uint32(extras+key+value))
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(out, r.opaque), token)
}

// appendStatus adds a reply that is a status and a text. A quiet command has none for success.
func (r *Request) appendStatus(out []byte, status status, text string) []byte {
	if status == statusOK && r.quiet {
		return out
	}
	return append(r.appendHeader(out, status, 0, 0, len(text), 0), text...)
}

// returnedKey is the key, for the opcodes whose reply has it.
func (r *Request) returnedKey() []byte {
	if opcode, _ := plainOpcode(r.opcode); opcode == opGetKey || opcode == opGatKey {
		return r.Key
	}
	return nil
}

func (r *Request) appendBinaryMiss(out []byte) []byte {
	if r.quiet {
		return out
	}
	if key := r.returnedKey(); key != nil {
		return append(r.appendHeader(out, statusNotFound, 0, len(key), 0, 0), key...)
	}
	return r.appendStatus(out, statusNotFound, statusNotFound.String())
}

func (r *Request) appendBinaryReply(out []byte, reply *Reply) []byte {
	code, rest := cutWord(reply.line)
	if status := r.statusOf(string(code), rest); status == statusNotFound && r.Verb == MetaGet {
		return r.appendBinaryMiss(out)
	} else if status != statusOK {
		return r.appendStatus(out, status, status.String())
	}
	if r.quiet && r.Verb != MetaGet {
		return out
	}
	var flags, token uint64
	if r.Verb == MetaSet {
		// An old server of 1.6.9 tells none. A write with this one fails, where one with 0 would compare nothing.
		token = tokenLimit - 1
	}
	for word, rest := cutWord(rest); len(word) > 0; word, rest = cutWord(rest) {
		switch number, _ := parseUint(word[1:]); word[0] {
		case 'f':
			flags = number
		case 'c':
			token = reply.Tokens.ToClient(number)
		}
	}
	value := bytes.TrimSuffix(reply.block, []byte(crlf))
	switch r.Verb {
	case MetaGet:
		key := r.returnedKey()
		out = binary.BigEndian.AppendUint32(r.appendHeader(out, statusOK, 4, len(key), len(value), token), uint32(flags))
		return append(append(out, key...), value...)
	case MetaArithmetic:
		number, _ := parseUint(value)
		return binary.BigEndian.AppendUint64(r.appendHeader(out, statusOK, 0, 0, 8, token), number)
	default:
		return r.appendHeader(out, statusOK, 0, 0, 0, token)
	}
}

func (r *Request) statusOf(code string, rest []byte) status {
	switch {
	case code == "HD" || code == "VA" || code == "OK":
		return statusOK
	case code == "EN" || code == "NF" || code == "NS" && r.mode == 'R':
		return statusNotFound
	case code == "EX" || code == "NS" && r.mode == 'E':
		return statusExists
	case code == "NS":
		return statusNotStored
	case bytes.Contains(rest, []byte("too large")):
		return statusTooLarge
	case bytes.Contains(rest, []byte("non-numeric")):
		return statusNotNumeric
	case code == "SERVER_ERROR":
		return statusOutOfMemory
	}
	return statusInvalid
}
