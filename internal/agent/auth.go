package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/pod"
)

// maxReplacedLogins leaves room for the current login and the agent's in the 8 lines that memcached reads.
const maxReplacedLogins = 6

// logins keeps memcached's authentication file.
type logins struct {
	dir, file string
	overlap   time.Duration

	// agent never changes, so a rotation cannot lock the agent out.
	agent    credentials.Login
	current  []credentials.Login
	replaced []replacedLogin
	written  string
}

type replacedLogin struct {
	credentials.Login
	until time.Time
}

func newLogins(config contract.AgentConfig) *logins {
	return &logins{
		dir:     config.AuthDir,
		file:    filepath.Join(config.RunDir, "logins"),
		overlap: config.PasswordOverlap,
		agent:   credentials.Login{Username: "memcached-agent", Password: rand.Text()},
	}
}

func (l *logins) secret() *mountedSecret {
	return &mountedSecret{
		Secret:  pod.Secret{Name: "auth", Dir: l.dir, Keys: []string{credentials.UsernameKey, credentials.PasswordKey}},
		args:    []string{"--auth-file=" + l.file},
		install: l.install,
		refresh: l.write,
	}
}

func (l *logins) install(_ context.Context, data credentials.Data, process *child.Process) error {
	login, err := data.Login()
	if err != nil {
		return err
	}
	if l.written != "" {
		l.replaced = append(l.replaced, replacedLogin{l.current[0], time.Now().Add(l.overlap)})
		l.replaced = l.replaced[max(0, len(l.replaced)-maxReplacedLogins):]
	}
	l.current = []credentials.Login{login}
	return l.write(process)
}

// write brings the file up to date, and has memcached read it again.
func (l *logins) write(process *child.Process) error {
	l.replaced = slices.DeleteFunc(l.replaced, func(old replacedLogin) bool { return time.Now().After(old.until) })
	accepted := append([]credentials.Login{l.agent}, l.current...)
	for _, old := range l.replaced {
		accepted = append(accepted, old.Login)
	}
	var content strings.Builder
	for _, login := range accepted {
		fmt.Fprintf(&content, "%s:%s\n", login.Username, login.Password)
	}
	if content.String() == l.written {
		return nil
	}
	if err := pod.ReplaceFile(l.file, []byte(content.String())); err != nil {
		return err
	}
	l.written = content.String()
	if process != nil {
		process.Signal(syscall.SIGHUP)
	}
	return nil
}
