// The router gives a cache one address, in front of its members.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router"
)

// version is set by the linker.
var version = "devel"

// unmanagedMiB is the part of the container's memory that is not Go's to manage: mostly the program itself.
const unmanagedMiB = 20

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "router:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if slices.Equal(args, []string{"--version"}) {
		fmt.Println("memcached-router", version)
		return nil
	}
	config, err := contract.ParseRouterArgs(args, os.Stderr)
	if err != nil {
		return err
	}
	debug.SetMemoryLimit((config.MemoryMiB() - unmanagedMiB) << 20)
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	return router.Run(config, terminated.Done(), slog.New(slog.NewJSONHandler(os.Stderr, nil)))
}
