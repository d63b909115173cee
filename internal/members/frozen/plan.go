package frozen

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

const (
	// A pod that holds up a move is deleted after so long on a silent node, or so many restarts.
	stuckAfter        = time.Minute
	crashLoopRestarts = 2
	// startAllowance is how long a shrink waits for a vacant member's pod, which would take its share of the items.
	startAllowance = 30 * time.Second
)

// planRouted plans by these rules:
//
//  1. A router is enlisted before it gets a table. From then on the table waits for it, until it has stopped or is lost.
//  2. A pod that has stopped or is lost leaves the table at once, and its member is vacant.
//  3. When the table differs from the pods that there should be, spares are claimed and a move begins. It
//     goes on to its next phase when every pod has taken up the last, and ends when the old homes are clear
//     and the new ones hold no lease. One whose new homes are all lost turns back.
//  4. A pod's gate opens when it is a member. When the table is settled and whole, one spare's gate opens,
//     and the Deployment ends an old pod.
//  5. A pod that has left the table is deleted, once no router uses it. It never returns with its items.
func planRouted(state members.State) (plan members.Plan) {
	r := newRouting(state)
	plan.TableLags = r.highestEpoch > r.table.Epoch
	for index, pod := range r.table.Members {
		member := cachev1alpha1.Member{Index: int32(index)}
		if server := r.server(pod.UID); server != nil {
			member.Pod = server.Name
		}
		plan.Members = append(plan.Members, member)
	}
	if state.Table == nil {
		plan.Wait("The cache has no table")
		return plan
	}
	r.showMoves(&plan)
	r.planPods(&plan)
	r.planTable(&plan)

	spares := r.spares()
	if plan.Waiting == "" && len(spares) > 0 && !slices.ContainsFunc(spares, members.IsGateOpen) {
		plan.Propose(&members.Step{Action: members.OpenGate, Pod: spares[0], Why: "the table is settled, so the rollout may go on"})
	}
	return plan
}

func (r routing) planPods(plan *members.Plan) {
	for _, pod := range r.Pods {
		if !resources.IsFrozen(pod) {
			continue
		}
		if !podstate.IsLive(pod) {
			if left := members.WaitFor(pod, r.Now); left > 0 {
				plan.RecheckIn(left)
			}
			continue
		}
		member := slices.IndexFunc(r.table.Members, func(entry Pod) bool { return entry.UID == string(pod.UID) })
		switch {
		case r.Origin.IsLeftover(pod):
			plan.Propose(&members.Step{Action: members.Delete, Pod: pod, Why: "it is an earlier cache's"})
		case r.Reports[pod.UID].Terminating:
			plan.Propose(&members.Step{Action: members.Delete, Pod: pod, Why: "its node is ending it"})
		case members.IsRouter(pod):
			if members.TakesControl(pod) && pod.Annotations[cachev1alpha1.OriginAnnotation] != r.Origin.Record(pod) {
				plan.Propose(&members.Step{Action: members.Enlist, Pod: pod, Origin: r.Origin, Why: "it is about to get a table"})
			}
		case r.hasLeft(pod) && r.routersEpoch() == r.table.Epoch:
			plan.Propose(&members.Step{Action: members.Delete, Pod: pod, Why: "it has left the table"})
		case member >= 0 && !r.IsClaimedFor(pod, member):
			plan.Propose(&members.Step{Action: members.Claim, Pod: pod, Member: member, Origin: r.Origin, Epoch: r.table.Epoch - 1, Why: "its labels were changed"})
		case member >= 0 && !members.IsGateOpen(pod):
			plan.Propose(&members.Step{Action: members.OpenGate, Pod: pod, Member: member, Why: "it is a member"})
		}
	}
}

func (r routing) planTable(plan *members.Plan) {
	current := r.table
	current.Members, current.Next = r.stillThere(current.Members), r.stillThere(current.Next)
	switch laggard := r.laggard(); {
	case r.table.Epoch == 0:
		r.save(plan, Table{Phase: Settled}, members.Step{})
	case current.Phase == Announce && countVacant(current.Next) > countVacant(r.table.Next):
		// Nothing has been stored at a new home yet.
		r.save(plan, Table{Phase: Settled, Members: current.Members}, members.Step{Why: "A move was called off, since one of its new pods is gone"})
	case !slices.Equal(current.Members, r.table.Members) || !slices.Equal(current.Next, r.table.Next):
		r.save(plan, current, members.Step{Why: "A member's pod has stopped, is lost or has a new address, so its items are gone"})
	case laggard != nil:
		plan.Wait("%s", r.describeWait(laggard, "take up the table"))
		r.planStuck(plan, laggard)
	case current.Phase == Announce:
		current.Phase = Move
		r.save(plan, current, members.Step{})
	case current.Phase == Move:
		r.planEndOfMove(plan)
	default:
		if next, claimed := r.planNext(plan); claimed && !slices.Equal(next, current.Members) {
			r.save(plan, Table{Phase: Announce, Members: current.Members, Next: next, Began: r.nameMove()}, members.Step{})
		}
	}
}

// save proposes the next table. news has what users should hear of it.
func (r routing) save(plan *members.Plan, table Table, news members.Step) {
	table.Epoch, table.LastMove = r.table.Epoch+1, cmp.Or(news.Moved, r.table.LastMove)
	if r.table.Epoch == 0 {
		// Pods may have a table that was lost, and take up only a later one.
		table.Epoch = max(r.Now.UnixMilli(), r.highestEpoch+1)
	}
	plan.Wait("The routers are taking up a new table")
	plan.Propose(&members.Step{Action: members.SaveTable, ConfigMap: r.Table, Table: table.encode(), Moved: news.Moved, Why: news.Why})
}

func countVacant(entries []Pod) int {
	return len(slices.DeleteFunc(slices.Clone(entries), func(entry Pod) bool { return !entry.Vacant() }))
}

// planStuck deletes a pod that holds up a move and will not answer: it is in a crash loop, or tolerates
// its lost node for good. Even the rollout that would fix it needs a move.
func (r routing) planStuck(plan *members.Plan, laggard *corev1.Pod) {
	isChangeDue := r.table.Phase != Settled || len(r.table.Members) > r.Size || len(r.spares()) > 0
	if !isChangeDue || !podstate.IsLive(laggard) {
		return
	}
	container := members.CacheContainer(laggard)
	isStuck := container.State.Waiting != nil && container.RestartCount >= crashLoopRestarts
	if since, silent := podstate.NodeSilentSince(laggard); silent {
		left := since.Add(stuckAfter).Sub(r.Now)
		if isStuck = left <= 0; !isStuck {
			plan.RecheckIn(left)
		}
	}
	if isStuck {
		plan.Propose(&members.Step{Action: members.Delete, Pod: laggard, Why: "it holds up a move"})
	}
}

// planNext returns the members that there should be, as far as there are pods for them, and whether all
// of those are claimed.
func (r routing) planNext(plan *members.Plan) (next []Pod, claimed bool) {
	spares := r.spares()
	// The Deployment has counted on a spare whose gate is open, so that one goes first.
	slices.SortStableFunc(spares, func(a, b *corev1.Pod) int {
		return cmp.Compare(rank(!members.IsGateOpen(a)), rank(!members.IsGateOpen(b)))
	})
	next = slices.Clone(r.table.Members[:min(r.Size, len(r.table.Members))])
	// A vacant member serves nothing until its move has ended, so it shares that with no items.
	vacant := countVacant(next) > 0
	if vacant && (len(spares) > 0 || r.expectsSpare(plan)) {
		next = slices.Clone(r.table.Members)
	}
	for index := range r.Size {
		if index < len(next) && !next[index].Vacant() {
			if pod := r.server(next[index].UID); vacant || podstate.IsLive(pod) {
				continue
			}
		} else if index >= len(next) && vacant {
			break
		}
		if len(spares) == 0 {
			plan.Wait("%s", r.describeVacancy(index))
			continue
		}
		// A spare that is claimed already keeps its member where it can.
		at := max(0, slices.IndexFunc(spares, func(spare *corev1.Pod) bool { return r.IsClaimedFor(spare, index) }))
		spare := spares[at]
		if spares = slices.Delete(spares, at, at+1); !r.IsClaimedFor(spare, index) || members.ClaimedAt(spare) != r.table.Epoch {
			plan.Wait("Member %d is taking pod %s", index, spare.Name)
			plan.Propose(&members.Step{Action: members.Claim, Pod: spare, Member: index, Origin: r.Origin, Epoch: r.table.Epoch, Why: "the member needs a pod"})
			return nil, false
		}
		if index == len(next) {
			next = append(next, Pod{})
		}
		next[index] = Pod{UID: string(spare.UID), IP: spare.Status.PodIP, Node: spare.Spec.NodeName}
	}
	return next, true
}

// expectsSpare is true while a new pod may be about to start.
func (r routing) expectsSpare(plan *members.Plan) bool {
	return slices.ContainsFunc(r.servers, func(pod *corev1.Pod) bool {
		left := pod.CreationTimestamp.Add(startAllowance).Sub(r.Now)
		if !r.isUnused(pod) || left <= 0 {
			return false
		}
		plan.RecheckIn(left)
		return true
	})
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

func (r routing) describeWait(pod *corev1.Pod, what string) string {
	if _, answers := r.Reports[pod.UID]; answers {
		return fmt.Sprintf("Waiting for pod %s to %s", pod.Name, what)
	}
	return fmt.Sprintf("Waiting for pod %s to answer the operator. If it runs, allow the operator's pods to its port %d", pod.Name, contract.ControlPort) + members.SidecarNote(pod)
}

func (r routing) describeVacancy(index int) string {
	if silent := members.First(r.servers, func(pod *corev1.Pod) bool {
		_, answers := r.Reports[pod.UID]
		return !answers && r.isUnused(pod) && members.HasStarted(pod)
	}); silent != nil {
		return r.describeWait(silent, "")
	}
	return fmt.Sprintf("Member %d is waiting for a new pod to start", index)
}
