// Package adapters drives real memcached clients, on their default settings. Each runs in a process of its own,
// which reads a command from each line, and answers "ok", "no", "value TEXT" or "error TEXT".
package adapters

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Names are the ten clients that every promise is tested with.
var Names = []string{
	"python-memcached", "pymemcache", "pylibmc", "dalli", "php-memcached", "php-memcache", "spymemcached", "gomemcache", "memjs", "node-memcached",
}

// Host is where the clients are installed.
type Host struct {
	// Root is where the host's files are mounted in a pod, or "". Dir is what use_adapters in hack/lib.sh has made there.
	Root, Dir string
}

// ThisHost is for a suite that its script has started.
func ThisHost() Host { return Host{Dir: os.Getenv("ADAPTERS")} }

func (h Host) commandOf(name string) []string {
	in := func(file string) string { return filepath.Join(h.Dir, file) }
	switch name {
	case "dalli":
		return []string{"ruby", in("adapter.rb")}
	case "php-memcached", "php-memcache":
		return []string{"php", in("adapter.php")}
	case "spymemcached":
		// Pods share /tmp, where two JVMs with one process ID would clash over their counters, and say so among the replies.
		return []string{
			"java", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx64m", "-cp", "/usr/share/java/spymemcached.jar:" + h.Dir, "Adapter",
		}
	case "memjs", "node-memcached":
		return []string{"node", in("adapter.js")}
	case "gomemcache":
		return []string{"app"}
	}
	return []string{"python3", in("adapter.py")}
}

// Client is one that runs.
type Client struct {
	process  *exec.Cmd
	commands io.WriteCloser
	replies  *bufio.Reader
}

// Start runs a client until it is closed.
func (h Host) Start(name string, servers ...string) (*Client, error) {
	if h.Dir == "" {
		return nil, errors.New("ADAPTERS is not set: run this suite by its make target")
	}
	command := h.commandOf(name)
	// The directory has a link to each interpreter.
	process := exec.CommandContext(context.Background(), filepath.Join(h.Dir, command[0]), append(append(command[1:], name), servers...)...)
	process.Dir, process.Stderr, process.SysProcAttr = h.Dir, os.Stderr, &syscall.SysProcAttr{Chroot: h.Root}
	commands, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &Client{process, commands, bufio.NewReader(replies)}, process.Start()
}

// Do runs get, delete or incr with a key, or set or add with a key and a value.
func (c *Client) Do(words ...string) string {
	_, _ = fmt.Fprintln(c.commands, strings.Join(words, " "))
	reply, err := c.replies.ReadString('\n')
	if err != nil {
		return "error the client has ended"
	}
	return strings.TrimSpace(reply)
}

// Close ends the client.
func (c *Client) Close() {
	_ = c.process.Process.Kill()
	_ = c.process.Wait()
}
