package members

import (
	"cmp"
	"fmt"
	"slices"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/table"
)

func (r routing) describe(plan *Plan, cluster *routed.Cluster) {
	plan.ShowLastMove(r.table.LastMove)
	if r.table.Move != nil {
		sum, left := cluster.Progress()
		plan.Move = MoveStatus(sum)
		plan.Move.Remaining = left
	}
	for index := range r.table.Placement.Size {
		member := cachev1alpha1.Member{Index: int32(index)}
		if r.table.Placement.Has(index) {
			r.describePrimary(plan, cluster, &member)
		}
		member.Copies = r.describeCopies(index)
		plan.Members = append(plan.Members, member)
	}
}

func (r routing) describePrimary(plan *Plan, cluster *routed.Cluster, member *cachev1alpha1.Member) {
	primary := r.table.Primary(int(member.Index))
	pod := r.pod(primary.Pod)
	if pod == nil {
		return
	}
	if member.Pod = pod.Name; r.holdsUnrouted() && podstate.IsLive(pod) {
		// Its gate is closed for the old pods' sake.
		member.State = cachev1alpha1.MemberServing
	}
	fault := func(reason, format string) {
		if plan.Fault == nil {
			plan.Fault = &Fault{reason, fmt.Sprintf(format, member.Index, pod.Name)}
		}
	}
	switch report := cluster.Report(primary); {
	case report != nil && report.Stalled:
		member.State = cachev1alpha1.MemberNotReady
		plan.Wait("Member %d is waiting for its memcached to answer", member.Index)
		fault(cachev1alpha1.ReasonMemberStalled, "The memcached of member %d, in pod %s, does not answer. After 20 s of that, the pod is replaced")
	case primary.Fence != nil:
		member.State = cachev1alpha1.MemberNotReady
	case report == nil && slices.ContainsFunc(cluster.Routers, func(router contract.RouterReport) bool { return slices.Contains(router.Unreached, primary.Run) }):
		member.State = cachev1alpha1.MemberNotReady
		plan.Wait("Member %d is waiting for pod %s, which answers neither the operator nor the routers", member.Index, pod.Name)
	case report != nil && report.Overflowed:
		fault(cachev1alpha1.ReasonMemberEmptied,
			"Member %d, in pod %s, has dropped items that might be stale: more writes had failed than a router could remember. This passes in a minute")
	}
}

// describeBlockedPort is for a copy that is in good health, and that a router cannot connect to. While that router
// still has other copies, no rollout goes on to replace them.
func (r routing) describeBlockedPort(plan *Plan, cluster *routed.Cluster) {
	var copies []table.Copy
	for _, member := range r.table.Members {
		copies = append(copies, member.InSync()...)
	}
	for _, router := range cluster.Routers {
		at := slices.IndexFunc(copies, func(c table.Copy) bool {
			report := cluster.Report(c)
			return router.Blocked[c.Run] != 0 && report != nil && !report.Slow && !report.Stalled
		})
		if at < 0 {
			continue
		}
		message := fmt.Sprintf("A router cannot connect to port %d of pod %s: allow the routers to that port in your NetworkPolicies, and check the network between their nodes",
			router.Blocked[copies[at].Run], copies[at].Name)
		plan.Fault = cmp.Or(plan.Fault, &Fault{cachev1alpha1.ReasonPortBlocked, message})
		if len(router.Blocked) < len(copies) {
			plan.Wait("%s", message)
		}
	}
}

func (r routing) describeCopies(index int) (copies []cachev1alpha1.Copy) {
	add := func(c table.Copy, state cachev1alpha1.CopyState) {
		copies = append(copies, cachev1alpha1.Copy{Pod: c.Name, Node: c.Node, Zone: c.Zone, Role: r.roleOf(index, c), State: state})
	}
	for _, c := range r.table.Members[index].Copies {
		switch pod := r.pod(c.Pod); {
		case c.Fence != nil:
			add(c, cachev1alpha1.CopyAway)
		case c.Filling:
			add(c, cachev1alpha1.CopyFilling)
		case c.Leaving || pod == nil || !podstate.IsLive(pod):
			add(c, cachev1alpha1.CopyLeaving)
		default:
			add(c, cachev1alpha1.CopyInSync)
		}
	}
	for _, away := range r.table.Members[index].Absent {
		add(away.Copy, cachev1alpha1.CopyAway)
	}
	return copies
}

func (r routing) describeShortage(plan *Plan, cluster *routed.Cluster, decision routed.Decision) {
	if r.Copies == 1 {
		return
	}
	var short []int
	for index := range r.Size {
		if !r.table.Placement.Has(index) || len(r.table.Members[index].InSync()) < r.Copies {
			short = append(short, index)
		}
	}
	lack := fmt.Sprintf("Fewer than %d copies are in sync for %s", r.Copies, contract.NameMembers(short))
	if len(short) > 0 {
		plan.Shortage = &Fault{cachev1alpha1.ReasonRefilling, lack}
	}
	switch at := slices.IndexFunc(cluster.Servers, func(s routed.Server) bool { return s.IsTooOld() && s.Fate == routed.Running && !s.Outdated }); {
	case at >= 0 && plan.Fault == nil:
		old := cluster.Servers[at]
		plan.Fault = &Fault{cachev1alpha1.ReasonInvalidSpec, fmt.Sprintf("spec.router.copies %s. Pod %s runs %s", resources.TooOldForCopies, old.Name, old.Report.TooOld)}
		if len(short) > 0 {
			plan.Shortage = plan.Fault
		}
	case decision.TooFewNodes && len(short) > 0:
		plan.Shortage = &Fault{cachev1alpha1.ReasonTooFewNodes, lack + ", since a member's copies never share a node: add nodes, or lower spec.router.copies"}
	}
}

// Unsecured adds up the routers' counts, also of those that only serve their open connections.
func (s State) Unsecured() (sum contract.Unsecured) {
	for _, report := range s.Reports {
		if report.Router != nil {
			sum.NoLogin, sum.NoTLS = sum.NoLogin+report.Router.Unsecured.NoLogin, sum.NoTLS+report.Router.Unsecured.NoTLS
		}
	}
	return sum
}
