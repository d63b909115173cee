package handover

import (
	"context"
	"errors"
	"net"
	"time"
)

// Why a pod stops with no successor.
const (
	whyMemberGone = "the member is gone"
	whyTurnedOff  = "handover is turned off"
	whyDismissed  = "the operator says that no successor will come"
	whyNoCall     = "no successor called within the timeout"
)

const (
	lookupPeriod = time.Second
	// absentLookups rides out a moment's gap in DNS.
	absentLookups = 3
)

// awaitNoSuccessor waits for SIGTERM, and then until there is no point in waiting for a successor.
// A terminating pod sees no new annotation, so it has that news from the operator's call, or else from DNS.
func (m *Member) awaitNoSuccessor(ctx, terminated context.Context) string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	why := make(chan string, 1)
	go func() { why <- m.awaitMemberGone(ctx, terminated) }()
	<-terminated.Done()
	select {
	case <-m.dismissed:
		return whyDismissed
	case why := <-why:
		return why
	}
}

func (m *Member) awaitMemberGone(ctx, terminated context.Context) string {
	// A name that has never resolved says nothing by its absence: the cluster's domain may be set wrongly.
	resolved := false
	for !resolved && terminated.Err() == nil {
		resolved = m.lookUpMember(terminated) == nil
		pause(terminated, lookupPeriod)
	}
	<-terminated.Done()

	ctx, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	for absent := 0; ctx.Err() == nil; pause(ctx, lookupPeriod) {
		if assignment := m.assignment(); assignment != nil && !assignment.HandOver {
			return whyTurnedOff
		}
		err := m.lookUpMember(ctx)
		resolved = resolved || err == nil
		if failure, ok := errors.AsType[*net.DNSError](err); !resolved || !ok || !failure.IsNotFound {
			absent = 0
		} else if absent++; absent == absentLookups {
			return whyMemberGone
		}
	}
	return whyNoCall
}

func (m *Member) lookUpMember(ctx context.Context) error {
	assignment := m.assignment()
	if assignment == nil || assignment.Host == "" {
		return errors.New("the member has no name")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*lookupPeriod)
	defer cancel()
	// The dot keeps the search list out of it.
	_, err := net.DefaultResolver.LookupHost(ctx, assignment.Host+".")
	return err
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
