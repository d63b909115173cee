package proxy

import (
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/wire"
)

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
	d, present := m.doubts, m.proxy.view
	if m.doubts = (doubts{}); d.all {
		m.proxy.Log.Info("Emptying a member, which missed a flush or too many writes", "pod", m.pod.UID)
		m.empty()
	}
	for key := range d.keys {
		deleteInTurn([]byte(key), m, present.heir(m, key))
	}
}

// bequeathDoubts is for the end of a move, which may have copied what a member was to delete.
func (v *view) bequeathDoubts() {
	for _, m := range v.pods() {
		if m.doubts.all || m.emptyings > 0 {
			v.emptyHeirs(m)
		}
		for key := range m.doubts.keys {
			if heir := v.heir(m, key); heir != m {
				heir.ask(wire.Deletion([]byte(key)), wire.AsGiven, ignore)
			}
		}
	}
}

// heir is where a member's key may have been copied to, or else that member.
func (v *view) heir(m *member, key string) *member {
	if v.Phase != contract.Move {
		return m
	}
	heir, _ := home(v.next, contract.HashKey([]byte(key)))
	return heir
}
