// Package router gives a cache one address. It takes clients in, follows the manager's tables, and
// leaves the requests to package proxy.
package router

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/router/link"
	"github.com/example/memcached-operator/internal/router/proxy"
)

const endPollPeriod = 20 * time.Millisecond

type router struct {
	config  contract.RouterConfig
	log     *slog.Logger
	uid     string
	reports contract.Outbox[contract.Report]
	tables  pod.Tables
	door    *door
	proxy   *proxy.Proxy
	// ready is closed once the proxy has a table.
	ready chan struct{}
}

// Run serves until terminated is closed, and then until its clients have left. The process must end after it.
func Run(config contract.RouterConfig, terminated <-chan struct{}, log *slog.Logger) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	r := &router{config: config, log: log, ready: make(chan struct{})}
	if err := r.assemble(ctx); err != nil {
		return err
	}
	ended := make(chan error, 2)
	go func() { ended <- r.proxy.Run() }()
	go func() { ended <- r.serve(ctx, terminated) }()
	return <-ended
}

func (r *router) assemble(ctx context.Context) (err error) {
	if r.uid, err = pod.ReadUID(r.config.PodDir); err != nil {
		return err
	}
	r.reports.Update(func(report *contract.Report) { report.UID = r.uid })

	registry := prometheus.NewRegistry()
	access, err := followSecrets(ctx, r.config, registry, r.log)
	if err != nil {
		return err
	}
	r.door = newDoor(r.config.MaxConnections, registry)
	markReady := sync.OnceFunc(func() { close(r.ready) })
	dialer := link.Dialer{KeysDir: r.config.KeysDir, Tables: &r.tables}
	options := proxy.Options{
		BufferBytes: int(r.config.BufferMiB << 20), MaxValueBytes: r.config.MaxValueBytes(), Log: r.log,
		Dial: dialer.Dial, AskForTable: dialer.AskForTable, Closed: r.door.leave,
		TookUp: func(epoch int64) {
			r.reports.Update(func(report *contract.Report) { report.Epoch = epoch })
			markReady()
		},
	}
	if r.config.AuthDir != "" {
		options.Accepts = access.accepts
	}
	if r.proxy, err = proxy.New(options); err != nil {
		return err
	}
	r.door.adopt, r.door.access = r.proxy.Adopt, access
	r.tables = pod.Tables{StateDir: r.config.StateDir, TakeUp: r.proxy.SetTable, Log: r.log}
	r.tables.Restore()

	if r.config.MetricsPort != 0 {
		registry.MustRegister(r.proxy, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
		if err := pod.ServeMetrics(ctx, r.config.Host, r.config.MetricsPort, registry, r.log); err != nil {
			return err
		}
	}
	return pod.ServeControl(ctx, r.config.Host, r.config.KeysDir, map[string]func(net.Conn){
		contract.ControlProtocol: func(conn net.Conn) { _ = contract.Exchange(ctx, conn, &r.reports, r.obey) },
	})
}

func (r *router) obey(orders contract.Orders) error {
	if orders.UID != r.uid {
		return nil
	}
	return r.tables.Offer(orders.Table)
}

func (r *router) serve(ctx context.Context, terminated <-chan struct{}) error {
	select {
	case <-r.ready:
	case <-terminated:
		return nil
	}
	open, closeDoor := context.WithCancel(ctx)
	defer closeDoor()
	if err := r.door.open(open, r.config); err != nil {
		return err
	}
	r.log.Info("Serving clients", "port", r.config.Port)

	<-terminated
	r.reports.Update(func(report *contract.Report) { report.Terminating = true })
	r.log.Info("Serving until no new clients come")
	// Nodes drop the pod from the Service each in their own time, and it shows only as an end to new clients.
	delay := r.config.DrainDelay
	time.Sleep(delay)
	waitUntil(2*delay, func() bool { return r.proxy.SinceLastNewcomer() >= delay })

	closeDoor()
	r.log.Info("Closing connections for writing")
	r.proxy.SeeClientsOff()
	waitUntil(r.config.Linger, r.proxy.Finished)
	return nil
}

func waitUntil(timeout time.Duration, holds func() bool) {
	for deadline := time.Now().Add(timeout); !holds() && time.Now().Before(deadline); {
		time.Sleep(endPollPeriod)
	}
}
