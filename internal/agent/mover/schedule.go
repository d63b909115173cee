package mover

import "time"

// schedule is the order of a listing's pages. The oldest go first, which gives the new home the order of
// use that the old one had, and has it evict the right items. Once the deadline is in doubt, the newest do.
type schedule struct {
	// pages are newest first, and the first so many have gone in a hurry.
	pages   []page
	hurried int
	// newer is the size of the items ahead of each page.
	newer []int64

	deadline   time.Time
	size, left int64
	// carried keys took spent.
	carried int64
	spent   time.Duration
}

func newSchedule(newestFirst []page, deadline time.Time) *schedule {
	s := &schedule{pages: newestFirst, deadline: deadline}
	for _, p := range newestFirst {
		s.newer = append(s.newer, s.size)
		s.size += p.itemSize
		s.left += p.keys
	}
	return s
}

// next returns a page, and the share of all items that were used later than it. left must not be 0.
func (s *schedule) next(now time.Time) (_ page, newerShare float64) {
	index := len(s.pages) - 1
	if s.hurried > 0 || s.carried > 0 && 2*s.spent.Seconds()*float64(s.left)/float64(s.carried) > s.deadline.Sub(now).Seconds() {
		index = s.hurried
		s.hurried++
	} else {
		defer func() { s.pages = s.pages[:index] }()
	}
	s.left -= s.pages[index].keys
	return s.pages[index], float64(s.newer[index]) / float64(max(s.size, 1))
}

// note records the pace.
func (s *schedule) note(keys int, took time.Duration) {
	s.carried += int64(keys)
	s.spent += took
}
