package proxy

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/link"
	"github.com/example/memcached-operator/internal/router/socket"
	"github.com/example/memcached-operator/internal/router/wire"
)

const (
	// silenceLimit is how long a member may owe a reply and send nothing.
	silenceLimit = 700 * time.Millisecond
	// pingPeriod has an idle router notice a partition too, and so ask for the table when it heals.
	pingPeriod  = 500 * time.Millisecond
	redialPause = 200 * time.Millisecond
	// settleTime lets a member that was hung run what it had read from connections that are given up,
	// before their keys are deleted and anything newer is written.
	settleTime = 100 * time.Millisecond
)

var (
	errSilent = errors.New("the member did not answer in time")
	errFrozen = errors.New("the router stood still, and may have missed a table")
)

func (p *Proxy) newMember(pod contract.Pod) *member {
	ctx, stop := context.WithCancel(context.Background())
	m := &member{proxy: p, pod: pod, stop: stop}
	go m.keepDialling(ctx)
	return m
}

// keepDialling runs beside the loop, and gives it a link whenever the member has none.
func (m *member) keepDialling(ctx context.Context) {
	p, lastFailure := m.proxy, ""
	log := p.Log.With("pod", m.pod.UID, "ip", m.pod.IP)
	for first := true; ctx.Err() == nil; first = false {
		session, hangUp := context.WithCancelCause(ctx)
		connected, err := p.Dial(session, m.pod, hangUp)
		if err == nil {
			if !first {
				time.Sleep(settleTime)
			}
			log.Info("Connected to a member", "version", connected.Version)
			p.poller.Post(func() { m.arrive(connected, hangUp) })
			<-session.Done()
			err, lastFailure = context.Cause(session), ""
		}
		hangUp(err)
		p.poller.Post(func() {
			m.drop(err)
			m.tried, m.silent = true, isUnanswered(err) || m.silent && isLate(err)
			p.adoptNext()
		})
		if ctx.Err() == nil && lastFailure == "" {
			lastFailure = err.Error()
			log.Error("A member is down", "error", err)
		}
		time.Sleep(redialPause)
	}
}

func isUnanswered(err error) bool {
	failed, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && failed.Op == "dial" && !errors.Is(err, syscall.ECONNREFUSED)
}

// isLate covers a dial that got through a healing partition, with too little time left to hear of a table.
func isLate(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)
}

func (m *member) arrive(connected *link.Link, hangUp context.CancelCauseFunc) {
	m.link, m.hangUp, m.tried = connected, hangUp, true
	m.proxy.adoptNext()
}

// attach puts a link to use, with the deletes that the member is owed ahead of any read.
func (m *member) attach() {
	if m.link == nil || m.up() {
		return
	}
	if err := m.proxy.poller.Add(m.link.Socket, m, socket.Readable); err != nil {
		m.drop(err)
		return
	}
	m.socket, m.reply.Tokens, m.heard = m.link.Socket, m.link.Tokens, m.proxy.now
	m.settleDoubts()
}

func (m *member) checkHealth() {
	// Among thousands of busy clients, the member's own event can be many turns away.
	if m.up() && m.proxy.now-m.heard > tickPeriod {
		m.Ready(socket.Readable)
	}
	silence, owesReply := m.proxy.now-m.heard, len(m.questions) > m.answered || m.listing
	switch {
	case !m.up():
	case owesReply && silence > silenceLimit:
		m.drop(errSilent)
	case !owesReply && silence > pingPeriod:
		m.ask(wire.Ping(), wire.AsGiven, ignore)
	}
}

// drop gives up the link, and fails what was asked on it. Nothing is sent again: it may have been applied.
func (m *member) drop(cause error) {
	if m.link == nil {
		return
	}
	m.link.Reset()
	m.hangUp(cause)
	m.release(&m.proxy.pool)
	unanswered := m.questions[m.answered:]
	m.link, m.questions, m.answered, m.joined, m.listing = nil, nil, 0, 0, false
	for _, lost := range unanswered {
		if verb := lost.request.Verb; verb == wire.FlushAll || verb.HasKey() && !lost.request.IsRetrieval() {
			m.doubt(lost.request)
		}
		lost.then(&noReply)
	}
}

// dropLinks has every member dialled again, and so asked for its table.
func (p *Proxy) dropLinks() {
	for _, m := range p.members {
		m.drop(errFrozen)
	}
}
