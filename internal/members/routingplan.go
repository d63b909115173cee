package members

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/table"
)

// planRouted leaves the table to package routed, and plans the pods around it:
//
//  1. A pod is enlisted once the operator hears it, and only then gets a table. So a lost table is known to
//     be with enlisted pods alone.
//  2. A pod's gate opens when it is in sync. When the table is as it should be, one spare's gate opens, and
//     the Deployment ends an old pod. With copies, the gate of one that is filling or away closes again.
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
	decision := routed.Decide(cluster)
	r.follow(&plan, decision)
	r.planPods(&plan)
	if r.table == nil {
		return plan
	}
	r.describe(&plan, &cluster)
	r.describeBlockedPort(&plan, &cluster)
	r.describeShortage(&plan, &cluster, decision)
	r.describeImport(&plan, &cluster)
	if plan.Waiting == "" && !r.holdsUnrouted() {
		r.admitSpares(&plan, &cluster)
	}
	return plan
}

// admitSpares opens the gates of those that stay spare for want of nodes, and of one more, which lets a rollout go on.
func (r routing) admitSpares(plan *Plan, cluster *routed.Cluster) {
	var closed []*corev1.Pod
	admitted, hasCapableCopy := 0, false
	for _, pod := range r.servers {
		switch index, _ := r.inTable(pod); {
		case !podstate.IsLive(pod):
		case index >= 0 || IsGateOpen(pod):
			admitted, hasCapableCopy = admitted+1, hasCapableCopy || index >= 0 && r.tooOld(pod) == ""
		case IsEnlisted(pod) && r.hears(pod) && HasStarted(pod) && r.table.FindAbsent(string(pod.UID)) < 0:
			closed = append(closed, pod)
		}
	}
	// A rollout to a memcached that cannot keep copies must not cost those that there are.
	spare := First(closed, func(pod *corev1.Pod) bool { return r.Copies == 1 || !hasCapableCopy || r.tooOld(pod) == "" })
	if spare == nil || admitted > r.Size*r.Copies {
		return
	}
	if r.Copies > 1 && admitted == r.Size*r.Copies {
		r.chooseReplaced(plan, cluster, spare)
	}
	plan.Propose(&Step{Action: OpenGate, Pod: spare, Why: "the table is settled, so the rollout may go on"})
}

// chooseReplaced has the Deployment end the old pod whose place the spare can take. It knows nothing of members.
func (r routing) chooseReplaced(plan *Plan, cluster *routed.Cluster, spare *corev1.Pod) {
	var old []string
	for _, pod := range r.servers {
		if podstate.IsLive(pod) && pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != spare.Labels[appsv1.DefaultDeploymentUniqueLabelKey] {
			old = append(old, string(pod.UID))
		}
	}
	chosen := r.pod(cluster.NextToReplace(string(spare.UID), old))
	for _, pod := range r.servers {
		switch isPreferred := pod.Annotations[corev1.PodDeletionCost] == preferredCost; {
		case pod == chosen && !isPreferred:
			plan.Propose(&Step{Action: Prefer, Pod: pod, Why: "the spare suits its member"})
		case pod != chosen && isPreferred && podstate.IsLive(pod):
			plan.Propose(r.label(pod))
		}
	}
}

func (r routing) tooOld(pod *corev1.Pod) (version string) {
	if replica := replicaOf(r.Reports[pod.UID], pod.UID); replica != nil {
		return replica.TooOld
	}
	return ""
}

// label is the step that makes a pod's labels tell its place in the table.
func (r routing) label(pod *corev1.Pod) *Step {
	index, own := r.inTable(pod)
	if index < 0 {
		return &Step{Action: Release, Pod: pod, Why: "it is in no member"}
	}
	return &Step{Action: Claim, Pod: pod, Member: index, Role: r.roleOf(index, own), Origin: r.Origin, Why: "it is in the table"}
}

func (r routing) isLabelled(pod *corev1.Pod) bool {
	index, own := r.inTable(pod)
	if index < 0 {
		return pod.Labels[cachev1alpha1.MemberLabel] == ""
	}
	return r.IsClaimedFor(pod, index) && pod.Labels[cachev1alpha1.RoleLabel] == string(r.roleOf(index, own))
}

func (r routing) roleOf(index int, c table.Copy) cachev1alpha1.CopyRole {
	if r.table.Placement.Has(index) && r.table.Primary(index).Run == c.Run {
		return cachev1alpha1.RolePrimary
	}
	return cachev1alpha1.RoleFollower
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

// SaveDecision is the step that stores a decision's table.
func SaveDecision(in *corev1.ConfigMap, decision routed.Decision) *Step {
	return &Step{
		Action: SaveTable, ConfigMap: in, Table: decision.Table.Encode(), Epoch: decision.Table.Epoch,
		Moved: decision.Moved, CopyFailed: decision.CopyFailed, Why: decision.Why,
	}
}

func (r routing) follow(plan *Plan, decision routed.Decision) {
	if decision.Table != nil {
		plan.Propose(SaveDecision(r.Table, decision))
	}
	if decision.Evict != nil {
		plan.Propose(&Step{Action: Delete, Pod: r.pod(decision.Evict.Pod), Why: decision.EvictWhy})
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
		index, _ := r.inTable(pod)
		replica := replicaOf(r.Reports[pod.UID], pod.UID)
		switch {
		case !podstate.IsLive(pod):
		case r.Origin.IsLeftover(pod):
			plan.Propose(&Step{Action: Delete, Pod: pod, Why: "it is an earlier cache's"})
		case replica != nil && replica.Hung || r.isUnresponsive(plan, pod):
			plan.Propose(&Step{Action: Kill, Pod: pod, Why: "it has stopped answering"})
		case r.Reports[pod.UID].Terminating && index >= 0 && pod.Annotations[cachev1alpha1.EndedByNodeAnnotation] == "":
			plan.Propose(&Step{Action: MarkEndedByNode, Pod: pod, Why: "it has had SIGTERM, and is not deleted"})
		case r.Reports[pod.UID].Terminating:
			plan.Propose(&Step{Action: Delete, Pod: pod, Why: "its node is ending it"})
		case resources.IsFrozen(pod):
			if r.table != nil && index < 0 && ClaimedAt(pod) != 0 {
				plan.Propose(&Step{Action: Delete, Pod: pod, Why: "a pod of the update has its items"})
			}
		case r.table == nil:
		case !r.isLabelled(pod):
			plan.Propose(r.label(pod))
		default:
			r.planGate(plan, pod)
		}
	}
}

func (r routing) planGate(plan *Plan, pod *corev1.Pod) {
	switch index, own := r.inTable(pod); {
	case r.Copies > 1 && IsGateOpen(pod) && (own.Filling || r.table.FindAbsent(string(pod.UID)) >= 0):
		plan.Propose(&Step{Action: CloseGate, Pod: pod, Why: "it is not in sync"})
	case index >= 0 && !own.Filling && own.Fence == nil && !IsGateOpen(pod) && !r.hasReplacedOldPod() && !r.holdsUnrouted():
		plan.Propose(&Step{Action: OpenGate, Pod: pod, Member: index, Why: "it is a member"})
	}
}

// hasReplacedOldPod is true while one is still to be deleted. Until then the Deployment might end another.
func (r routing) hasReplacedOldPod() bool {
	return slices.ContainsFunc(r.oldServers, func(pod *corev1.Pod) bool {
		index, _ := r.inTable(pod)
		return podstate.IsLive(pod) && index < 0 && ClaimedAt(pod) != 0
	})
}
