package clients

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// replyTimeout is well above the deadline of the retry recipes.
const replyTimeout = time.Minute

// Process is a running client. It takes one command at a time.
type Process struct {
	name     string
	commands io.Writer
	output   *os.File
	replies  *bufio.Reader
}

// Start runs the program against a cache until the spec ends.
func (p Program) Start(binding Binding) *Process {
	GinkgoHelper()
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(stop)
	command := exec.CommandContext(ctx, p.command[0], p.command[1:]...)
	commands, err := command.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	// Unlike the reader of StdoutPipe, a file takes a deadline.
	output, stdout, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(output.Close)
	command.Env, command.Stdout, command.Stderr = binding.environment(), stdout, GinkgoWriter
	Expect(errors.Join(command.Start(), stdout.Close())).To(Succeed(), "make test-clients installs the clients")
	DeferCleanup(func() {
		stop()
		_ = command.Wait()
	})
	process := &Process{p.name, commands, output, bufio.NewReader(output)}
	Expect(process.reply()).To(Equal("ready"))
	return process
}

// Get returns a key's value, or nothing for a miss.
func (p *Process) Get(key string) (string, error) {
	return p.ask("get " + key)
}

// Set stores a value, which is one word.
func (p *Process) Set(key, value string) error {
	_, err := p.ask("set " + key + " " + value)
	return err
}

// Delete removes a key.
func (p *Process) Delete(key string) error {
	_, err := p.ask("delete " + key)
	return err
}

// RoundTrip stores keys under a prefix, enough to reach every member of a small cache, and fails unless it reads them back.
func (p *Process) RoundTrip(prefix string) error {
	value := rand.Text()
	for index := range 24 {
		key := fmt.Sprint(prefix, "-trip-", index)
		if err := p.Set(key, value); err != nil {
			return err
		}
		if found, err := p.Get(key); err != nil || found != value {
			return errors.Join(fmt.Errorf("%s read %q for %s, just after storing %q", p.name, found, key, value), err)
		}
	}
	return nil
}

// ask returns only the client's errors. A driver that breaks fails the spec, so that it never passes for a refusal.
func (p *Process) ask(command string) (string, error) {
	GinkgoHelper()
	_, err := fmt.Fprintln(p.commands, command)
	Expect(err).NotTo(HaveOccurred(), "%s has exited", p.name)
	status, text, _ := strings.Cut(p.reply(), " ")
	if status == "error" {
		return "", fmt.Errorf("%s: %s: %s", p.name, command, text)
	}
	Expect(status).To(Equal("ok"), "%s answered %s %s", p.name, status, text)
	return text, nil
}

func (p *Process) reply() string {
	GinkgoHelper()
	Expect(p.output.SetReadDeadline(time.Now().Add(replyTimeout))).To(Succeed())
	line, err := p.replies.ReadString('\n')
	Expect(err).NotTo(HaveOccurred(), "%s did not answer; make test-clients installs the clients", p.name)
	return strings.TrimSpace(line)
}
