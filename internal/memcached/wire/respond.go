package wire

const unavailable = "the member that has this key does not answer"

// TooManyConnections is what memcached says to a client over its limit.
const TooManyConnections = "ERROR Too many open connections\r\n"

// Stat is one statistic.
type Stat struct {
	Name, Value string
}

// AppendReply adds what the client is told of a member's reply. A retrieval that failed is a miss.
func (r *Request) AppendReply(out []byte, reply *Reply) []byte {
	switch {
	case r.answer != "":
		return r.AppendAnswer(out)
	case r.Verb.ListsItems():
		return r.appendItem(out, reply)
	case reply.Outcome == Failed:
		return r.appendFailure(out)
	case r.binary:
		return r.appendBinaryReply(out, reply)
	case r.Verb.isMeta():
		return r.appendMetaReply(out, reply)
	case r.quiet:
		return out
	}
	return append(append(out, reply.line...), crlf...)
}

func (r *Request) appendItem(out []byte, reply *Reply) []byte {
	if reply.Outcome == Found {
		if cas, ok := parseUint(reply.cas); ok {
			out = appendUint(append(out, reply.line[:len(reply.line)-len(reply.cas)]...), "", reply.Tokens.ToClient(cas))
		} else {
			out = append(out, reply.line...)
		}
		out = append(append(out, crlf...), reply.block...)
	}
	if r.last {
		out = append(out, "END\r\n"...)
	}
	return out
}

// appendFailure has no SERVER_ERROR for a text write. Several clients take that for a dead server, and the router
// is the only one that they know. So each command gets the refusal that all clients expect of it.
func (r *Request) appendFailure(out []byte) []byte {
	switch {
	case r.binary && r.IsRetrieval():
		return r.appendBinaryMiss(out)
	case r.binary:
		// libmemcached hangs up on a status that it does not know, and then shuns the whole cache.
		return r.appendStatus(out, statusNotStored, unavailable)
	case r.IsRetrieval():
		return r.appendMetaCode(out, "EN")
	case r.Verb == FlushAll:
		return r.appendLine(out, "SERVER_ERROR a member does not answer")
	case r.Verb.isMeta():
		return append(out, "SERVER_ERROR "+unavailable+crlf...)
	case r.Verb == Cas:
		return r.appendLine(out, "EXISTS")
	case r.Verb == Delete:
		// The word alone is a success to python-memcached, and any other a dead server to PHP's memcache.
		return r.appendLine(out, "NOT_FOUND "+unavailable)
	case r.Verb.HasValue():
		return r.appendLine(out, "NOT_STORED")
	}
	return r.appendLine(out, "NOT_FOUND")
}

func (r *Request) appendLine(out []byte, line string) []byte {
	if r.quiet {
		return out
	}
	return append(append(out, line...), crlf...)
}

// AppendAnswer adds the reply that the parser chose.
func (r *Request) AppendAnswer(out []byte) []byte {
	if r.binary {
		return r.appendStatus(out, r.status, r.answer)
	}
	return r.appendLine(out, r.answer)
}

// AppendOK adds the reply to a flush.
func (r *Request) AppendOK(out []byte) []byte {
	if r.binary {
		return r.appendStatus(out, statusOK, "")
	}
	return r.appendLine(out, "OK")
}

// AppendVersion adds the reply to Version.
func (r *Request) AppendVersion(out []byte, version string) []byte {
	if r.binary {
		return r.appendStatus(out, statusOK, version)
	}
	return r.appendLine(append(out, "VERSION "...), version)
}

// AppendLogin adds the reply to Login.
func (r *Request) AppendLogin(out []byte, accepted bool) []byte {
	switch {
	case r.binary && accepted:
		return r.appendStatus(out, statusOK, "Authenticated")
	case r.binary:
		return r.appendStatus(out, statusLoginFailed, statusLoginFailed.String())
	case accepted:
		return r.appendLine(out, "STORED")
	}
	return r.appendLine(out, textLoginFailed)
}

// AppendStats adds the reply to Stats.
func (r *Request) AppendStats(out []byte, stats []Stat) []byte {
	for _, stat := range stats {
		if r.binary {
			out = append(r.appendHeader(out, statusOK, 0, len(stat.Name), len(stat.Value), 0), stat.Name+stat.Value...)
		} else {
			out = r.appendLine(out, "STAT "+stat.Name+" "+stat.Value)
		}
	}
	if r.binary {
		return r.appendStatus(out, statusOK, "")
	}
	return r.appendLine(out, "END")
}
