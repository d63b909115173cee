// The agent runs memcached inside a cache's pod.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"

	"github.com/example/memcached-operator/internal/agent"
	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/contract"
)

// version is set by the linker.
var version = "devel"

func main() {
	// The agent's memory comes out of the cache's limit, and it allocates too little for collection to cost.
	debug.SetGCPercent(25)
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	err := run(os.Args[1:], log)
	// memcached has had the last word in the log, which is what the operator shows.
	if exit, ok := errors.AsType[*child.ExitError](err); ok {
		os.Exit(exit.Status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "agent:", err)
		os.Exit(1)
	}
}

func run(args []string, log *slog.Logger) error {
	switch {
	case len(args) == 1 && args[0] == "--version":
		fmt.Println("memcached-agent", version)
		return nil
	case len(args) == 2 && args[0] == "install":
		return install(args[1])
	case len(args) > 0 && args[0] == "run":
		config, err := contract.ParseAgentArgs(args[1:], os.Stderr)
		if err != nil {
			return err
		}
		signals := make(chan os.Signal, len(agent.Signals))
		signal.Notify(signals, agent.Signals...)
		return agent.Run(context.Background(), config, signals, log)
	}
	return errors.New("usage: agent install FILE | agent run FLAG... -- memcached ARG... | agent --version")
}

// install copies this program to a volume, since its image has no cp and memcached's has no agent.
func install(destination string) error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	self, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	defer self.Close()
	installed, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755) //nolint:gosec // It is a program.
	if err != nil {
		return err
	}
	_, err = io.Copy(installed, self)
	return errors.Join(err, installed.Close())
}
