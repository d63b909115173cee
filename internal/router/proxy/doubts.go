package proxy

import "github.com/example/memcached-operator/internal/router/wire"

const (
	// maxDoubtBytes is the memory for the keys of failed writes, which the members share equally.
	maxDoubtBytes = 8 << 20
	// doubtOverhead is what a key takes in a map, beside its bytes.
	doubtOverhead = 48
)

// doubts are the keys whose writes a member may have missed, so that it may hold a replaced value.
type doubts struct {
	keys  map[string]struct{}
	bytes int
	// all stands for every key, after a failed flush or more keys than fit.
	all bool
}

func (d doubts) any() bool { return d.all || len(d.keys) > 0 }

func (m *member) doubt(failed *wire.Request) {
	d := &m.doubts
	if _, known := d.keys[string(failed.Key)]; known || d.all {
		return
	}
	if d.bytes += len(failed.Key) + doubtOverhead; failed.Verb == wire.FlushAll || d.bytes > maxDoubtBytes/max(1, len(m.proxy.members)) {
		*d = doubts{all: true}
		return
	}
	if d.keys == nil {
		d.keys = map[string]struct{}{}
	}
	d.keys[string(failed.Key)] = struct{}{}
}

// settleDoubts deletes the keys. A delete that fails is doubted again, like any other.
func (m *member) settleDoubts() {
	d := m.doubts
	if m.doubts = (doubts{}); d.all {
		m.proxy.Log.Info("Emptying a member, which missed a flush or too many writes", "pod", m.pod.UID)
		m.ask(wire.Flush(), wire.AsGiven, ignore)
	}
	for key := range d.keys {
		m.ask(wire.Deletion([]byte(key)), wire.AsGiven, ignore)
	}
}
