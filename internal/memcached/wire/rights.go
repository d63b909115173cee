package wire

import "slices"

// Rights are those of a login that may not do everything. A nil *Rights allows all.
type Rights struct {
	ReadOnly bool
	// KeyPrefixes confine it to the keys that start with one of them, if there are any.
	KeyPrefixes []string
}

// Refusal is why a login may not make a request. It is "" for one that it may.
type Refusal string

// The refusals, as the client is told them.
const (
	RefusedWrite Refusal = "this login is read-only"
	RefusedKey   Refusal = "this login may use only keys that start with one of its keyPrefixes"
	RefusedFlush Refusal = "this login may not flush, since that removes keys outside its keyPrefixes"
)

// AllowsKey takes the key itself, and not its base64.
func (r *Rights) AllowsKey(key []byte) bool {
	return r == nil || len(r.KeyPrefixes) == 0 || slices.ContainsFunc(r.KeyPrefixes, func(prefix string) bool {
		return len(key) >= len(prefix) && string(key[:len(prefix)]) == prefix
	})
}

// check goes by the request as a member would get it, and so holds for every protocol alike.
func (r *Rights) check(request *Request) Refusal {
	isFlush, hasKey := request.Verb == FlushAll, request.Verb.HasKey()
	switch {
	case r.ReadOnly && (isFlush || hasKey && request.Effect != Reads):
		return RefusedWrite
	case isFlush && len(r.KeyPrefixes) > 0:
		return RefusedFlush
	case hasKey && !r.AllowsKey(request.Key):
		return RefusedKey
	}
	return ""
}

// checkRetrieval is for the keys of a whole line, which has one reply.
func (r *Rights) checkRetrieval(verb Verb, keys []byte) Refusal {
	if r.ReadOnly && (verb == Gat || verb == Gats) {
		return RefusedWrite
	}
	for key, rest := cutWord(keys); len(key) > 0; key, rest = cutWord(rest) {
		if !r.AllowsKey(key) {
			return RefusedKey
		}
	}
	return ""
}

func (r *Request) refuse(why Refusal) {
	r.Refusal, r.Effect = why, Reads
	switch {
	case !r.binary:
		r.answerWith("CLIENT_ERROR " + string(why))
	case r.quiet && r.Verb == MetaGet:
		// It gets no reply, like a miss. Dalli takes an error for the end of its multiget, and then reads
		// each later value under the wrong key.
		r.Verb = Answered
	default:
		// On the status of a failed login, libmemcached aborts its process in an increment.
		r.Verb, r.status, r.answer = Answered, statusInvalid, string(why)
	}
}
