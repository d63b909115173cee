package replica

import (
	"slices"

	"github.com/example/memcached-operator/internal/table"
)

const (
	// maxChangedBytes bounds the keys that copies have missed. One that misses more is filled again.
	maxChangedBytes = 8 << 20
	// changedKeyBytes is what such a key takes, beside its bytes.
	changedKeyBytes = 64
)

// changedKeys are those whose state a copy lacks, oldest first.
type changedKeys struct {
	// isFill is true for a key that a fill was to bring.
	isFill map[string]bool
	order  []string
	bytes  int
}

func (c *changedKeys) count() int { return len(c.order) }

// add reports whether they are still within a limit.
func (c *changedKeys) add(key string, isFill bool, limit int) bool {
	if _, known := c.isFill[key]; known {
		return true
	}
	if c.isFill == nil {
		c.isFill = map[string]bool{}
	}
	c.isFill[key], c.order, c.bytes = isFill, append(c.order, key), c.bytes+len(key)+changedKeyBytes
	return c.bytes <= limit
}

func (c *changedKeys) take() (key string, isFill bool) {
	key, isFill = c.order[0], c.isFill[c.order[0]]
	delete(c.isFill, key)
	c.order, c.bytes = c.order[1:], c.bytes-len(key)-changedKeyBytes
	if len(c.order) == 0 {
		*c = changedKeys{}
	}
	return key, isFill
}

func (r *Replica) changedLimit() int {
	sharing := len(r.absentees)
	for _, f := range r.followers {
		if !f.ended && f.stage < joining {
			sharing++
		}
	}
	return maxChangedBytes / max(1, sharing)
}

// absentee is a copy of this primary's member that has kept its items. When it returns it is sent the keys that
// have changed here, and those that it names itself.
type absentee struct {
	table.Copy
	changed changedKeys
	// isLost is set once those are not all that it lacks.
	isLost bool
}

func (a *absentee) giveUp() {
	a.isLost, a.changed = true, changedKeys{}
}

func findAbsentee(among []*absentee, run table.Run, since int64) *absentee {
	if at := slices.IndexFunc(among, func(a *absentee) bool { return a.Run == run && a.Since == since }); at >= 0 {
		return among[at]
	}
	return nil
}

// changeAbsentees follows a new table, before any stream has been ended. It returns the earlier ones.
func (r *Replica) changeAbsentees(wasPrimary bool) (earlier []*absentee) {
	earlier, r.absentees = r.absentees, nil
	if !r.isPrimary {
		return nil
	}
	for _, listed := range r.table.Members[r.member].Absent {
		away := findAbsentee(earlier, listed.Run, listed.Since)
		if away == nil {
			away = &absentee{Copy: listed.Copy}
			// A run that has only now become the primary has taken no write yet.
			if wasPrimary {
				r.noteUnacknowledged(away)
			}
		}
		r.absentees = append(r.absentees, away)
	}
	return earlier
}

func (r *Replica) noteUnacknowledged(away *absentee) {
	at := slices.IndexFunc(r.followers, func(f *follower) bool {
		return f.isCounted() && f.Follower.Run == away.Run && f.Follower.Since == away.Since
	})
	if at < 0 {
		away.giveUp()
		return
	}
	keys, hasFlush := r.unacknowledgedKeys(r.followers[at])
	for _, key := range keys {
		r.noteMissedBy(away, key)
	}
	if hasFlush {
		away.giveUp()
	}
}

func (r *Replica) noteMissed(key []byte) {
	for _, away := range r.absentees {
		r.noteMissedBy(away, string(key))
	}
}

func (r *Replica) noteMissedBy(away *absentee, key string) {
	if !away.isLost && !away.changed.add(key, false, r.changedLimit()) {
		away.giveUp()
	}
}
