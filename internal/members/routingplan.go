package members

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

// planRouted leaves the table to package routed, and plans the pods around it:
//
//  1. A pod is enlisted once the operator hears it, and only then gets a table. So a lost table is known to
//     be with enlisted pods alone.
//  2. A pod's gate opens when it is in sync. When the table is as it should be, one spare's gate opens, and
//     the Deployment ends an old pod.
//  3. A pod that hangs is killed, since its probes still pass.
func planRouted(state State) (plan Plan) {
	r := state.routing()
	if state.Table == nil {
		plan.Wait("The cache has no table")
		return plan
	}
	plan.TableLags = r.table == nil && max(r.highestEpoch, r.WrittenEpoch) > 0
	cluster := r.cluster(&plan)
	r.enlist(&plan)
	// A router may have a later table than any member, and has not been asked for it yet.
	if r.table == nil && slices.ContainsFunc(r.routers, func(pod *corev1.Pod) bool { return r.Reports[pod.UID].UID != "" && !r.hears(pod) }) {
		plan.Wait("The pods are being asked for their table")
		return plan
	}
	r.follow(&plan, routed.Decide(cluster))
	r.planPods(&plan)
	if r.table == nil {
		return plan
	}
	r.describe(&plan, &cluster)

	spares := slices.DeleteFunc(slices.Clone(r.servers), func(pod *corev1.Pod) bool {
		index, _ := r.inTable(pod)
		return index >= 0 || !podstate.IsLive(pod) || !IsEnlisted(pod) || !r.hears(pod) || !HasStarted(pod)
	})
	if plan.Waiting == "" && len(spares) > 0 && !slices.ContainsFunc(spares, IsGateOpen) {
		plan.Propose(&Step{Action: OpenGate, Pod: spares[0], Why: "the table is settled, so the rollout may go on"})
	}
	return plan
}

func (r routing) enlist(plan *Plan) {
	for _, pod := range slices.Concat(r.servers, r.routers) {
		if _, answers := r.Reports[pod.UID]; answers && pod.Annotations[cachev1alpha1.OriginAnnotation] != r.Origin.Record(pod) {
			plan.Propose(&Step{Action: Enlist, Pod: pod, Origin: r.Origin, Why: "it is about to get a table"})
		}
	}
}

func (r routing) pod(uid string) *corev1.Pod {
	return First(r.Pods, func(pod *corev1.Pod) bool { return string(pod.UID) == uid })
}

func (r routing) follow(plan *Plan, decision routed.Decision) {
	if decision.Table != nil {
		plan.Propose(&Step{Action: SaveTable, ConfigMap: r.Table, Table: decision.Table.Encode(), Epoch: decision.Table.Epoch, Moved: decision.Moved, Why: decision.Why})
	}
	if decision.Evict != nil {
		plan.Propose(&Step{Action: Delete, Pod: r.pod(decision.Evict.Pod), Why: "its member is gone, and another has no pod"})
	}
	if decision.Recheck > 0 {
		plan.RecheckIn(decision.Recheck)
	}
	unheard := First(r.servers, func(pod *corev1.Pod) bool {
		return decision.NeedsPod && r.isStarting(pod) && HasStarted(pod) && !r.hears(pod)
	})
	if decision.Silent != nil {
		unheard = r.pod(decision.Silent.Pod)
	}
	if unheard != nil {
		plan.Wait("%s", routed.Unheard(unheard.Name)+SidecarNote(unheard))
	}
	plan.Wait("%s", decision.Waiting)
}

func (r routing) planPods(plan *Plan) {
	for _, pod := range r.Pods {
		index, own := r.inTable(pod)
		replica := replicaOf(r.Reports[pod.UID], pod.UID)
		switch {
		case !podstate.IsLive(pod):
		case r.Origin.IsLeftover(pod):
			plan.Propose(&Step{Action: Delete, Pod: pod, Why: "it is an earlier cache's"})
		case replica != nil && replica.Hung || r.isUnresponsive(plan, pod):
			plan.Propose(&Step{Action: Kill, Pod: pod, Why: "it has stopped answering"})
		case r.Reports[pod.UID].Terminating:
			plan.Propose(&Step{Action: Delete, Pod: pod, Why: "its node is ending it"})
		case resources.IsFrozen(pod):
			if r.table != nil && index < 0 && ClaimedAt(pod) != 0 {
				plan.Propose(&Step{Action: Delete, Pod: pod, Why: "a pod of the update has its items"})
			}
		case index >= 0 && !r.IsClaimedFor(pod, index):
			plan.Propose(&Step{Action: Claim, Pod: pod, Member: index, Origin: r.Origin, Why: "it is in the table"})
		case index >= 0 && !own.Filling && own.Fence == nil && !IsGateOpen(pod) && !r.hasReplacedOldPod():
			plan.Propose(&Step{Action: OpenGate, Pod: pod, Member: index, Why: "it is a member"})
		}
	}
}

// hasReplacedOldPod is true while one is still to be deleted. Until then the Deployment might end another.
func (r routing) hasReplacedOldPod() bool {
	return slices.ContainsFunc(r.oldServers, func(pod *corev1.Pod) bool {
		index, _ := r.inTable(pod)
		return podstate.IsLive(pod) && index < 0 && ClaimedAt(pod) != 0
	})
}

func (r routing) describe(plan *Plan, cluster *routed.Cluster) {
	plan.ShowLastMove(r.table.LastMove)
	if r.table.Move != nil {
		sum, left := cluster.Progress()
		plan.Move = MoveStatus(sum)
		plan.Move.Remaining = left
	}
	for index := range r.table.Placement.Size {
		member := cachev1alpha1.Member{Index: int32(index)} //nolint:gosec // The size is 256 at most.
		if r.table.Placement.Has(index) {
			r.describePrimary(plan, cluster, &member)
		}
		plan.Members = append(plan.Members, member)
	}
}

func (r routing) describePrimary(plan *Plan, cluster *routed.Cluster, member *cachev1alpha1.Member) {
	primary := r.table.Primary(int(member.Index))
	pod := r.pod(primary.Pod)
	if pod == nil {
		return
	}
	member.Pod = pod.Name
	fault := func(reason, format string) {
		if plan.Fault == nil {
			plan.Fault = &Fault{reason, fmt.Sprintf(format, member.Index, pod.Name)}
		}
	}
	switch report := cluster.Report(primary); {
	case report != nil && report.Stalled:
		member.State = cachev1alpha1.MemberNotReady
		plan.Wait("Member %d is waiting for its memcached to answer", member.Index)
		fault(cachev1alpha1.ReasonMemberStalled, "The memcached of member %d, in pod %s, does not answer. After 20 s of that, the pod is replaced, empty")
	case primary.Fence != nil:
		member.State = cachev1alpha1.MemberNotReady
	case report != nil && report.Overflowed:
		fault(cachev1alpha1.ReasonMemberEmptied,
			"Member %d, in pod %s, has dropped items that might be stale: more writes had failed than a router could remember. This passes in a minute")
	}
}
