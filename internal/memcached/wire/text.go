package wire

import (
	"bytes"
	"slices"
)

// The parser makes the checks of memcached 1.6.45, in their order, and has its errors.
const (
	unknownCommand  = "ERROR"
	badFormat       = "CLIENT_ERROR bad command line format"
	badTTL          = "CLIENT_ERROR invalid exptime argument"
	textLoginFailed = "CLIENT_ERROR authentication failure"
)

const (
	notPassedOn = "CLIENT_ERROR the router does not pass on administrative commands"
	lineTooLong = "CLIENT_ERROR line too long: send fewer keys in one command"
)

// verbOf knows the commands that go to members.
func verbOf(name []byte) (Verb, bool) {
	for verb := range Version {
		if verbNames[verb] == string(name) {
			return verb, true
		}
	}
	return Answered, false
}

var administrative = []string{"shutdown", "slabs", "lru", "lru_crawler", "watch", "cache_memlimit", "extstore", "refresh_certs"}

func (r *Request) parseUnrouted(line []byte, isIndented bool) {
	var room lineWords
	words, name := splitWords(line, room[:]), string(room[0])
	switch {
	case name == "version" && !isIndented:
		r.Verb = Version
		return
	case name == "mn" && !isIndented:
		r.answerWith("MN")
		return
	case name == "quit" && !isIndented:
		r.Verb, r.quiet, r.Closes = Answered, true, true
		return
	}
	switch r.noteNoreply(words); {
	case name == "verbosity":
		// Some clients send it to see whether a server is there. It has no effect.
		r.answerWith("OK")
		if _, ok := parseUint32(room[1]); !ok {
			r.answerWith(badFormat)
		}
	case name == "lru_crawler" && len(words) == 3 && (string(words[1]) == "metadump" || string(words[1]) == "mgdump"):
		r.parseCrawl(words[1], words[2])
	case slices.Contains(administrative, name):
		r.answerWith(notPassedOn)
	case len(words) > 1 && bytes.HasPrefix(words[len(words)-1], []byte("HTTP/")):
		// A browser or a server that was tricked into calling must not get the lines of its body run.
		r.Verb, r.quiet, r.Closes = Answered, true, true
	default:
		r.answerWith(unknownCommand)
	}
}

// beginRetrieval checks a whole line, and returns its keys. With none, it has answered.
func (p *Parser) beginRetrieval(verb Verb, rest []byte, r *Request) (keys []byte) {
	var ttl []byte
	if verb == Gat || verb == Gats {
		ttl, rest = cutWord(rest)
	}
	if word, _ := cutWord(rest); len(word) == 0 {
		r.answerWith(badFormat)
		return nil
	}
	var ok bool
	if p.retrieval.ttl, ok = parseInt32(ttl); !ok && ttl != nil {
		r.answerWith(badTTL)
		return nil
	}
	isWellFormed := isSafeInLine(rest)
	for unchecked := rest; len(unchecked) > MaxKeyBytes && isWellFormed; {
		var word []byte
		word, unchecked = cutWord(unchecked)
		isWellFormed = len(word) <= MaxKeyBytes
	}
	if !isWellFormed {
		r.answerWith(badFormat)
		return nil
	}
	if p.Rights != nil {
		if why := p.Rights.checkRetrieval(verb, rest); why != "" {
			r.refuse(why)
			return nil
		}
	}
	p.retrieval.verb = verb
	return rest
}

// isSafeInLine is false of what some release of memcached would take for the end of a line.
func isSafeInLine(text []byte) bool {
	return bytes.IndexByte(text, '\r') < 0 && bytes.IndexByte(text, 0) < 0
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

func (r *Request) noteNoreply(words [][]byte) {
	r.quiet = len(words) > 0 && string(words[len(words)-1]) == "noreply"
}

// takeKey checks that a command has so many words, of which the first is its key. Any more are ignored.
func (r *Request) takeKey(words [][]byte, count int) bool {
	if len(words) >= count {
		r.noteNoreply(words)
	}
	if len(words) < count || len(words[0]) > MaxKeyBytes || !isSafeInLine(words[0]) {
		r.answerWith(badFormat)
		return false
	}
	r.Key = append(r.Key, words[0]...)
	return true
}

// parseText returns how many bytes to skip, which are those of the value of a command that it refused.
func (r *Request) parseText(verb Verb, rest []byte) (skip int) {
	var room lineWords
	words := splitWords(rest, room[1:])
	r.Verb, r.Effect = verb, Updates
	switch verb {
	case Delete:
		if r.Effect = Replaces; r.takeKey(words, 1) && string(r.Key) == "noreply" {
			// The member must not take the key for the option.
			r.args = append(r.args, " 0"...)
		}
	case Incr, Decr:
		if !r.takeKey(words, 2) {
			return 0
		}
		delta, ok := parseUint64(words[1])
		if r.args = appendUint(r.args, " ", delta); !ok {
			r.answerWith("CLIENT_ERROR invalid numeric delta argument")
		}
	case Touch:
		if r.takeKey(words, 2) {
			r.takeTTL(words[1])
		}
	case FlushAll:
		if r.noteNoreply(words); len(words) > 1 || len(words) == 1 && !r.quiet {
			r.takeTTL(words[0])
		}
	case Stats:
		if string(room[1]) == "cachedump" {
			r.parseCacheDump(words[1:])
		} else {
			r.takeStatsGroup(room[1])
		}
	default:
		return r.parseStorage(words, room[5])
	}
	return 0
}

func (r *Request) takeTTL(word []byte) {
	ttl, ok := parseInt32(word)
	if r.args, r.number = appendInt(r.args, " ", ttl), ttl; !ok {
		r.answerWith(badTTL)
	}
}

func (r *Request) takeStatsGroup(group []byte) {
	switch string(group) {
	case "":
	case "items", "slabs", "settings":
		r.args = append(append(r.args, ' '), group...)
	case "reset", "detail", "conns", "sizes", "sizes_enable", "sizes_disable", "extstore":
		r.answerWith(notPassedOn)
	default:
		r.answerWith(unknownCommand)
	}
}

func (r *Request) parseStorage(words [][]byte, token []byte) (skip int) {
	size, hasSize := 0, false
	if len(words) >= 4 {
		size, hasSize = parseSize(words[3])
	}
	if !hasSize {
		r.answerWith(badFormat)
		return 0
	}
	if r.Verb == Set || r.Verb == Replace {
		r.Effect = Replaces
	}
	flags, flagsOK := parseStorageFlags(words[1])
	ttl, ttlOK := parseStorageTTL(words[2])
	tokenOK := true
	if r.Verb == Cas {
		r.token, tokenOK = parseUint64(token)
	}
	if !r.takeKey(words, 4) || !flagsOK || !ttlOK || !tokenOK {
		r.answerWith(badFormat)
		return size + len(crlf)
	}
	r.number = int64(size)
	r.args = appendInt(appendInt(appendUint(r.args, " ", flags), " ", ttl), " ", r.number)
	return 0
}
