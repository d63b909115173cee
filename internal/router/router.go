// Package router gives a cache one address. It takes clients in, follows the manager's tables, and
// leaves the requests to package proxy.
package router

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/router/proxy"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/internal/traffic"
)

const (
	endPollPeriod, holdPollPeriod = 20 * time.Millisecond, 200 * time.Millisecond
	// abandonedAfter ends a router whose cache was deleted while no operator ran. Its clients have lost nothing more by then.
	abandonedAfter = 5 * time.Minute
	// admissionTime is how long a new router waits for members that do not answer, before it takes clients. Their
	// NetworkPolicy refuses it until their nodes have learned its address.
	admissionTime = 5 * time.Second
)

type router struct {
	config   contract.RouterConfig
	log      *slog.Logger
	uid      string
	reports  contract.Outbox[contract.Report]
	tables   savedTable
	listener *listener
	proxy    *proxy.Proxy
	// ready is closed once the proxy can serve.
	ready chan struct{}
	// isDismissed is set once the operator has said so, and stays.
	isDismissed atomic.Bool
	// isOpen is set while it takes new clients.
	isOpen atomic.Bool

	// users are those that the proxy has. Two operators may be calling.
	users      contract.Users
	usersMutex sync.Mutex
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
	r.loadUsers()
	saved := r.tables.load()
	if saved != nil {
		r.proxy.SetTable(saved)
	}
	if err := r.answerCalls(ctx); err != nil {
		return err
	}
	go r.sendTraces(ctx)
	go func() { ended <- r.serve(ctx, terminated, saved == nil) }()
	return <-ended
}

func (r *router) assemble(ctx context.Context) (err error) {
	if r.uid, err = pod.ReadUID(r.config.PodDir); err != nil {
		return err
	}
	r.reports.Beats = true
	r.reports.Update(func(report *contract.Report) { report.UID, report.Router = r.uid, &contract.RouterReport{} })

	registry := prometheus.NewRegistry()
	access, err := followSecrets(ctx, r.config, registry, r.log)
	if err != nil {
		return err
	}
	r.listener = newListener(r.config.MaxConnections, registry)
	r.tables.file, r.tables.log = filepath.Join(r.config.StateDir, "table"), r.log
	options := proxy.Options{
		BufferBytes: int(r.config.BufferMiB << 20), MaxValueBytes: r.config.MaxValueBytes(), HasTLS: r.config.TLSDir != "", Log: r.log,
		Dialer: newDialer(r.config.KeysDir), List: r.list, Closed: r.listener.leave, TookUp: r.tables.save, Ready: func() { close(r.ready) },
		Report: func(now contract.RouterReport) {
			r.reports.Update(func(report *contract.Report) { report.Router = &now })
		},
	}
	if r.config.AuthDir != "" {
		options.Accepts, options.IsHalfRight = access.accepts, access.isHalfRight
	}
	if r.proxy, err = proxy.New(options); err != nil {
		return err
	}
	r.listener.adopt, r.listener.access, r.listener.tables = r.proxy.Adopt, access, &r.tables

	if r.config.MetricsPort != 0 {
		registry.MustRegister(r.proxy, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
		if err := pod.ServeMetrics(ctx, r.config.Host, r.config.MetricsPort, registry, r.log); err != nil {
			return err
		}
	}
	return nil
}

// answerCalls answers the kubelet, the operator and the plugin.
func (r *router) answerCalls(ctx context.Context) error {
	if r.config.ReadyPort != 0 {
		if err := pod.ServeHTTP(ctx, r.config.Host, r.config.ReadyPort, contract.ReadyPath, http.HandlerFunc(r.tellReadiness), r.log); err != nil {
			return err
		}
	}
	return control.Serve(ctx, r.config.Host, contract.ControlPort, pod.KeysIn(r.config.KeysDir), control.Handlers{
		contract.ControlProtocol: func(conn *tls.Conn) { _ = contract.Exchange(ctx, conn, &r.reports, r.obey) },
		traffic.Protocol:         r.tellTop,
	})
}

func (r *router) tellReadiness(reply http.ResponseWriter, _ *http.Request) {
	if !r.isOpen.Load() {
		http.Error(reply, "The router has no table yet, or is ending", http.StatusServiceUnavailable)
	}
}

func (r *router) obey(orders contract.Orders) error {
	if orders.UID != r.uid {
		return nil
	}
	if orders.Dismissed {
		r.isDismissed.Store(true)
	}
	r.listener.access.ordered.Store(&orders.Logins)
	if orders.Users != nil {
		r.setUsers(*orders.Users)
	}
	r.proxy.SetPlace(orders.Node, orders.Zone)
	if orders.Table != nil {
		next, err := table.Decode(orders.Table)
		if err != nil {
			r.log.Error("Cannot follow a table", "error", err)
			return err
		}
		r.proxy.SetTable(next)
	}
	r.reports.Update(func(report *contract.Report) {
		report.ShowsTable, report.Table = orders.WantsTable, nil
		if own := r.tables.latest.Load(); own != nil && orders.WantsTable {
			report.Table = own.Encode()
		}
	})
	return nil
}

func (r *router) serve(ctx context.Context, terminated <-chan struct{}, isNewPod bool) error {
	select {
	case <-r.ready:
	case <-terminated:
		return nil
	}
	if isNewPod {
		waitUntil(admissionTime, r.proxy.ReachesEveryMember)
	}
	open, stopListening := context.WithCancel(ctx)
	defer stopListening()
	if err := r.listener.open(open, r.config); err != nil {
		return err
	}
	r.isOpen.Store(true)
	r.log.Info("Serving clients", "port", r.config.Port)

	<-terminated
	r.reports.Update(func(report *contract.Report) { report.Terminating = true })
	r.log.Info("Serving until no new clients come")
	// Nodes drop the pod from the Service each in their own time, and it shows only as an end to new clients.
	delay := r.config.DrainDelay
	time.Sleep(delay)
	waitUntil(2*delay, func() bool { return r.proxy.SinceLastNewcomer() >= delay })

	stopListening()
	r.isOpen.Store(false)
	r.hold()
	r.log.Info("Closing connections for writing")
	r.proxy.Drain()
	waitUntil(r.config.Linger, r.proxy.IsDrained)
	return nil
}

// hold serves the open connections, since no client can be asked to reconnect, and some pay dearly for a closed one.
func (r *router) hold() {
	if r.config.Hold > 0 {
		r.log.Info("Serving the open connections until they close")
	}
	reached := time.Now()
	for end := time.Now().Add(r.config.Hold); time.Now().Before(end) && !r.isDismissed.Load(); time.Sleep(holdPollPeriod) {
		if r.proxy.ReachesMember() {
			reached = time.Now()
		}
		if r.listener.connected.Load() == 0 || time.Since(reached) > abandonedAfter {
			return
		}
	}
}

func waitUntil(timeout time.Duration, holds func() bool) {
	for deadline := time.Now().Add(timeout); !holds() && time.Now().Before(deadline); {
		time.Sleep(endPollPeriod)
	}
}
