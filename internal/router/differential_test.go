package router_test

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// script makes random commands. Each side plays the same one, with the CAS tokens that it was given.
type script struct {
	*rand.Rand
	prefix string
	// malformed adds bad commands.
	malformed bool
	// plainKeys leaves out those that only the binary protocol can have.
	plainKeys bool
}

func (s script) pick(choices ...string) string { return property.Pick(s.Rand, choices...) }
func (s script) key() string                   { return fmt.Sprint(s.prefix, s.IntN(8)) }
func (s script) ttl() string                   { return s.pick("0", "0", "0", "1000", "-1") }

// kind picks one of 8 kinds of command, or 8 for a bad one.
func (s script) kind() int {
	if s.malformed {
		return min(8, s.IntN(11))
	}
	return s.IntN(8)
}

func (s script) value() string {
	if s.IntN(150) == 0 {
		return strings.Repeat("v", property.Pick(s.Rand, 20_000, 300_000, 1<<20))
	}
	// No number gets shorter, since whether memcached then pads it depends on timing.
	return s.pick("", "5000", "7000", "word", "get a\r\nEND\r\n", "MN")
}

// fitting leaves a value too large only for a set. Whether memcached drops the old item when it refuses
// any other write depends on the protocol and the release.
func fitting(value string, isSet bool) string {
	if isSet {
		return value
	}
	return value[:min(len(value), 20_000)]
}

// some returns a random few of the words, each after a space.
func (s script) some(words ...string) (chosen string) {
	for _, i := range s.Perm(len(words)) {
		if s.IntN(3) == 0 {
			chosen += " " + words[i]
		}
	}
	return chosen
}

func (s script) text(key, token string) string {
	value, noreply := s.value(), s.pick("", "", " noreply")
	flagsAndTTL := s.pick(" 0 ", " 4294967295 ") + s.ttl()
	storage := func(verb, token string) string {
		value := fitting(value, verb == "set")
		return fmt.Sprintf("%s %s%s %d%s%s\r\n%s", verb, key, flagsAndTTL, len(value), token, noreply, value)
	}
	switch s.kind() {
	case 0, 1:
		return s.pick("get", "gets", "gat 1000", "gats 0") + " " + key + s.some(s.key(), s.key(), s.key(), " ")
	case 2, 3, 4:
		return storage(s.pick("set", "set", "add", "replace", "append", "prepend"), "")
	case 5:
		return storage("cas", " "+s.pick(token, token, "0", "999999999"))
	case 6:
		return s.pick("incr ", "decr ") + key + s.pick(" 1", " 50") + noreply
	case 7:
		return s.pick("delete "+key, "delete "+key+" 0", "touch "+key+" "+s.ttl()) + noreply
	}
	return s.mangle(s.pick("get k", "gets k k", "gat 0 k", "set k 0 0 4", "add k 0 0 4", "append k 0 0 4", "cas k 0 0 4 0", "incr k 1",
		"touch k 0", "delete k", "delete k 0", "verbosity 0", "flush_all x", "stats bogus", "stats cachedump x", "bogus"), key)
}

// mangle spoils a command, whose key is k, and follows it with a line that may or may not be read as its value.
func (s script) mangle(command, key string) string {
	words := strings.Fields(strings.ReplaceAll(command+" ", " k ", " "+key+" "))
	odd := func() string {
		return s.pick("x", "-1", "+900", "-", "900", "2x", "noreply", "!", "00000000000900", "4294967296", "99999999999999999999", key+strings.Repeat("k", 1200),
			"v", "b", "T", "Tx", "F-1", "F4294967296", "C", "Dx", "Jx", "MX", "M", "z", "_")
	}
	for range 1 + s.IntN(2) {
		switch at := s.IntN(len(words)); {
		case s.IntN(3) == 0:
			words = append(words, odd())
		case at == 0 || !strings.Contains(command, " k"):
			words[0] = s.pick(words[0], words[0], " "+words[0], strings.ToUpper(words[0]))
		case s.IntN(2) == 0:
			words = slices.Delete(words, at, at+1)
		default:
			words[at] = odd()
		}
	}
	line := strings.Join(words, " ")
	// memcached drops the unsent replies to earlier commands, where a retrieval has a key that is too long. Whether
	// it hangs up on a line of over 2 KiB depends on how that arrives.
	if len(line) > 2000 || len(line) > 1200 && (strings.HasPrefix(line, "get") || strings.HasPrefix(line, "gat")) {
		return "bogus"
	}
	// It runs the value of an ms whose flag starts with a sign, which the router does not.
	if strings.HasPrefix(line, "ms ") && regexp.MustCompile(` \d+ (.* )?[-+!]`).MatchString(line) {
		return "bogus"
	}
	return line + s.pick("\r\n5000", "\r\n5000", "\r\n50000") + "\r\n" + strings.Repeat("padding ", 120)
}

func (s script) meta(key, token string) string {
	flags, value := s.some("q", "k", "O123"), s.value()
	switch s.IntN(6) {
	case 0:
		key, token, flags = base64.StdEncoding.EncodeToString([]byte(key+"café")), "999999999", " b"+flags
	case 1:
		// memcached can return such a key raw, so k is left out.
		key, token, flags = base64.StdEncoding.EncodeToString([]byte(key+" \n")), "999999999", " b"+s.some("q", "O123")
	}
	compare := "C" + s.pick(token, token, "999999999")
	switch s.kind() {
	case 0, 1, 2:
		return "mg " + key + flags + s.some("v", "f", "s", "c", "u", "T1000", "N1000")
	case 3, 4, 5:
		flags += s.some("c", "F9", "T"+s.ttl(), compare, "M"+s.pick("S", "E", "A", "P", "R"))
		value = fitting(value, !strings.Contains(flags, " M") && !strings.Contains(flags, " C"))
		return fmt.Sprintf("ms %s %d%s\r\n%s", key, len(value), flags, value)
	case 6:
		// Whether an item that I made stale stays so through an ma depends on timing, so I is left out.
		return "md " + key + flags + s.some(compare)
	case 7:
		// Whether an item still returns its key in base64 after an ma depends on timing.
		if strings.Contains(flags, " b") {
			key, compare = base64.StdEncoding.EncodeToString([]byte(s.key()+" \n")), "C999999999"
			flags = strings.Replace(flags, " k", "", 1)
		}
		// Before 1.6.45, q fails to hide the reply of an ma that makes its item.
		if !strings.Contains(flags, " q") {
			flags += s.some("N0 J5000")
		}
		return "ma " + key + flags + s.some("v", "c", "D3", "MD", compare)
	}
	key = s.key()
	if s.IntN(8) == 0 {
		return s.pick("mg ", "md ") + key + s.pick(" O"+strings.Repeat("o", 32), " v"+strings.Repeat(" P", 20), " "+strings.Join(strings.Split("cfksuvLP", ""), " "))
	}
	return s.mangle(s.pick("mg k v", "mg k s f", "ms k 4", "ms k 4 T0 F1", "md k", "md k q", "ma k v", "ma k D1"), key)
}

// turn is a batch of commands and its replies, as text to compare.
type turn struct{ said, heard string }

var tokens = regexp.MustCompile(`^(VALUE \S+ \d+ \d+ )\d+$|^((?:HD|VA|NS|EX|NF)\b.* c)\d+`)

// playLines returns the replies to each of some batches, without their CAS tokens.
func playLines(c conversation, s script, command func(script, string, string) string) (transcript []turn) {
	GinkgoHelper()
	for range 40 {
		key, token := s.key(), "999999999"
		if reply := c.say("gets " + key); len(reply) > 1 {
			token = reply[0][strings.LastIndexByte(reply[0], ' ')+1:]
		}
		batch := []string{command(s, key, token)}
		for range s.IntN(12) {
			batch = append(batch, command(s, s.key(), "999999999"))
		}
		replies := c.say(batch...)
		for i, line := range replies {
			if replies[i] = tokens.ReplaceAllString(line, "$1${2}TOKEN"); len(line) > 1000 {
				replies[i] = fmt.Sprint(len(line), " bytes, ending in ", line[len(line)-30:])
			}
		}
		transcript = append(transcript, turn{fmt.Sprintf("%.80q", batch), fmt.Sprintf("%q", replies)})
	}
	return transcript
}

func (s script) packet(key string, token uint64) packet {
	number := func(size int, choices ...uint64) string {
		return string(binary.BigEndian.AppendUint64(nil, property.Pick(s.Rand, choices...))[8-size:])
	}
	p := packet{Key: key, Opaque: s.Uint32(), Token: property.Pick(s.Rand, 0, 0, 0, token, 999999999)}
	switch s.IntN(9) {
	case 0, 1:
		p.Opcode = property.Pick[byte](s.Rand, 0x00, 0x09, 0x0c, 0x0d)
	case 2, 3, 4:
		p.Opcode, p.Extras, p.Value = property.Pick[byte](s.Rand, 0x01, 0x02, 0x03, 0x11, 0x12, 0x13), number(4, 0, math.MaxUint32)+number(4, 0, 1000), s.value()
	case 5:
		p.Opcode, p.Value = property.Pick[byte](s.Rand, 0x0e, 0x0f, 0x19, 0x1a), s.value()
	case 6:
		p.Opcode, p.Extras = property.Pick[byte](s.Rand, 0x05, 0x06, 0x15, 0x16), number(8, 1, 50)+number(8, 5000)+number(4, 0, math.MaxUint32)
	case 7:
		p.Opcode = property.Pick[byte](s.Rand, 0x04, 0x14)
	default:
		p.Opcode, p.Extras = property.Pick[byte](s.Rand, 0x1c, 0x1d, 0x1e, 0x23, 0x24), number(4, 0, 1000)
	}
	p.Value = fitting(p.Value, p.Opcode == 0x01 && p.Token == 0)
	if s.malformed && s.IntN(20) == 0 {
		// With a key, memcached skips too much of such a packet.
		p.Opcode, p.Key, p.Extras = property.Pick[byte](s.Rand, 0x1b, 0x25, 0x50, 0xff), "", ""
	}
	return p
}

func (s script) binaryKey() string {
	if s.plainKeys {
		return s.key()
	}
	return s.key() + s.pick("", " \r\n")
}

func playPlainPackets(c conversation, s script) []turn {
	s.plainKeys = true
	return playPackets(c, s)
}

func playPackets(c conversation, s script) (transcript []turn) {
	GinkgoHelper()
	const noop = 0x0a
	for range 40 {
		key := s.binaryKey()
		batch := []packet{s.packet(key, c.call(packet{Key: key}).Token)}
		for range s.IntN(12) {
			batch = append(batch, s.packet(s.binaryKey(), 0))
		}
		var requests string
		var entry turn
		describe := func(p packet) string {
			return fmt.Sprintf("\n%#x %#x %d token:%t %q %q %d %.20q", p.Opcode, p.Status, p.Opaque, p.Token != 0, p.Extras, p.Key, len(p.Value), p.Value)
		}
		for _, request := range batch {
			requests, entry.said = requests+request.String(), entry.said+describe(request)
		}
		c.send(requests + packet{Opcode: noop}.String())
		for reply := c.readPacket(); reply.Opcode != noop; reply = c.readPacket() {
			entry.heard += describe(reply)
		}
		transcript = append(transcript, entry)
	}
	return transcript
}

// playMisshapen sends packets whose parts do not fit their opcodes, each on a connection of its own, which may end.
func playMisshapen(address string, s script) (transcript []turn) {
	GinkgoHelper()
	s.malformed = false
	for range 30 {
		p := s.packet(s.key(), 0)
		switch p.Value = fitting(p.Value, false); s.IntN(4) {
		case 0:
			p.Extras += "x"
		case 1:
			p.Key = s.pick("", strings.Repeat("k", 251))
		case 2:
			// memcached takes the value of a touch for the next packet.
			if p.Opcode < 0x1c {
				p.Value += "x"
			}
		default:
			p.Opcode = property.Pick[byte](s.Rand, 0x0a, 0x0b, 0x07)
		}
		c := connect(address)
		c.send(p.String() + packet{Opcode: 0x17}.String())
		heard, _ := io.ReadAll(c)
		if len(heard) >= 24 {
			clear(heard[16:24])
		}
		transcript = append(transcript, turn{fmt.Sprintf("%.80q", p.String()), fmt.Sprintf("%.200q", heard)})
	}
	return transcript
}

type play func(conversation, script) []turn

func playText(c conversation, s script) []turn { return playLines(c, s, script.text) }
func playMeta(c conversation, s script) []turn { return playLines(c, s, script.meta) }

// compareWith plays the same scripts at a bare memcached and at the router. Later calls meet the items of earlier ones.
func compareWith(bare, when string, malformed bool, plays ...play) {
	GinkgoHelper()
	seed := 0
	property.Check(3, func(random *rand.Rand) {
		seed++
		for protocol, play := range plays {
			source := random.Uint64()
			on := func(address string) []turn {
				c := connect(address)
				defer c.Close()
				return play(c, script{rand.New(rand.NewPCG(source, uint64(len(when)))), fmt.Sprint("key:", seed%4, ":", protocol, ":"), malformed, false})
			}
			wanted := on(bare)
			for i, got := range on(router.Address()) {
				if got.heard != wanted[i].heard {
					Fail(fmt.Sprintf("%s, to %s\nmemcached: %s\nrouter:    %s", when, got.said, wanted[i].heard, got.heard))
				}
			}
		}
	})
}

var _ = realmemcached.DescribeEach("Beside a bare memcached, the router", func(program string) {
	var bare string

	BeforeEach(func() {
		bare = startBare(program)
		// No number in a script may be one of its CAS values.
		connect(bare).say(slices.Repeat([]string{set("first", "1")}, 1000)...)
		cache.Serve(cache.StartMembers(program, 3), router)
	})

	It("gives the same replies in all three protocols, at rest, in a move and after it", func() {
		// The router has the errors of 1.6.45, whatever its members run.
		compare := func(when string) {
			compareWith(bare, when, program == newest, playText, playMeta, playPackets,
				func(c conversation, s script) []turn { return playMisshapen(c.RemoteAddr().String(), s) })
		}
		compare("at rest")
		cache.BeginMove(append(cache.StartMembers(program, 1), cache.Member(1))...)
		compare("in a move")
		cache.EndMove()
		compare("after the move")
		cache.MoveTo(cache.StartMembers(program, 2)...)
		compare("after a rollout of every member")
	})
})

var _ = Describe("libmemcached's memccapable", func() {
	It("passes at the router whatever it passes at a bare memcached", func(ctx context.Context) {
		passed := func(address string) []string {
			host, port, _ := net.SplitHostPort(address)
			output, err := exec.CommandContext(ctx, "memccapable", "-h", host, "-p", port, "-t", "10").Output()
			Expect(output).NotTo(BeEmpty(), "run the tests with make test, which provides memccapable: %v", err)
			return regexp.MustCompile(`(?:ascii|binary)(?: [a-z]+)+ +\[pass\]`).FindAllString(string(output), -1)
		}
		serve(3)
		bare, atBare := startBare(newest), make(chan []string, 1)
		go func() {
			defer close(atBare)
			defer GinkgoRecover()
			atBare <- passed(bare)
		}()
		got, wanted := passed(router.Address()), <-atBare
		Expect(len(wanted)).To(BeNumerically(">", 40))
		Expect(got).To(ContainElements(wanted))
	})
})
