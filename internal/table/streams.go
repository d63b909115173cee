package table

// Stream is a primary and one of its followers. A follower in the primary's own member gets all of that
// member's keys. One in another member gets the keys that the move takes there.
type Stream struct {
	Primary, Follower Copy
	// From and To are their members.
	From, To int
	// Term tells this stream from an earlier one between the same two runs.
	Term int64
	// InSync is true of a follower that has every acknowledged write, and so may be read or promoted.
	InSync bool
}

// Streams returns those in which a run is the primary or the follower, or all of them for run 0.
func (t *Table) Streams(run Run) (streams []Stream) {
	own, _ := t.Find(run)
	for from := range t.Members {
		if !t.Placement.Has(from) {
			continue
		}
		primary := t.Primary(from)
		for to, member := range t.Members {
			if run != 0 && from != own && to != own || to != from && !t.Placement.Feeds(t.Next(), from, to) {
				continue
			}
			for _, follower := range member.Copies {
				if follower.Run == primary.Run || run != 0 && run != primary.Run && run != follower.Run {
					continue
				}
				if to == from {
					streams = append(streams, Stream{primary, follower, from, to, max(follower.Since, primary.Promoted), !follower.Filling})
				} else if !follower.Leaving {
					streams = append(streams, Stream{primary, follower, from, to, t.Move.ID, false})
				}
			}
		}
	}
	return streams
}

// Homes are a key's member now, and after the move.
type Homes struct {
	Now, Next int
}

// Homes finds them for a key's hash.
func (t *Table) Homes(hash uint64) Homes {
	home := t.Placement.Home(hash)
	if t.Move == nil {
		return Homes{home, home}
	}
	return Homes{home, t.Move.To.Home(hash)}
}

// Carries reports whether the stream has the keys with these homes.
func (s *Stream) Carries(homes Homes) bool {
	return homes.Now == s.From && (s.To == s.From || homes.Next == s.To)
}
