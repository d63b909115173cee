package member

import "time"

const (
	// keyWork is what sending an item costs beside its bytes, in bytes.
	keyWork = 256
	// The pace is judged once one in trialParts of the time has passed, since a start says little of it.
	trialParts = 20
)

// schedule is the order of a listing's pages. The oldest go first, which gives the new home the order of
// use that the old one had, and has it evict the right items. Once the deadline is in doubt, the newest do.
type schedule struct {
	// pages are newest first.
	pages []page
	// left counts their keys, and skipped those of the pages that would not fit.
	left, skipped int64

	// deadline is zero where there is none.
	deadline, began time.Time
	// workDone and workLeft are by page.work.
	workDone, workLeft int64
	inHurry            bool
}

func (p page) work() int64 { return p.itemSize + p.keys*keyWork }

// newSchedule keeps the newest pages, up to a share of the size of all items.
func newSchedule(newestFirst []page, share float64, deadline time.Time) *schedule {
	s := &schedule{deadline: deadline}
	var size, newer int64
	for _, p := range newestFirst {
		size += p.itemSize
	}
	for i, p := range newestFirst {
		if float64(newer) > share*float64(size) {
			s.skipped += p.keys
			continue
		}
		s.pages, s.left, newer = newestFirst[:i+1], s.left+p.keys, newer+p.itemSize
		s.workLeft += p.work()
	}
	return s
}

// next returns a page. left must not be 0.
func (s *schedule) next(now time.Time) (next page) {
	if s.workDone == 0 {
		s.began = now
	} else if !s.deadline.IsZero() && now.Sub(s.began) > s.deadline.Sub(s.began)/trialParts {
		needed := now.Sub(s.began).Seconds() * float64(s.workLeft) / float64(s.workDone)
		s.inHurry = s.inHurry || 2*needed > s.deadline.Sub(now).Seconds()
	}
	if last := len(s.pages) - 1; s.inHurry {
		next, s.pages = s.pages[0], s.pages[1:]
	} else {
		next, s.pages = s.pages[last], s.pages[:last]
	}
	s.left, s.workLeft, s.workDone = s.left-next.keys, s.workLeft-next.work(), s.workDone+next.work()
	return next
}
