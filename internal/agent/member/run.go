package member

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/table"
)

// run is one run of a memcached, and the replica.Host of its replica.
type run struct {
	*pipeline
	replica  *replica.Replica
	greeting contract.Greeting
	// settings are memcached's.
	settings map[string]string
	// tooOld is memcached's version, where that cannot be told an item's CAS value.
	tooOld string
	log    *slog.Logger
	// client is for other goroutines.
	client *memcached.Client
	// disk is nil without extstore.
	disk *disk
	// ctx ends with the run, and lost is then told why.
	ctx  context.Context //nolint:containedctx // It is the run's lifetime.
	stop context.CancelFunc
	lost func(cause error)

	links   map[replica.Link]*link
	dialers map[table.Run]context.CancelFunc
	// epoch is that of the table by which the dialers were chosen.
	epoch int64

	stopListing context.CancelFunc
	// blocked is why its keys cannot be listed, or "".
	blocked string
	// noticed is when an adopted run was first heard to have a short notice, or 0.
	noticed time.Duration
	intake
	importing
}

// openRun connects to a memcached. It may be called from any goroutine.
func (m *member) openRun(ctx context.Context, id table.Run, greeting contract.Greeting, client *memcached.Client) (*run, error) {
	stats, err := client.Stats(ctx, "")
	if err != nil {
		return nil, err
	}
	settings, err := client.Stats(ctx, "settings")
	if err != nil {
		return nil, err
	}
	greeting.Version, greeting.Extstore = stats["version"], stats["extstore_limit_maxbytes"] != ""
	conn, err := pod.OpenMemcached(ctx, client)
	if err != nil {
		return nil, err
	}
	r := &run{
		pipeline: newPipeline(m, conn), greeting: greeting, settings: settings, log: m.log.With("run", id), client: client, stopListing: func() {},
		links: map[replica.Link]*link{}, dialers: map[table.Run]context.CancelFunc{},
	}
	if limit, _ := strconv.ParseInt(settings["maxbytes"], 10, 64); greeting.Extstore {
		r.disk = &disk{client: client, limitMiB: limit / memcached.MiB, itemAge: settings["ext_item_age"], automove: settings["slab_automove"]}
	}
	if !memcached.IsAtLeast(greeting.Version, memcached.OldestForCopies) {
		r.tooOld = greeting.Version
	}
	r.ctx, r.stop = context.WithCancel(ctx)
	r.tokens, r.isExtstore, r.lacksCAS = wire.Tokens(greeting.Instance), greeting.Extstore, r.tooOld != ""
	options := replica.Options{Run: id, Tokens: greeting.Instance, MoveTimeout: m.config.MoveTimeout, HasItems: greeting.Host != "", LacksCAS: r.lacksCAS}
	r.replica = replica.New(options, r, m.clock())
	r.complete, r.fail = r.replica.Complete, r.end
	return r, nil
}

func (m *member) addRun(r *run) error {
	if err := m.poller.Add(r.Socket, r.pipeline, socket.Readable); err != nil {
		r.Stream.Close(&m.pool)
		return err
	}
	m.runs = append(m.runs, r)
	if m.readClock(); m.ordered != nil {
		r.replica.SetTable(m.ordered)
	}
	return nil
}

// end is for good: what became of the commands in the pipeline is not known.
func (r *run) end(cause error) {
	if !r.IsOpen() {
		return
	}
	r.stop()
	r.Reset(&r.member.pool)
	for _, l := range r.links {
		l.close((*socket.Stream).Linger)
	}
	for _, l := range r.oldLinks {
		l.Stop()
	}
	if m := r.member; r != m.runs[0] {
		m.runs = slices.DeleteFunc(slices.Clone(m.runs), func(other *run) bool { return other == r })
	}
	r.lost(cause)
}

func (r *run) advance() {
	if r.resume(); !r.IsOpen() {
		return
	}
	r.resumeOldLinks()
	r.replica.Advance()
	if now := r.replica.Table(); now.Epoch != r.epoch {
		r.epoch = now.Epoch
		index, _ := now.Find(r.replica.Run)
		r.log.Info("Taking up a table", "epoch", now.Epoch, "member", index, "members", now.Placement.Count(), "moving", now.Move != nil)
		r.syncDialers()
		r.followInspection()
		if r == r.member.runs[0] {
			r.member.sizer.follow(now, r.replica.Run)
		}
	}
	r.watchIntake()
	for _, l := range r.oldLinks {
		l.conn.flush()
	}
	r.flush()
}

// hasUnread reports whether replies that were left for want of room can be read now.
func (r *run) hasUnread() bool {
	return r.mayResume() || slices.ContainsFunc(r.oldLinks, func(l *oldLink) bool { return l.conn.mayResume() })
}

func (r *run) report() contract.ReplicaReport {
	report := r.replica.Report()
	report.Pod, report.TooOld = r.greeting.UID, r.tooOld
	r.reportImport(&report)
	if report.Move.Began != 0 {
		report.Move.Blocked, report.Move.Evicted = r.blocked, r.evicted
		report.IsCounting = r.replica.IsFilling() && r.countedEpoch != report.Epoch
	}
	return report
}

func (r *run) Send(to replica.Link, message peer.Message) {
	if l := r.links[to]; l != nil {
		l.send(message)
	}
}

func (r *run) Close(name replica.Link) {
	if l := r.links[name]; l != nil {
		l.close((*socket.Stream).Reset)
	}
}
