package wire

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// command is all that a member may be sent: one line, whose size, if it has one, is that of its value.
var command = regexp.MustCompile(`^(?:(?:set|add|replace|append|prepend|cas) [^ \r\n\x00]+ \d+ -?\d+ (\d+)(?: \d+)?` +
	`|ms [^ \r\n\x00]+ (\d+) M[SEAPR](?: [bcksIL]| [CEFNT]-?\d+| O[^ \r\n\x00]*){0,15}` +
	`|(?:gets?|gats?|delete|incr|decr|touch|m[gdae]|flush_all|stats)(?: [^ \r\n\x00]+)*)\r\n`)

// parseAll feeds a parser in pieces of a size, and returns what members and the client would be told.
func parseAll(t *testing.T, parser Parser, stream []byte, piece int) (told []string) {
	t.Helper()
	var input []byte
	for chunk := range slices.Chunk(stream, piece) {
		for input = append(input, chunk...); ; {
			var r Request
			used, need := parser.Next(input, &r)
			if input = input[used:]; need > 0 {
				if need <= len(input) {
					t.Fatalf("the parser needs %d bytes, and has %d", need, len(input))
				}
				break
			}
			if used == 0 || parser.Locked && r.Verb != Login && r.Verb != Answered && r.Verb != Version {
				t.Fatalf("the parser used %d bytes for %+v", used, r)
			}
			if parser.Rights != nil && r.Verb <= FlushAll {
				checkRights(t, parser.Rights, r.AppendLine(nil, 7))
			}
			if told = append(told, check(t, &r)); r.Closes {
				return told
			}
		}
	}
	return told
}

func check(t *testing.T, r *Request) string {
	t.Helper()
	if r.Verb > Stats {
		return fmt.Sprintf("%d %q", r.Verb, r.AppendAnswer(nil))
	}
	sent := r.AppendCommand(nil, 7)
	match := command.FindSubmatch(sent)
	if match == nil || len(sent) > r.Size() || len(match[0]) > 1024 || len(r.Key) > MaxKeyBytes {
		t.Fatalf("a member is sent %q", sent)
	}
	rest := sent[len(match[0]):]
	if size, err := strconv.Atoi(string(match[1]) + string(match[2])); err == nil && len(rest) == size+2 {
		rest = bytes.TrimPrefix(rest[size:], []byte(crlf))
	} else if err == nil {
		t.Fatalf("the value of %q has another size", sent)
	}
	if len(rest) > 0 {
		t.Fatalf("a member is sent more than one command: %q", sent)
	}
	failure := r.AppendReply(nil, &Reply{Outcome: Failed})
	if len(failure) > r.Size() {
		t.Fatalf("%q is over its request's size", failure)
	}
	return fmt.Sprintf("%q %q", sent, failure)
}

// harmless is a line that changes no item.
var harmless = regexp.MustCompile(`^(?:gets? [^ ]+|me .*|mg [^ ]+(?: [^ NRT][^ ]*)*)\r\n$`)

// checkRights reads the line that a member is sent as memcached would.
func checkRights(t *testing.T, rights *Rights, line []byte) {
	t.Helper()
	words := strings.Split(strings.TrimSuffix(string(line), crlf), " ")
	if rights.ReadOnly && !harmless.Match(line) {
		t.Fatalf("a read-only login sends %q", line)
	}
	if len(rights.KeyPrefixes) == 0 {
		return
	}
	if strings.HasPrefix(words[0], "gat") {
		words = slices.Delete(words, 1, 2)
	}
	var key []byte
	if words[0] != "flush_all" {
		key = []byte(words[1])
	}
	if words[0][0] == 'm' && slices.Contains(words[2:], "b") {
		key, _ = base64.StdEncoding.DecodeString(words[1])
	}
	if !bytes.HasPrefix(key, []byte(rights.KeyPrefixes[0])) {
		t.Fatalf("a login with the prefix %q sends %q", rights.KeyPrefixes[0], line)
	}
}

// fuzzRequests also checks that it makes no difference how the input is split.
func fuzzRequests(f *testing.F, prefix string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed), uint8(0), false)
		f.Add([]byte(seed), uint8(6), true)
	}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8, locked bool) {
		stream = append([]byte(prefix), stream...)
		for _, rights := range []*Rights{nil, {ReadOnly: true}, {KeyPrefixes: []string{"a"}}, {KeyPrefixes: []string{"Y"}}} {
			parser := Parser{MaxValueBytes: 20, HasLogins: true, Locked: locked, Rights: rights}
			whole, split := parseAll(t, parser, stream, len(stream)+1), parseAll(t, parser, stream, int(piece)+1)
			if !slices.Equal(whole, split) {
				t.Fatalf("whole: %q\nsplit: %q", whole, split)
			}
		}
	})
}

func FuzzText(f *testing.F) {
	fuzzRequests(f, "", "get a  b\r\ngats 5 c\n", "set a 1 -1 3 noreply\r\nabc\r\ncas a 0 0 1 9\r\nx\r\n", "set a 0 0 21\r\n012345678901234567890\r\nquit\r\n",
		"incr a +1\r\ntouch a 1\r\ndelete a 0 noreply\r\nflush_all 5\r\nstats items\r\nversion\r\n", "set a 0 0 3\r\nu p\r\n", "get a\x00b\rc\r\n")
}

func FuzzMeta(f *testing.F) {
	fuzzRequests(f, "m", "g a v k O1 q T5 N5\r\nmn\r\n", "s YSBi 2 b k C5 E6 MA N0 F1 x\r\nhi\r\n", "d a I q\r\nma a N0 J1 D2 MD v\r\nme YSBi b\r\n", "s a 2 !\r\nmn\r\n")
}

func FuzzBinary(f *testing.F) {
	var seeds []string
	for opcode := range byte(0x25) {
		plain, _ := plainOpcode(opcode)
		shape, key, value := shapes[plain], "", ""
		if shape.key {
			key = "a b"
		}
		if shape.value {
			value = "\x00u\x00p"
		}
		header := [headerBytes]byte{0: requestMagic, 1: opcode, 3: byte(len(key)), 4: byte(shape.extras), 11: byte(shape.extras + len(key+value))}
		request := string(header[:]) + string(make([]byte, shape.extras)) + key + value
		seeds = append(seeds, request[1:]+request)
	}
	fuzzRequests(f, "\x80", seeds...)
}

func FuzzReply(f *testing.F) {
	for _, seed := range []string{"VALUE a 0 2 5\r\nhi\r\nEND\r\n", "VA 1 f1 c2 ka\r\n7\r\n", "HD c1\r\n", "SERVER_ERROR object too large\r\n", "STAT pid 1\r\n", "VA 9\r\n",
		"VA 99 Oa\r\nVA 99 Oa\r\nEN Oa\r\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		reply := Reply{MayRepeat: true}
		used, need, err := reply.Parse(input)
		if err != nil || need > len(input) {
			return
		}
		if need > 0 || used > len(input) || used != reply.Size()+len(crlf) && reply.Outcome != Unreadable {
			t.Fatalf("used %d bytes and needs %d for %+v", used, need, reply)
		}
		for verb := range FlushAll {
			request := Request{Verb: verb, Key: []byte("a"), binary: verb.isMeta()}
			if out := request.AppendReply(nil, &reply); request.binary && len(out) < headerBytes {
				t.Fatalf("%q is no binary reply", out)
			}
		}
	})
}

func FuzzBinaryReply(f *testing.F) {
	f.Add([]byte("\x81\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00\x06\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x07\x00\x00\x00\x01hi"))
	f.Add([]byte("\x81\x05\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, input []byte) {
		var binary BinaryReply
		if used, need, err := binary.Parse(input); err != nil || need > len(input) {
			return
		} else if need > 0 || used != headerBytes+len(binary.Extras)+len(binary.Key)+len(binary.Value) {
			t.Fatalf("used %d bytes and needs %d for %+v", used, need, binary)
		}
		for _, command := range []string{"get a", "gats 1 a", "set a 0 0 1\r\n1", "incr a 1", "delete a", "touch a 1", "mg a v f c", "ms a 1 c\r\n1", "ma a v", "md a"} {
			var request Request
			(&Parser{MaxValueBytes: 1}).Next([]byte(command+crlf), &request)
			var reply Reply
			worded := request.AppendAsMember(nil, &binary)
			if used, _, err := reply.Parse(worded); err != nil || used != len(worded) && string(worded[used:]) != "END"+crlf {
				t.Fatalf("%q is not one reply to %q", worded, command)
			}
		}
	})
}
