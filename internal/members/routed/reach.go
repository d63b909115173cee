package routed

import (
	"fmt"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/table"
)

// A move must not take keys from a pod that a router reaches, to one that it does not. No other router is waited for.

const (
	// routerAllowance is how long a move waits to hear that each router reaches the new homes.
	routerAllowance = 2 * time.Second
	// retryPause follows a move that a blocked port has turned back, since each try copies the items again.
	retryPause = 20 * time.Second
)

// wouldLose reports whether a router can use a stream's primary, and not its follower.
func wouldLose(router contract.RouterReport, stream table.Stream) bool {
	return slices.Contains(router.Unreached, stream.Follower.Run) && !slices.Contains(router.Unreached, stream.Primary.Run)
}

// mayWaitForRouters is false once a leaving pod needs the rest of its time for its items. The routers
// would lose that pod anyway.
func (p *planner) mayWaitForRouters() bool {
	return !slices.ContainsFunc(p.Servers, func(s Server) bool {
		return s.Fate == Leaving && hasPod(p.next, s.Pod) && !p.isBefore(s.patienceEnd(contract.SuccessorTimeout))
	})
}

func (p *planner) routersReach(streams []table.Stream) bool {
	move := p.next.Move
	allowanceEnd := time.UnixMilli(move.Began).Add(routerAllowance)
	for _, router := range p.Routers {
		if router.Epoch < move.ID && p.isBefore(allowanceEnd) {
			p.wait("The routers are taking up a new table")
			return false
		}
		for _, stream := range streams {
			if router.Epoch >= move.ID && wouldLose(router, stream) && (p.mayWaitForRouters() || p.isBefore(allowanceEnd)) {
				p.wait("A router does not reach pod %s yet. If that lasts, allow the routers to its cache port and to port %d",
					p.server(stream.Follower.Pod).Name, contract.ControlPort)
				return false
			}
		}
	}
	return true
}

func (p *planner) turnBackIfBlocked() bool {
	for _, router := range p.Routers {
		if len(router.Blocked) == 0 || router.Epoch < p.next.Move.ID {
			continue
		}
		for _, stream := range p.next.Streams(0) {
			if port := router.Blocked[stream.Follower.Run]; port != 0 && stream.Follower.Filling && wouldLose(router, stream) && p.mayWaitForRouters() {
				p.turnBack(fmt.Sprintf("a router cannot connect to port %d of pod %s", port, p.server(stream.Follower.Pod).Name))
				p.Moved.BlockedPort = port
				return true
			}
		}
	}
	return false
}

func (p *planner) awaitsRetry() bool {
	last := p.next.LastMove
	if last == nil || last.BlockedPort == 0 || !p.mayWaitForRouters() || !p.isBefore(time.UnixMilli(last.Ended).Add(retryPause)) {
		return false
	}
	// This comes before any wait for a pod.
	p.Waiting = fmt.Sprintf("A move has turned back, since %s. Allow the routers to that port in your NetworkPolicies, and it will be tried again", last.Cause)
	return true
}
