package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// limitFills has a move end before this pod does, or an adopted one. Otherwise it would turn back, and no item would be kept.
func (m *member) limitFills() {
	for _, r := range m.runs {
		var deadlines []time.Duration
		if m.terminated != 0 {
			deadlines = append(deadlines, m.terminated+contract.SuccessorTimeout+m.config.MoveTimeout)
			if fill, _ := contract.SplitNotice(m.notice); fill != 0 {
				deadlines = append(deadlines, m.terminated+fill)
			}
		}
		if fill, _ := contract.SplitNotice(m.adopteeNotices[r.greeting.UID]); fill != 0 {
			// Its SIGTERM goes to its own agent, and the orders come a moment later.
			r.noticed = cmp.Or(r.noticed, m.now)
			deadlines = append(deadlines, r.noticed+fill)
		}
		if len(deadlines) > 0 {
			r.replica.FillBy(slices.Min(deadlines))
		}
	}
}

func (r *run) hasShortNotice() bool { return r.member.notice != 0 || r.noticed != 0 }
