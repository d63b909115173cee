// Package faultproxy stands between two agents, and strikes at a chosen step of their first call. The
// call is encrypted, but its steps show: each is a turn of one side to speak.
package faultproxy

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
)

// Step is a moment of a call, just before some bytes are delivered.
type Step struct {
	Name string
	turn int
	// after is how many bytes of the turn pass first.
	after int
}

// The steps. The transfer must be larger than 2 MiB to have a middle.
var (
	Handshake = Step{"the handshake", 1, 0}
	Request   = Step{"the request", 2, 0}
	Offer     = Step{"the offer", 3, 0}
	Order     = Step{"the order to stop", 4, 0}
	Manifest  = Step{"the manifest", 5, 0}
	Middle    = Step{"the middle of the transfer", 5, 2 << 20}
	Outcome   = Step{"the outcome", 6, 0}

	Steps = []Step{Handshake, Request, Offer, Order, Manifest, Middle, Outcome}
)

// Fault is given the bytes that are about to be delivered. It reports whether the call goes on.
type Fault func(bytes []byte) bool

// Cut closes the connection.
func Cut([]byte) bool { return false }

// Damage changes one bit.
func Damage(bytes []byte) bool {
	bytes[len(bytes)-1] ^= 1
	return true
}

// Do runs an action, and lets the call go on as best it can.
func Do(action func()) Fault {
	return func([]byte) bool {
		action()
		return true
	}
}

// Start passes calls from listener to target until the spec ends. struck tells whether the fault has happened.
func Start(listener net.Listener, target string, at Step, fault Fault) (struck func() bool) {
	DeferCleanup(listener.Close)
	proxy := &proxy{at: at, fault: fault}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go proxy.pass(caller, target)
		}
	}()
	return proxy.struck.Load
}

type proxy struct {
	at     Step
	fault  Fault
	struck atomic.Bool
}

func (p *proxy) pass(caller net.Conn, target string) {
	defer caller.Close()
	called, err := (&net.Dialer{Timeout: time.Second}).DialContext(context.Background(), "tcp", target)
	if err != nil {
		return
	}
	defer called.Close()

	var mutex sync.Mutex
	var turn, passed int
	isDue := func(side, bytes int) bool {
		mutex.Lock()
		defer mutex.Unlock()
		if turn%2 != side {
			turn, passed = turn+1, 0
		}
		passed += bytes
		return turn == p.at.turn && passed > p.at.after && p.struck.CompareAndSwap(false, true)
	}
	ended := make(chan struct{}, 2)
	relay := func(side int, from, to net.Conn) {
		defer GinkgoRecover()
		defer func() { ended <- struct{}{} }()
		buffer := make([]byte, 64<<10)
		for {
			count, err := from.Read(buffer)
			if err != nil || isDue(side, count) && !p.fault(buffer[:count]) {
				return
			}
			if _, err := to.Write(buffer[:count]); err != nil {
				return
			}
		}
	}
	go relay(0, caller, called)
	go relay(1, called, caller)
	<-ended
}
