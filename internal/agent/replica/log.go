package replica

import (
	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
)

// maxLogBytes bounds the entries that followers have yet to acknowledge. Beyond it, writes wait for a
// follower in sync, and of any other only the keys are noted.
const maxLogBytes = 4 << 20

// log is the entries that a follower has not acknowledged, which are sent again on a new link.
type log struct {
	// frames has them encoded, from start.
	frames  []byte
	start   int
	entries fifo.Queue[logEntry]
	applied uint64
}

type logEntry struct {
	number uint64
	size   int
}

func (l *log) unackedBytes() int { return len(l.frames) - l.start }

// owes reports whether the follower has yet to apply an entry, or one before it.
func (l *log) owes(entry uint64) bool {
	return l.entries.Len() > 0 && l.entries.At(0).number <= entry
}

func (r *Replica) isLogFull(f *follower) bool {
	return r.logBytes > maxLogBytes && f.unackedBytes() > maxLogBytes/len(r.followers)
}

// committed is the last entry that every follower in sync has applied.
func (r *Replica) committed() uint64 {
	last := r.lastEntry
	for _, f := range r.followers {
		if f.stage >= joining && f.entries.Len() > 0 {
			last = min(last, f.entries.At(0).number-1)
		}
	}
	return last
}

func (r *Replica) append(f *follower, entry *peer.Entry) {
	entry.Term, entry.Committed = f.Term, r.lastEntry
	for _, other := range r.followers {
		if other.stage >= joining {
			entry.Committed = min(r.committed(), entry.Number-1)
			break
		}
	}
	if f.start >= f.unackedBytes() {
		f.frames, f.start = append(f.frames[:0], f.frames[f.start:]...), 0
	}
	end := len(f.frames)
	f.frames = r.encoder.Append(f.frames, entry)
	f.entries.Push(logEntry{entry.Number, len(f.frames) - end})
	r.logBytes += len(f.frames) - end
	if f.connected {
		r.frame = f.frames[end:]
		r.host.Send(f.link, &r.frame)
	}
}

// streamTo sends an entry that has no key, and returns its number.
func (r *Replica) streamTo(f *follower, entry peer.Entry) uint64 {
	r.lastEntry++
	if entry.Number = r.lastEntry; !f.released {
		r.append(f, &entry)
	}
	return entry.Number
}

func (r *Replica) streamToAll(entry peer.Entry) {
	for _, f := range r.followers {
		if f.stage < joining && !f.ended && f.unackedBytes() > 2*maxLogBytes {
			r.restart(f)
		} else {
			r.streamTo(f, entry)
		}
	}
}

func (r *Replica) resendLog(f *follower) {
	if r.frame = f.frames[f.start:]; len(r.frame) > 0 {
		r.host.Send(f.link, &r.frame)
	}
}

// trimLog reports whether the follower has come further.
func (r *Replica) trimLog(f *follower, applied uint64) (advanced bool) {
	for advanced = applied > f.applied; f.owes(applied); {
		size := f.entries.Pop().size
		f.start, r.logBytes = f.start+size, r.logBytes-size
	}
	if f.applied = max(f.applied, applied); f.unackedBytes() == 0 && cap(f.frames) > maxLogBytes/len(r.followers) {
		f.frames, f.start = nil, 0
	}
	return advanced
}

func (r *Replica) clearLog(f *follower) {
	r.logBytes -= f.unackedBytes()
	f.log = log{applied: f.applied}
}

// unacknowledgedKeys are those whose latest state a follower may lack, also where that is still in the pipeline.
func (r *Replica) unacknowledgedKeys(f *follower) (keys []string, hasFlush bool) {
	var decoder peer.Decoder
	for rest := f.frames[f.start:]; len(rest) > 0; {
		message, used, _, _ := decoder.Next(rest)
		entry := message.(*peer.Entry)
		if len(entry.Key) > 0 {
			keys = append(keys, string(entry.Key))
		}
		rest, hasFlush = rest[used:], hasFlush || entry.Kind == peer.Flushed
	}
	for i := range r.ops.Len() {
		if next := r.ops.At(i); next.kind == opEffect || next.kind == opCopy && next.copy.kind == peer.Repair {
			keys = append(keys, next.key)
		}
	}
	return keys, hasFlush
}
