package members

import (
	"fmt"
	"slices"
	"strings"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/table"
)

// ImportState is how an import stands.
type ImportState struct {
	cachev1alpha1.ImportStatus
	// IsReady is true once the step that was asked for is whole. Fault words that, or what it waits for.
	IsReady bool
	Fault
}

func (s *ImportState) say(reason, format string, args ...any) {
	s.Fault = Fault{reason, fmt.Sprintf(format, args...)}
}

func named(servers *table.OldServers, indexes []int) (addresses []string) {
	for index, address := range servers.Addresses {
		if slices.Contains(indexes, index) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (r routing) describeImport(plan *Plan, cluster *routed.Cluster) {
	current, inspection := r.table.Import, cluster.Inspection()
	if r.Import == nil && current == nil {
		return
	}
	state := &ImportState{}
	state.Step, state.Connected, state.Writers = cachev1alpha1.ImportChecking, inspection.Connected, inspection.Writers
	if inspected := r.table.Inspected(); inspected != nil {
		state.Unwatched = named(inspected, inspection.Unwatched)
	}
	fault := inspection.Fault
	if current != nil {
		if down := r.addImportCounts(state, cluster); fault == nil {
			fault = down
		}
	}
	if fault != nil && plan.Fault == nil {
		plan.Fault = &Fault{string(fault.Kind), fault.Text}
	}
	switch plan.Import = state; {
	case r.Import == nil && current.AwaitsCopy:
		state.say(cachev1alpha1.ReasonEnding, "The import ends after its copy, which waits until nobody else uses the old servers and their keys fit the client. "+
			"To end it with an empty cache, put spec.import back with step Forward, and remove it again")
	case r.Import == nil:
		state.say(cachev1alpha1.ReasonEnding, "The import ends once the copy and any move are done. Keep the old servers until then")
	case fault != nil:
		state.say(string(fault.Kind), "%s", fault.Text)
	case r.table.Updating:
		state.say(cachev1alpha1.ReasonChecking, "The import begins once the cache has taken its update")
	case current == nil || !current.Equal(&r.Import.OldServers):
		state.say(cachev1alpha1.ReasonChecking, "The old servers are being checked")
	case r.Import.Copies:
		r.describeCopy(state)
	case cluster.IsForwarding():
		state.IsReady = true
		state.say(cachev1alpha1.ReasonForwarding, "The old servers answer every request. Move the clients to this cache, and then set spec.import.step to Copy")
	default:
		state.say(cachev1alpha1.ReasonChecking, "The members are taking up Forward")
	}
}

// addImportCounts returns why an old server is down, or nil.
func (r routing) addImportCounts(state *ImportState, cluster *routed.Cluster) (fault *contract.ImportFault) {
	servers := &r.table.Import.OldServers
	state.Step, state.Unlisted = cachev1alpha1.ImportForward, named(servers, r.table.Import.Unlisted)
	if r.table.IsCopying() {
		state.Step = cachev1alpha1.ImportCopy
	}
	for _, server := range cluster.Servers {
		if index, _ := r.table.FindPod(server.Pod); index < 0 || server.Report == nil || server.Report.Import == nil {
			continue
		}
		report := server.Report.Import
		state.Items, state.Remaining, state.Dropped = state.Items+report.Counts.Items, state.Remaining+report.Counts.Left, state.Dropped+report.Counts.NoRoom
		switch down := named(servers, report.Down); {
		case fault != nil:
		case report.Fault != nil:
			fault = report.Fault
		case len(down) > 0:
			fault = &contract.ImportFault{Kind: contract.Unreachable, Text: fmt.Sprintf("Old server %s does not answer pod %s, so writes of its keys fail", down[0], server.Name)}
		}
		if fault != nil && report.Overflowed {
			return &contract.ImportFault{Kind: fault.Kind, Text: fault.Text + ". More writes have failed than can be remembered: empty it before it is back"}
		}
	}
	var hits contract.HitCounts
	for _, router := range cluster.Routers {
		hits.Members, hits.OldServers = hits.Members+router.Hits.Members, hits.OldServers+router.Hits.OldServers
	}
	if all := hits.Members + hits.OldServers; all > 0 && r.table.IsCopying() {
		state.HitsFromOldServersPercent = new(int32((100*hits.OldServers + all/2) / all)) //nolint:gosec // It is 100 at most.
	}
	return fault
}

func (r routing) describeCopy(state *ImportState) {
	switch {
	case len(state.Writers) > 0:
		state.say(cachev1alpha1.ReasonOthersWriting, "Copy is waiting, since others still use the old servers: %s. Move them to this cache", strings.Join(state.Writers, ", "))
	case !r.table.IsCopying():
		state.say(cachev1alpha1.ReasonOthersWriting, "Copy begins once nobody else has used the old servers for 10 s")
	case !r.table.Import.Copied:
		state.say(cachev1alpha1.ReasonCopying, "%d items have been copied, and %d are listed to go", state.Items, state.Remaining)
	case len(state.Unlisted) > 0:
		share := "There have been no recent hits"
		if percent := state.HitsFromOldServersPercent; percent != nil {
			share = fmt.Sprintf("%d%% of hits still come from the old servers", *percent)
		}
		state.say(cachev1alpha1.ReasonFillingFromReads,
			"Old server %s cannot list its keys, so the cache fills as clients use them. %s. Remove spec.import when that is low enough", state.Unlisted[0], share)
	case len(state.Connected) > 0:
		state.IsReady = true
		state.say(cachev1alpha1.ReasonCopied, "The items are copied. Before the import ends, move the clients that are still connected to the old servers: %s",
			strings.Join(state.Connected, ", "))
	default:
		state.IsReady = true
		state.say(cachev1alpha1.ReasonCopied, "The items are copied, and the old servers are kept current until the import ends")
	}
}
