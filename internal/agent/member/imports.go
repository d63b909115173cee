package member

import (
	"context"
	"slices"

	"github.com/example/memcached-operator/internal/agent/oldserver"
	"github.com/example/memcached-operator/internal/contract"
)

// importing is a run's connections to old servers.
type importing struct {
	oldLinks []*oldLink
	// inspector is set while the table has this run look at the servers of the epoch inspected.
	inspector      *oldserver.Inspector
	inspected      int64
	stopInspecting context.CancelFunc
}

// oldAccess may be called from any goroutine.
func (m *member) oldAccess() contract.OldAccess {
	if given := m.access.Load(); given != nil {
		return *given
	}
	return contract.OldAccess{}
}

func (r *run) resumeOldLinks() {
	r.oldLinks = slices.DeleteFunc(r.oldLinks, func(l *oldLink) bool { return l.ctx.Err() != nil })
	for _, l := range r.oldLinks {
		if l.conn.isPaused {
			// Its silence is not its own.
			r.replica.OldProgressed(l.known)
		}
		l.conn.resume()
	}
}

func (r *run) followInspection() {
	current := r.replica.Table()
	listed := current.Inspected()
	isWanted := listed != nil && current.Inspector == r.replica.Run
	if r.inspector != nil && (!isWanted || listed.Since != r.inspected) {
		r.stopInspecting()
		r.inspector = nil
	}
	if isWanted && r.inspector == nil {
		ctx, stop := context.WithCancel(r.ctx)
		r.inspector, r.inspected, r.stopInspecting = oldserver.Inspect(ctx, *listed, current.Proposed != nil || !current.IsCopying(), r.member.oldAccess), listed.Since, stop
	}
}

func (r *run) reportImport(report *contract.ReplicaReport) {
	if r.inspector != nil {
		report.Inspection = new(r.inspector.Report())
	}
	if report.Import == nil || len(report.Import.Down) == 0 {
		return
	}
	if at := slices.IndexFunc(r.oldLinks, func(l *oldLink) bool { return l.fault != nil }); at >= 0 {
		report.Import.Fault = r.oldLinks[at].fault
	}
}
