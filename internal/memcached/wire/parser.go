package wire

import "bytes"

// The limits on what a client sends.
const (
	MaxKeyBytes = 250
	// MaxLineBytes holds for every line but a retrieval's, which may be as long as a value. memcached hangs up on a longer one.
	MaxLineBytes = 16 << 10
	// MaxCommandBytes is more than any line that a member is sent for one key.
	MaxCommandBytes = 1000

	maxLoginBytes = 1024
)

// Parser reads one client's requests. It is a value: a copy from before Next undoes that call.
type Parser struct {
	MaxValueBytes int
	// Locked refuses everything but a login.
	Locked bool
	// HasLogins is set where the router takes logins at all.
	HasLogins bool
	// Rights are those of the login.
	Rights *Rights

	// The first byte of a connection settles its protocol.
	started, binary bool
	// skip is how much is left of a value that was refused.
	skip int
	// searched is how much of an unfinished line is known to have no newline.
	searched int
	// retrieval is the one whose keys are being read.
	retrieval struct {
		verb Verb
		ttl  int64
		// keys is how much is left of the line up to the end of its last key, and tail what follows that.
		keys, tail int
	}
}

// Next reads from the start of input, into a request that is empty. It returns how many bytes it used.
// Where need is not 0 there is no request yet, and what is left of the input must first grow to that size.
func (p *Parser) Next(input []byte, r *Request) (used, need int) {
	skipped := min(p.skip, len(input))
	p.skip -= skipped
	input = input[skipped:]
	if len(input) == 0 {
		return skipped, 1
	}
	if !p.started {
		p.started, p.binary = true, input[0] == requestMagic
	}
	switch {
	case p.binary:
		used, need = p.nextBinary(input, r)
	case p.retrieval.keys > 0:
		used = p.nextKey(input, r)
	default:
		used, need = p.nextLine(input, r)
	}
	// A retrieval's line has been checked as a whole.
	if p.Rights != nil && need == 0 && !r.Verb.ListsItems() {
		r.Listing.Rights = p.Rights
		if why := p.Rights.check(r); why != "" {
			r.refuse(why)
		}
	}
	return skipped + used, need
}

// Idle reports whether the parser is between requests.
func (p *Parser) Idle() bool {
	return p.skip == 0 && p.retrieval.keys == 0
}

func (p *Parser) nextLine(input []byte, r *Request) (used, need int) {
	end := bytes.IndexByte(input[p.searched:], '\n')
	length := p.searched + end
	if end < 0 {
		length = len(input)
	}
	if length > MaxLineBytes && (length > p.MaxValueBytes || p.Locked || !isRetrieval(input[:MaxLineBytes])) {
		r.answerWith(lineTooLong)
		r.Closes = true
		return len(input), 0
	}
	if end < 0 {
		p.searched = length
		return 0, length + 1
	}
	p.searched = 0

	line := bytes.TrimSuffix(input[:length], []byte("\r"))
	used = length + 1
	name, rest := cutWord(line)
	verb, known := verbOf(name)
	// After a space, memcached knows only its administrative commands.
	isIndented := len(line) > 0 && line[0] == ' '
	switch {
	case p.Locked:
		return p.textLogin(input, used, line, r)
	case used < len("mn\r\n"):
		r.answerWith(badFormat)
	case !known || isIndented && verb != FlushAll:
		r.parseUnrouted(line, isIndented)
	case verb.ListsItems():
		if keys := p.beginRetrieval(verb, rest, r); keys != nil {
			start := len(line) - len(keys)
			p.retrieval.keys = len(bytes.TrimRight(keys, " "))
			p.retrieval.tail = used - start - p.retrieval.keys
			return start + p.nextKey(input[start:], r), 0
		}
	case verb.isMeta():
		p.skip = r.parseMeta(verb, rest)
	default:
		p.skip = r.parseText(verb, rest)
	}
	if r.Verb.HasValue() {
		return p.textValue(input, used, r)
	}
	return used, 0
}

func isRetrieval(line []byte) bool {
	name, _ := cutWord(line)
	verb, known := verbOf(name)
	return known && verb.ListsItems()
}

// textValue reads the value that starts at an offset.
func (p *Parser) textValue(input []byte, start int, r *Request) (used, need int) {
	size := int(r.number)
	end := start + size + len(crlf)
	switch {
	case size > p.MaxValueBytes:
		p.skip = size + len(crlf)
		r.refuseValue()
		return start, 0
	case len(input) < end:
		return 0, end
	case string(input[start+size:end]) != crlf:
		r.answerWith("CLIENT_ERROR bad data chunk")
	default:
		r.Value = input[start : start+size]
	}
	return end, 0
}

// refuseValue answers that the value is too large. As in memcached, a set then removes the old one.
func (r *Request) refuseValue() {
	answer := "SERVER_ERROR object too large for cache"
	if r.binary {
		r.status, answer = statusTooLarge, statusTooLarge.String()
	}
	isSet := r.Verb == Set || r.Verb == MetaSet && r.mode == 'S' && !r.hasToken
	if r.answerWith(answer); isSet {
		r.Verb, r.Value, r.args, r.hasNewToken = MetaDelete, nil, r.args[:0], false
		if r.encoded = !IsPlain(r.Key); r.encoded {
			r.args = append(r.args, " b"...)
		}
	}
}

func (r *Request) answerWith(answer string) {
	// Only noreply hides an error. The meta protocol's q does not.
	r.quiet = r.quiet && !r.Verb.isMeta()
	r.Verb, r.answer = Answered, answer
}

// textLogin reads memcached's login, which is a set of any key to "username password".
func (p *Parser) textLogin(input []byte, start int, line []byte, r *Request) (used, need int) {
	var room [6][]byte
	words := splitWords(line, room[:])
	if len(words) < 5 || string(words[0]) != "set" {
		r.answerWith("CLIENT_ERROR unauthenticated")
		return start, 0
	}
	size, ok := parseSize(words[4])
	end := start + size + len(crlf)
	switch {
	case !ok:
		r.answerWith(badFormat)
		return start, 0
	case size > maxLoginBytes:
		p.skip = size + len(crlf)
		r.answerWith(textLoginFailed)
		return start, 0
	case len(input) < end:
		return 0, end
	}
	username, rest := cutWord(input[start : start+size])
	password, _ := cutWord(rest)
	switch {
	case string(input[start+size:end]) != crlf:
		r.answerWith("CLIENT_ERROR bad command line termination")
	case len(password) == 0:
		r.answerWith("CLIENT_ERROR bad authentication token format")
	default:
		r.Verb, r.Key, r.Value = Login, append(r.Key, username...), password
	}
	return end, 0
}
