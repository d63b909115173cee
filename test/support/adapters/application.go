package adapters

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

const (
	// An application remembers so many sessions, and as many logouts.
	keptSessions = 15
	turnPause    = 150 * time.Millisecond
	// lockWindow is how long all applications try for one lock.
	lockWindow = time.Second
)

// Kind is what an application has seen.
type Kind string

// The kinds. A turn has about seven requests.
const (
	Turn         Kind = "turns"
	WonLock      Kind = "locks won"
	Failed       Kind = "errors"
	LostSession  Kind = "lost sessions"
	UndoneLogout Kind = "undone logouts"
	WrongCount   Kind = "wrong counts"
)

// Note is a line of an application's journal.
type Note struct {
	Time         time.Time
	Client, Node string
	Kind         Kind
	Detail       string
	// Waited is the longest request of a Turn, or the one that Failed.
	Waited time.Duration
}

// GomegaString keeps a list of them short enough to be shown.
func (n Note) GomegaString() string {
	return fmt.Sprintf("%s %s on %s, %s: %s (%s)", n.Time.Format("15:04:05.000"), n.Client, n.Node, n.Kind, n.Detail, n.Waited.Round(time.Millisecond))
}

// Application logs users in and out, counts, and takes locks.
type Application struct {
	client       *Client
	name, node   string
	journal      *json.Encoder
	in, out      []string
	counter      string
	count        int
	longestWait  time.Duration
	hasBeenAlive bool
}

// NewApplication returns one that has stored nothing.
func NewApplication(client *Client, name, node string, journal io.Writer) *Application {
	return &Application{client: client, name: name, node: node, journal: json.NewEncoder(journal)}
}

// Run returns after the turn in which ctx ends.
func (a *Application) Run(ctx context.Context) {
	for turn := 0; ctx.Err() == nil; turn++ {
		a.logInAndOut()
		a.checkSessions(turn)
		a.increment()
		lock := fmt.Sprint("lock:", time.Now().UnixNano()/int64(lockWindow))
		if reply, _ := a.do("add", lock, "held"); reply == "ok" {
			a.note(WonLock, lock, 0)
		}
		a.note(Turn, "", a.longestWait)
		a.longestWait = 0
		time.Sleep(turnPause)
	}
}

func (a *Application) note(kind Kind, detail string, waited time.Duration) {
	_ = a.journal.Encode(Note{time.Now(), a.name, a.node, kind, detail, waited})
}

// do notes an error. The first request's time is the interpreter's start.
func (a *Application) do(words ...string) (reply string, isAnswered bool) {
	began := time.Now()
	reply = a.client.Do(words...)
	if a.hasBeenAlive {
		a.longestWait = max(a.longestWait, time.Since(began))
	}
	a.hasBeenAlive = true
	if strings.HasPrefix(reply, "error") || words[0] == "set" && reply != "ok" {
		a.note(Failed, words[0]+": "+reply, time.Since(began))
		return reply, false
	}
	return reply, true
}

func (a *Application) logInAndOut() {
	session := "session:" + rand.Text()
	if _, isStored := a.do("set", session, session); isStored {
		a.in = append(a.in, session)
	}
	if len(a.in) <= keptSessions {
		return
	}
	// An application takes a logout for done, whatever its cache says.
	leaving := a.in[0]
	a.do("delete", leaving)
	a.in, a.out = a.in[1:], append(a.out[max(0, len(a.out)-keptSessions):], leaving)
}

func (a *Application) checkSessions(turn int) {
	if len(a.out) == 0 {
		return
	}
	for _, session := range []string{a.in[0], a.in[turn%len(a.in)]} {
		if reply, isAnswered := a.do("get", session); isAnswered && reply != "value "+session {
			a.note(LostSession, reply, 0)
		}
	}
	if reply, isAnswered := a.do("get", a.out[turn%len(a.out)]); isAnswered && reply != "no" {
		a.note(UndoneLogout, reply, 0)
	}
}

// increment starts a new counter after an error, which leaves the count unknown.
func (a *Application) increment() {
	if a.counter == "" {
		a.counter, a.count = "counter:"+rand.Text(), 1000
		if _, isStored := a.do("set", a.counter, strconv.Itoa(a.count)); !isStored {
			a.counter = ""
		}
		return
	}
	a.count++
	if reply, isAnswered := a.do("incr", a.counter); reply != fmt.Sprint("value ", a.count) {
		if a.counter = ""; isAnswered {
			a.note(WrongCount, fmt.Sprintf("%s in place of %d", reply, a.count), 0)
		}
	}
}
