package member

import "time"

// schedule is the order of a listing's pages. The oldest go first, which gives the new home the order of
// use that the old one had, and has it evict the right items. Once the deadline is in doubt, the newest do.
type schedule struct {
	// pages are newest first.
	pages []page
	// left counts their keys, and skipped those of the pages that would not fit.
	left, skipped int64

	// deadline is zero where there is none.
	deadline, began time.Time
	gone            int64
	inHurry         bool
}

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
	}
	return s
}

// next returns a page. left must not be 0.
func (s *schedule) next(now time.Time) (next page) {
	if s.gone == 0 {
		s.began = now
	} else if !s.deadline.IsZero() {
		needed := now.Sub(s.began).Seconds() * float64(s.left) / float64(s.gone)
		s.inHurry = s.inHurry || 2*needed > s.deadline.Sub(now).Seconds()
	}
	if last := len(s.pages) - 1; s.inHurry {
		next, s.pages = s.pages[0], s.pages[1:]
	} else {
		next, s.pages = s.pages[last], s.pages[:last]
	}
	s.left, s.gone = s.left-next.keys, s.gone+next.keys
	return next
}
