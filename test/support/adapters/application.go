package adapters

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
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

// state is what an application knows that its cache should have.
type state struct {
	In, Out []string
	Counter string
	Count   int
	// With a StateFile, Staying are sessions that never end, and Gone all that have.
	Staying, Gone []string
}

// Application logs users in and out, counts, and takes locks.
type Application struct {
	client     *Client
	name, node string
	journal    *json.Encoder
	state
	// StateFile, if set, makes this one pod of an application whose pods take turns with the same users and counter.
	StateFile    string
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
		if a.StateFile == "" {
			a.serveUsers(turn)
		} else if err := a.serveSharedUsers(turn); err != nil {
			a.note(Failed, err.Error(), 0)
		}
		lock := fmt.Sprint("lock:", time.Now().UnixNano()/int64(lockWindow))
		if reply, _ := a.do("add", lock, "held"); reply == "ok" {
			a.note(WonLock, lock, 0)
		}
		a.note(Turn, "", a.longestWait)
		a.longestWait = 0
		time.Sleep(turnPause)
	}
}

func (a *Application) serveUsers(turn int) {
	a.logInAndOut()
	a.checkSessions(turn)
	a.increment()
}

func (a *Application) serveSharedUsers(turn int) error {
	file, err := os.OpenFile(a.StateFile, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	if err := json.NewDecoder(file).Decode(&a.state); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	a.serveUsers(turn)
	if staying := "session:" + rand.Text(); a.store(staying, staying) {
		a.Staying = append(a.Staying, staying)
		a.expect(a.Staying[turn%len(a.Staying)], true)
	}
	if len(a.Out) > 0 {
		a.Gone = append(a.Gone, a.Out[len(a.Out)-1])
		a.expect(a.Gone[turn%len(a.Gone)], false)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return json.NewEncoder(file).Encode(a.state)
}

// ReadSessions returns those of a StateFile that should be in the cache, and those that should not.
func ReadSessions(stateFile string) (staying, gone []string, _ error) {
	file, err := os.Open(stateFile)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	var read state
	err = cmp.Or(syscall.Flock(int(file.Fd()), syscall.LOCK_SH), json.NewDecoder(file).Decode(&read))
	return read.Staying, read.Gone, err
}

func (a *Application) store(key, value string) bool {
	_, isStored := a.do("set", key, value)
	return isStored
}

func (a *Application) expect(session string, isLoggedIn bool) {
	switch reply, isAnswered := a.do("get", session); {
	case isAnswered && isLoggedIn && reply != "value "+session:
		a.note(LostSession, reply, 0)
	case isAnswered && !isLoggedIn && reply != "no":
		a.note(UndoneLogout, reply, 0)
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
	if a.store(session, session) {
		a.In = append(a.In, session)
	}
	if len(a.In) <= keptSessions {
		return
	}
	// An application takes a logout for done, whatever its cache says.
	leaving := a.In[0]
	a.do("delete", leaving)
	a.In, a.Out = a.In[1:], append(a.Out[max(0, len(a.Out)-keptSessions):], leaving)
}

func (a *Application) checkSessions(turn int) {
	if len(a.Out) == 0 {
		return
	}
	a.expect(a.In[0], true)
	a.expect(a.In[turn%len(a.In)], true)
	a.expect(a.Out[turn%len(a.Out)], false)
}

// increment starts a new counter after an error, which leaves the count unknown.
func (a *Application) increment() {
	if a.Counter == "" {
		a.Counter, a.Count = "counter:"+rand.Text(), 1000
		if !a.store(a.Counter, strconv.Itoa(a.Count)) {
			a.Counter = ""
		}
		return
	}
	a.Count++
	if reply, isAnswered := a.do("incr", a.Counter); reply != fmt.Sprint("value ", a.Count) {
		if a.Counter = ""; isAnswered {
			a.note(WrongCount, fmt.Sprintf("%s in place of %d", reply, a.Count), 0)
		}
	}
}
