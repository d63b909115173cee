package wire

import "math"

// memcached's own errors.
const (
	unknownCommand  = "ERROR"
	badFormat       = "CLIENT_ERROR bad command line format"
	badTTL          = "CLIENT_ERROR invalid exptime argument"
	textLoginFailed = "CLIENT_ERROR authentication failure"
)

const notPassedOn = "CLIENT_ERROR the router does not pass on administrative commands"

// verbOf knows the commands that go to members.
func verbOf(name []byte) (Verb, bool) {
	for verb := range Version {
		if verbNames[verb] == string(name) {
			return verb, true
		}
	}
	return Answered, false
}

func (r *Request) parseUnrouted(name, rest []byte) {
	switch string(name) {
	case "version":
		r.Verb = Version
	case "mn":
		r.answerWith("MN")
	case "quit":
		r.Verb, r.quiet, r.Closes = Answered, true, true
	case "verbosity":
		// Some clients send it to see whether a server is there. It has no effect.
		var room [3][]byte
		if words := splitWords(rest, room[:]); !r.takes(words, 1) {
			return
		} else if _, ok := parseUint(words[0]); !ok {
			r.answerWith(badFormat)
			return
		}
		r.answerWith("OK")
	case "shutdown", "slabs", "lru", "lru_crawler", "watch", "cache_memlimit", "extstore", "refresh_certs", "misbehave", "debugtime", "debugitem":
		r.answerWith(notPassedOn)
	default:
		r.answerWith(unknownCommand)
	}
}

// beginRetrieval checks a whole line, and returns its keys. With none, it has answered.
func (p *Parser) beginRetrieval(verb Verb, rest []byte, r *Request) (keys []byte) {
	word, afterWord := cutWord(rest)
	if len(word) == 0 {
		r.answerWith(unknownCommand)
		return nil
	}
	p.retrieval.verb = verb
	if verb == Gat || verb == Gats {
		var ok bool
		if p.retrieval.ttl, ok = parseTTL(word); !ok {
			r.answerWith(badTTL)
			return nil
		}
		rest = afterWord
		if word, _ = cutWord(rest); len(word) == 0 {
			r.answerWith("END")
			return nil
		}
	}
	for unchecked := rest; len(unchecked) > MaxKeyBytes; {
		if word, unchecked = cutWord(unchecked); len(word) > MaxKeyBytes {
			r.answerWith(badFormat)
			return nil
		}
	}
	return rest
}

// nextKey makes a request of one key, so that a long retrieval is never in flight all at once.
func (p *Parser) nextKey(input []byte, r *Request) (used int) {
	line := &p.retrieval
	key, rest := cutWord(input[:line.keys])
	used, line.keys = line.keys-len(rest), len(rest)
	r.Verb, r.Key, r.number, r.last = line.verb, append(r.Key, key...), line.ttl, len(rest) == 0
	if r.Verb == Gat || r.Verb == Gats {
		r.Effect = Updates
	}
	if r.last {
		used += line.tail
	}
	return used
}

// takes checks that a command has its words, and at most one more. It notes a final noreply.
func (r *Request) takes(words [][]byte, count int) bool {
	if len(words) < count || len(words) > count+1 {
		r.answerWith(unknownCommand)
		return false
	}
	r.quiet = string(words[len(words)-1]) == "noreply"
	return true
}

func (r *Request) takeKey(key []byte) bool {
	if len(key) > MaxKeyBytes {
		r.answerWith(badFormat)
		return false
	}
	r.Key = append(r.Key, key...)
	return true
}

func (r *Request) parseText(verb Verb, rest []byte) {
	var room [7][]byte
	words := splitWords(rest, room[:])
	r.Verb, r.Effect = verb, Updates
	switch verb {
	case Delete:
		r.Effect = Replaces
		r.parseDelete(words)
	case Incr, Decr:
		if !r.takes(words, 2) || !r.takeKey(words[0]) {
			return
		}
		delta, ok := parseUint(words[1])
		if r.args = appendUint(r.args, " ", delta); !ok {
			r.answerWith("CLIENT_ERROR invalid numeric delta argument")
		}
	case Touch:
		if r.takes(words, 2) && r.takeKey(words[0]) {
			r.takeTTL(words[1])
		}
	case FlushAll:
		if len(words) > 0 && r.takes(words, 1) && (len(words) == 2 || !r.quiet) {
			r.takeTTL(words[0])
		}
	case Stats:
		group, _ := cutWord(rest)
		r.takeStatsGroup(group)
	default:
		r.parseStorage(words)
	}
}

func (r *Request) takeTTL(word []byte) {
	ttl, ok := parseTTL(word)
	if r.args, r.number = appendInt(r.args, " ", ttl), ttl; !ok {
		r.answerWith(badTTL)
	}
}

func (r *Request) takeStatsGroup(group []byte) {
	switch string(group) {
	case "":
	case "items", "slabs", "settings":
		r.args = append(append(r.args, ' '), group...)
	case "reset", "detail", "cachedump", "conns", "sizes", "sizes_enable", "sizes_disable", "extstore":
		r.answerWith(notPassedOn)
	default:
		r.answerWith(unknownCommand)
	}
}

func (r *Request) parseDelete(words [][]byte) {
	if len(words) == 0 || len(words) > 3 {
		r.answerWith(unknownCommand)
		return
	}
	// A hold time of 0 is left from an old version of the protocol.
	options := words[1:]
	if len(options) > 0 && string(options[len(options)-1]) == "noreply" {
		r.quiet, options = true, options[:len(options)-1]
	}
	if len(options) > 1 || len(options) == 1 && string(options[0]) != "0" {
		r.answerWith(badFormat + ".  Usage: delete <key> [noreply]")
	} else if r.takeKey(words[0]) && string(r.Key) == "noreply" {
		// The member must not take the key for the option.
		r.args = append(r.args, " 0"...)
	}
}

func (r *Request) parseStorage(words [][]byte) {
	count := 4
	switch r.Verb {
	case Set, Replace:
		r.Effect = Replaces
	case Cas:
		count++
	default:
	}
	if !r.takes(words, count) || !r.takeKey(words[0]) {
		return
	}
	flags, flagsOK := parseUint(words[1])
	ttl, ttlOK := parseTTL(words[2])
	size, sizeOK := parseSize(words[3])
	tokenOK := true
	if r.Verb == Cas {
		r.token, tokenOK = parseUint(words[4])
	}
	if !flagsOK || !ttlOK || !sizeOK || !tokenOK {
		r.answerWith(badFormat)
		return
	}
	r.number = int64(size)
	r.args = appendInt(appendInt(appendUint(r.args, " ", flags&math.MaxUint32), " ", ttl), " ", r.number)
}
