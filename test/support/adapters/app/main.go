// App is the application of the tests that run real clients as pods.
//
//	app run DIR JOURNALS CLIENT SERVER,...  keeps sessions, counters and locks through a client, and writes down what it sees
//	app gomemcache SERVER...                is that client's adapter
//
// It takes the host's files to be mounted at /host.
package main

import (
	"context"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/example/memcached-operator/test/support/adapters"
)

func main() {
	switch args := os.Args[1:]; {
	case len(args) > 1 && args[0] == "gomemcache":
		adaptGomemcache(args[1:])
	case len(args) == 5 && args[0] == "run":
		if err := run(args[1], args[2], args[3], strings.Split(args[4], ",")); err != nil {
			log.Fatal(err)
		}
	default:
		log.Fatal("usage: app run DIR JOURNALS CLIENT SERVER,... | app gomemcache SERVER...")
	}
}

func run(dir, journals, name string, servers []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	pod, err := os.Hostname()
	if err != nil {
		return err
	}
	journal, err := os.OpenFile(filepath.Join("/host", journals, pod), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer journal.Close()
	awaitAdmission(ctx, servers)
	client, err := adapters.Host{Root: "/host", Dir: dir}.Start(name, servers...)
	if err != nil {
		return err
	}
	defer client.Close()
	application := adapters.NewApplication(client, name, os.Getenv("NODE"), journal)
	application.StateFile = os.Getenv("STATE_FILE")
	application.Run(ctx)
	return nil
}

// awaitAdmission gives the servers' nodes a few seconds to learn this pod's address. Until they have, any
// NetworkPolicy that goes by namespaces or labels refuses it.
func awaitAdmission(ctx context.Context, servers []string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, server := range servers {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			if conn, err := new(net.Dialer).DialContext(ctx, "tcp", server); err == nil {
				_ = conn.Close()
				break
			}
		}
	}
}
