package replica

import (
	"cmp"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/fifo"
)

const (
	// An old server may owe an answer for the table's timeout, within these bounds. The most is less than a router
	// lets a member hold a request.
	defaultOldTimeout, maxOldTimeout = 700 * time.Millisecond, 2 * time.Second
	oldPingPeriod                    = time.Second
	// steadyAfter is how long a server takes, after a stall, to run what has been waiting on other connections.
	steadyAfter = 350 * time.Millisecond
)

// OldCommands are each answered by one call of OldAnswered, in order.
type OldCommands interface {
	Execute(command, data []byte)
	Fetch(key []byte)
	Delete(key []byte)
	Use(key []byte)
	Flush(delay time.Duration)
	Ping()
}

// OldLink is the host's connection to an old server, which it keeps open. No method may call back into the replica,
// or keep an argument's memory.
type OldLink interface {
	OldCommands

	// List gives up any earlier listing, and is answered by OldListed. wanted may be called from any goroutine.
	List(wanted func(key []byte) bool)
	// Stop ends the connection for good, and passes in nothing more of it.
	Stop()
}

// OldServer is one of an import, as this run sees it.
type OldServer struct {
	Address string
	link    OldLink
	// A server that is silent keeps its connection, so that what it was sent cannot land after anything later.
	isOpen, isSilent bool
	// lacksTTL is set where it cannot tell how long an item has left.
	lacksTTL bool
	// changed is when it was listed, or its connection ended.
	changed time.Duration

	// answers take what it says, or nil once it has been given up on. One that is nil itself wants nothing.
	answers fifo.Queue[func(*Answer)]
	// heard is when it last sent anything, or was asked with nothing outstanding.
	heard, pinged time.Duration
	// answered is when it last answered, and steadySince when it began to do so without a gap.
	answered, steadySince time.Duration

	// writes counts those for it that have not ended.
	writes       int
	hasUnsettled bool
	oldCopy
}

func (s *OldServer) isUp() bool { return s.isOpen && !s.isSilent }

func (r *Replica) oldTimeout() time.Duration {
	return min(maxOldTimeout, cmp.Or(r.table.Timeout, defaultOldTimeout))
}

// isAwaited is true of a server that is being dialled, whose requests wait for that.
func (r *Replica) isAwaited(s *OldServer) bool {
	return !s.isOpen && !s.isSilent && r.now-s.changed < r.oldTimeout()
}

func (r *Replica) isSteady(s *OldServer) bool {
	return s.isUp() && r.now-s.answered < steadyAfter && r.now-s.steadySince > steadyAfter
}

// expect must follow each command for an old server.
func (r *Replica) expect(s *OldServer, take func(*Answer)) {
	if s.answers.Len() == 0 {
		s.heard = r.now
	}
	s.answers.Push(take)
}

// OldOpened tells of a new connection to an old server.
func (r *Replica) OldOpened(s *OldServer, lacksTTL bool) {
	s.isOpen, s.isSilent, s.lacksTTL, s.answered = true, false, lacksTTL, 0
}

// OldClosed tells that it has ended.
func (r *Replica) OldClosed(s *OldServer) {
	s.isOpen, s.changed = false, r.now
	s.giveUp()
	s.answers = fifo.Queue[func(*Answer)]{}
}

// OldProgressed tells that a long message is on its way to the server, or from it.
func (r *Replica) OldProgressed(s *OldServer) { s.heard = r.now }

// OldAnswered takes the server's answer to the oldest command.
func (r *Replica) OldAnswered(s *OldServer, answer *Answer) {
	if r.now-s.answered > steadyAfter {
		s.steadySince = r.now
	}
	s.heard, s.answered = r.now, r.now
	take := s.answers.Pop()
	if s.isSilent = s.isSilent && s.answers.Len() > 0; take != nil {
		take(answer)
	}
}

func (s *OldServer) giveUp() {
	for i := range s.answers.Len() {
		if take := s.answers.At(i); *take != nil {
			(*take)(nil)
			*take = nil
		}
	}
}

func (r *Replica) checkOldServers() {
	r.connected = slices.DeleteFunc(r.connected, func(s *OldServer) (isOver bool) {
		if s.answers.Len() > 0 && !s.isSilent && r.now-s.heard > r.oldTimeout() {
			s.isSilent = true
			s.giveUp()
		}
		if !slices.Contains(r.oldServers, s) {
			if isOver = s.writes == 0 && (s.answers.Len() == 0 || s.isSilent); isOver {
				s.link.Stop()
			}
		} else if s.isUp() && (r.now-s.pinged >= oldPingPeriod || s.hasUnsettled && s.answers.Len() == 0) {
			s.pinged = r.now
			s.link.Ping()
			r.expect(s, nil)
		}
		return isOver
	})
}
