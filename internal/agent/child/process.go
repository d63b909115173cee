// Package child runs memcached as a child process.
package child

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/memcached"
)

// Process is a memcached that this process started.
type Process struct {
	Admin *memcached.Client

	command *exec.Cmd
	done    chan struct{}
	// leftDump is true where the last Quiesce found a dump that it could not end.
	leftDump atomic.Bool
}

// ExitError tells of a memcached that ended by itself.
type ExitError struct {
	// Status is as a shell gives it: 128 plus the signal's number, where one ended the process.
	Status int
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("memcached exited with status %d", e.Status)
}

// Extra is what one start adds to the pod's settings.
type Extra struct {
	Args, Env []string
}

// Start runs a command line with more variables, and returns once admin gets an answer from it. ctx
// bounds only that wait.
func Start(ctx context.Context, commandLine, env []string, admin *memcached.Client, stdout, stderr io.Writer) (*Process, error) {
	command := exec.CommandContext(context.WithoutCancel(ctx), commandLine[0], commandLine[1:]...) //nolint:gosec // Running it is the agent's job.
	command.Env = append(os.Environ(), env...)
	command.Stdout, command.Stderr, command.SysProcAttr = stdout, stderr, endWithParent()
	if err := command.Start(); err != nil {
		return nil, err
	}
	process := &Process{Admin: admin, command: command, done: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(process.done)
		admin.Close()
	}()

	poll := time.NewTicker(2 * time.Millisecond)
	defer poll.Stop()
	for {
		// Clients that were waiting may have taken every connection already.
		reply, err := admin.Do(ctx, "version")
		if err == nil && strings.HasPrefix(reply, "VERSION ") || strings.Contains(fmt.Sprint(reply, err), "Too many open connections") {
			return process, nil
		}
		select {
		case <-process.done:
			return nil, process.Exit()
		case <-ctx.Done():
			process.Kill()
			return nil, context.Cause(ctx)
		case <-poll.C:
		}
	}
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} {
	return p.done
}

// Exit waits for the process to end, and tells how it did.
func (p *Process) Exit() *ExitError {
	<-p.done
	if status, ok := p.command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return &ExitError{128 + int(status.Signal())}
	}
	return &ExitError{p.command.ProcessState.ExitCode()}
}

// Signal does nothing to a process that has ended.
func (p *Process) Signal(signal os.Signal) {
	_ = p.command.Process.Signal(signal)
}

// Kill ends the process, and waits until it is gone.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.done
}
