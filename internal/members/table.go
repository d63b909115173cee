package members

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/podstate"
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
func planRouted(state State) (plan Plan) {
	r := state.routing()
	plan.TableLags = r.highestEpoch > r.table.Epoch
	for index, pod := range r.table.Members {
		member := cachev1alpha1.Member{Index: int32(index)}
		if server := r.server(pod.UID); server != nil {
			member.Pod = server.Name
		}
		plan.Members = append(plan.Members, member)
	}
	if state.Table == nil {
		plan.wait("The cache has no table")
		return plan
	}
	r.showMoves(&plan)
	r.planPods(&plan)
	r.planTable(&plan)

	spares := r.spares()
	if plan.Waiting == "" && len(spares) > 0 && !slices.ContainsFunc(spares, isGateOpen) {
		plan.propose(&Step{Action: OpenGate, Pod: spares[0], Why: "the table is settled, so the rollout may go on"})
	}
	return plan
}

func (r routing) planPods(plan *Plan) {
	for _, pod := range r.Pods {
		if !podstate.IsLive(pod) {
			if left := waitFor(pod, r.Now); left > 0 {
				plan.recheckIn(left)
			}
			continue
		}
		member := slices.IndexFunc(r.table.Members, func(entry contract.Pod) bool { return entry.UID == string(pod.UID) })
		switch {
		case r.Origin.isLeftover(pod):
			plan.propose(&Step{Action: Delete, Pod: pod, Why: "it is an earlier cache's"})
		case r.Reports[pod.UID].Terminating:
			plan.propose(&Step{Action: Delete, Pod: pod, Why: "its node is ending it"})
		case isRouter(pod):
			if TakesControl(pod) && pod.Annotations[cachev1alpha1.OriginAnnotation] != r.Origin.record(pod) {
				plan.propose(&Step{Action: Enlist, Pod: pod, Origin: r.Origin, Why: "it is about to get a table"})
			}
		case r.hasLeft(pod) && r.routersEpoch() == r.table.Epoch:
			plan.propose(&Step{Action: Delete, Pod: pod, Why: "it has left the table"})
		case member >= 0 && !r.isClaimedFor(pod, member):
			plan.propose(&Step{Action: Claim, Pod: pod, Member: member, Origin: r.Origin, Epoch: r.table.Epoch - 1, Why: "its labels were changed"})
		case member >= 0 && !isGateOpen(pod):
			plan.propose(&Step{Action: OpenGate, Pod: pod, Member: member, Why: "it is a member"})
		}
	}
}

func (r routing) planTable(plan *Plan) {
	current := r.table
	current.Members, current.Next = r.stillThere(current.Members), r.stillThere(current.Next)
	switch laggard := r.laggard(); {
	case r.table.Epoch == 0:
		r.save(plan, contract.Table{Phase: contract.Settled}, Step{})
	case current.Phase == contract.Announce && countVacant(current.Next) > countVacant(r.table.Next):
		// Nothing has been stored at a new home yet.
		r.save(plan, contract.Table{Phase: contract.Settled, Members: current.Members}, Step{Why: "A move was called off, since one of its new pods is gone"})
	case !slices.Equal(current.Members, r.table.Members) || !slices.Equal(current.Next, r.table.Next):
		r.save(plan, current, Step{Why: "A member's pod has stopped, is lost or has a new address, so its items are gone"})
	case laggard != nil:
		plan.wait("%s", r.describeWait(laggard, "take up the table"))
		r.planStuck(plan, laggard)
	case current.Phase == contract.Announce:
		current.Phase = contract.Move
		r.save(plan, current, Step{})
	case current.Phase == contract.Move:
		r.planEndOfMove(plan)
	default:
		if next, claimed := r.planNext(plan); claimed && !slices.Equal(next, current.Members) {
			r.save(plan, contract.Table{Phase: contract.Announce, Members: current.Members, Next: next, Began: r.nameMove()}, Step{})
		}
	}
}

// save proposes the next table. news has what users should hear of it.
func (r routing) save(plan *Plan, table contract.Table, news Step) {
	table.Epoch, table.LastMove = r.table.Epoch+1, cmp.Or(news.Moved, r.table.LastMove)
	if r.table.Epoch == 0 {
		// Pods may have a table that was lost, and take up only a later one.
		table.Epoch = max(r.Now.UnixMilli(), r.highestEpoch+1)
	}
	plan.wait("The routers are taking up a new table")
	plan.propose(&Step{Action: SaveTable, ConfigMap: r.Table, Table: &table, Moved: news.Moved, Why: news.Why})
}

func countVacant(entries []contract.Pod) int {
	return len(slices.DeleteFunc(slices.Clone(entries), func(entry contract.Pod) bool { return !entry.Vacant() }))
}

// planStuck deletes a pod that holds up a move and will not answer: it is in a crash loop, or tolerates
// its lost node for good. Even the rollout that would fix it needs a move.
func (r routing) planStuck(plan *Plan, laggard *corev1.Pod) {
	isChangeDue := r.table.Phase != contract.Settled || len(r.table.Members) > r.Size || len(r.spares()) > 0
	if !isChangeDue || !podstate.IsLive(laggard) {
		return
	}
	container := cacheContainer(laggard)
	isStuck := container.State.Waiting != nil && container.RestartCount >= crashLoopRestarts
	if since, silent := podstate.NodeSilentSince(laggard); silent {
		left := since.Add(stuckAfter).Sub(r.Now)
		if isStuck = left <= 0; !isStuck {
			plan.recheckIn(left)
		}
	}
	if isStuck {
		plan.propose(&Step{Action: Delete, Pod: laggard, Why: "it holds up a move"})
	}
}

// planNext returns the members that there should be, as far as there are pods for them, and whether all
// of those are claimed.
func (r routing) planNext(plan *Plan) (next []contract.Pod, claimed bool) {
	spares := r.spares()
	// The Deployment has counted on a spare whose gate is open, so that one goes first.
	slices.SortStableFunc(spares, func(a, b *corev1.Pod) int { return cmp.Compare(rank(!isGateOpen(a)), rank(!isGateOpen(b))) })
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
			plan.wait("%s", r.describeVacancy(index))
			continue
		}
		// A spare that is claimed already keeps its member where it can.
		at := max(0, slices.IndexFunc(spares, func(spare *corev1.Pod) bool { return r.isClaimedFor(spare, index) }))
		spare := spares[at]
		if spares = slices.Delete(spares, at, at+1); !r.isClaimedFor(spare, index) || claimedAt(spare) != r.table.Epoch {
			plan.wait("Member %d is taking pod %s", index, spare.Name)
			plan.propose(&Step{Action: Claim, Pod: spare, Member: index, Origin: r.Origin, Epoch: r.table.Epoch, Why: "the member needs a pod"})
			return nil, false
		}
		if index == len(next) {
			next = append(next, contract.Pod{})
		}
		next[index] = contract.Pod{UID: string(spare.UID), IP: spare.Status.PodIP, Node: spare.Spec.NodeName}
	}
	return next, true
}

// expectsSpare is true while a new pod may be about to start.
func (r routing) expectsSpare(plan *Plan) bool {
	return slices.ContainsFunc(r.servers, func(pod *corev1.Pod) bool {
		left := pod.CreationTimestamp.Add(startAllowance).Sub(r.Now)
		if !r.isUnused(pod) || left <= 0 {
			return false
		}
		plan.recheckIn(left)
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
	return fmt.Sprintf("Waiting for pod %s to answer the operator. If it runs, allow the operator's pods to its port %d", pod.Name, contract.ControlPort) + sidecarNote(pod)
}

func (r routing) describeVacancy(index int) string {
	if silent := first(r.servers, func(pod *corev1.Pod) bool {
		_, answers := r.Reports[pod.UID]
		return !answers && r.isUnused(pod) && hasStarted(pod)
	}); silent != nil {
		return r.describeWait(silent, "")
	}
	return fmt.Sprintf("Member %d is waiting for a new pod to start", index)
}
