package members

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/podstate"
)

// Plan is what to do next, and how the members stand.
type Plan struct {
	// Step is nil when there is nothing to do but wait.
	Step    *Step
	Members []cachev1alpha1.Member
	// Move and LastMove are a routed cache's.
	Move, LastMove *cachev1alpha1.MoveStatus
	// TableLags is true where a pod has a later table than the State, as when an informer is behind. The fields
	// above then say nothing.
	TableLags bool
	// Waiting says what the first member that is not settled waits for, or is "".
	Waiting string
	// Fault is what is wrong with a member behind routers, or nil.
	Fault *Fault
	// Shortage is why members lack copies, or nil.
	Shortage *Fault
	// Import is nil where there is none.
	Import *ImportState
	// Recheck is how soon the plan changes if nothing else does, or zero for never.
	Recheck time.Duration
}

// Fault is the reason and the message of a condition.
type Fault struct {
	Reason, Message string
}

// Next plans a routed cache as planRouted says, and one with stable addresses by four rules:
//
//  1. A member whose pod is missing or terminating takes a spare: claim the pod, commit the Service to
//     it, tell the pod. Where the old pod serves on for a handover, the Service only nominates the new
//     one, and is committed when that is prepared.
//  2. A paired pod's gate opens when its predecessors have stopped.
//  3. When no member is vacant or moving, one spare's gate opens. The Deployment then ends an old
//     pod of its own choice, and rule 1 applies.
//  4. A live pod is deleted if its member is gone or has another pod, or if its node is ending it.
//
// A member never leaves a live pod: the Deployment might keep that very pod, as in a rollback, and
// then neither would move.
func Next(state State) Plan {
	switch {
	case state.Origin.Deployment == "":
		return Plan{}
	case state.Routed:
		plan := planRouted(state)
		state.pairUnrouted(&plan)
		return plan
	case !state.Gated && len(state.Services) == 0:
		return release(state)
	}
	var spares []*corev1.Pod
	claimed := map[int][]*corev1.Pod{}
	var plan Plan
	for _, pod := range slices.SortedFunc(slices.Values(state.Pods), NewestFirst) {
		member, isClaimed := memberOf(pod)
		isGone := isClaimed && member >= state.Size || state.Origin.IsLeftover(pod)
		switch {
		case !podstate.IsLive(pod):
		case isGone:
			plan.Propose(&Step{Action: Delete, Pod: pod, Member: member, Why: "its member is gone"})
		case state.Reports[pod.UID].Terminating:
			// In a node's shutdown or a kubelet's eviction, only a deletion starts a successor in time.
			plan.Propose(&Step{Action: Delete, Pod: pod, Member: member, Why: "its node is ending it"})
		case !isClaimed && HasStarted(pod):
			spares = append(spares, pod)
		}
		if isClaimed && !isGone {
			claimed[member] = append(claimed[member], pod)
		}
	}
	for index := range state.Size {
		plan.planMember(state, index, claimed[index], spares)
	}
	if plan.Waiting == "" && len(spares) > 0 && !slices.ContainsFunc(spares, IsGateOpen) {
		plan.Propose(&Step{Action: OpenGate, Pod: spares[0], Why: "no member is vacant or moving, so the rollout may go on"})
	}
	return plan
}

func (p *Plan) planMember(state State, index int, claimed, spares []*corev1.Pod) {
	service := state.Services[index]
	selected := First(claimed, func(pod *corev1.Pod) bool { return selects(service, pod) })
	member := cachev1alpha1.Member{Index: int32(index)} //nolint:gosec // The size is 256 at most.
	if selected != nil {
		member.Pod = selected.Name
	}
	p.Members = append(p.Members, member)
	propose := func(action Action, pod *corev1.Pod, why string) {
		p.Propose(&Step{Action: action, Pod: pod, Service: service, Member: index, Origin: state.Origin, Why: why})
	}

	// An operator that died, or read a stale list, may have claimed two. One that was told may hold items.
	live := slices.DeleteFunc(slices.Clone(claimed), func(pod *corev1.Pod) bool { return !podstate.IsLive(pod) })
	pod := cmp.Or(
		First(live, func(pod *corev1.Pod) bool { return chooses(service, pod) }),
		First(live, func(pod *corev1.Pod) bool { return AssignmentOf(pod) != nil }),
		First(live, podstate.IsLive))
	switch {
	case service == nil:
		p.Wait("Member %d has no Service", index)
	case pod == nil:
		p.Wait("Member %d is waiting for a new pod to start", index)
		if spare := p.pickSpare(state, claimed, spares); spare != nil {
			propose(Claim, spare, "the member is vacant")
		}
	case !state.IsClaimedFor(pod, index):
		propose(Claim, pod, "its labels were changed")
	case state.mayCommit(selected, pod) && (pod != selected || !chooses(service, pod)):
		p.Wait("Member %d is waiting for its Service to move", index)
		propose(Commit, pod, "it is claimed for the member")
	case !chooses(service, pod):
		p.Wait("Member %d is waiting for its Service to move", index)
		propose(Nominate, pod, "it is claimed for a member that its old pod still serves")
	case len(live) > 1:
		propose(Delete, First(live, func(other *corev1.Pod) bool { return other != pod }), "its member has another pod")
	default:
		p.planPaired(state, index, pod, earlierPods(pod, claimed))
	}
}

// mayCommit is false while a Service's old pod serves, and its new one would refuse connections.
func (s State) mayCommit(selected, next *corev1.Pod) bool {
	return selected == nil || !offersItems(selected, s.Now) || !HandsOver(next) || s.Reports[next.UID].Prepared
}

func (p *Plan) pickSpare(state State, claimed, spares []*corev1.Pod) *corev1.Pod {
	// A pod without handover, as an eviction can make while that is being turned on, would serve at once,
	// beside a predecessor that is waiting to give its items to a later pod.
	for _, earlier := range claimed {
		if offersItems(earlier, state.Now) {
			spares = slices.DeleteFunc(slices.Clone(spares), func(spare *corev1.Pod) bool { return !HandsOver(spare) })
			p.RecheckIn(WaitFor(earlier, state.Now))
		}
	}
	// The Deployment has counted on a spare whose gate is open, so that one goes first.
	return cmp.Or(First(spares, IsGateOpen), First(spares, podstate.IsLive))
}

// release plans for a cache whose members are gone, while pods of an old template still have the gate.
// One with handover serves nothing without a member, so it stays unready.
func release(state State) Plan {
	pod := First(state.Pods, func(pod *corev1.Pod) bool {
		return podstate.IsLive(pod) && !IsGateOpen(pod) && (!HandsOver(pod) || AssignmentOf(pod) != nil)
	})
	if pod == nil {
		return Plan{}
	}
	return Plan{Step: &Step{Action: OpenGate, Pod: pod, Why: "the cache has no members"}}
}

func (p *Plan) planPaired(state State, index int, pod *corev1.Pod, earlier []*corev1.Pod) {
	assignment := state.assignment(index, pod, earlier)
	for _, predecessor := range assignment.Predecessors {
		other := First(earlier, func(other *corev1.Pod) bool { return string(other.UID) == predecessor.UID })
		p.RecheckIn(WaitFor(other, state.Now))
		switch report := state.Reports[pod.UID]; {
		case report.Unreachable == predecessor.UID:
			p.Wait("Member %d is waiting for pod %s to stop, since pod %s cannot reach it: allow port %d between the cache's pods%s",
				index, other.Name, pod.Name, contract.ControlPort, SidecarNote(other))
		case HandsOver(pod) && offersItems(other, state.Now) && !report.Prepared:
			p.Wait("Member %d is waiting for pod %s to hand over to pod %s, on port %d%s",
				index, other.Name, pod.Name, contract.ControlPort, SidecarNote(other))
		default:
			p.Wait("Member %d is waiting for pod %s to stop%s", index, other.Name, SidecarNote(other))
		}
	}

	if stopped := state.succeeded(pod, earlier); stopped != nil {
		p.Propose(&Step{Action: MarkStopped, Pod: stopped, Member: index, Why: "its successor has taken over"})
	}
	// The mark comes first, and is on the old pod, since that may outlive every pod that replaced it.
	switch abandoned := First(earlier, func(other *corev1.Pod) bool {
		return !isGivenUp(other) && slices.ContainsFunc(assignment.Replaced, func(p contract.Predecessor) bool { return p.UID == string(other.UID) })
	}); {
	case abandoned != nil:
		p.Propose(&Step{Action: GiveUp, Pod: abandoned, Member: index, Why: "its member will not wait for it"})
	case !reflect.DeepEqual(AssignmentOf(pod), assignment):
		p.Propose(&Step{Action: Tell, Pod: pod, Member: index, Assignment: assignment, Why: "its assignment is new"})
	case state.HandOver && pod.Labels[cachev1alpha1.ServingLabel] == "" && len(assignment.Predecessors) == 0:
		p.Propose(&Step{Action: Publish, Pod: pod, Member: index, Why: "it has taken its member over"})
	case len(assignment.Predecessors) == 0 && !IsGateOpen(pod):
		p.Propose(&Step{Action: OpenGate, Pod: pod, Member: index, Why: "no predecessor is running"})
	}
}

// Propose keeps the first step.
func (p *Plan) Propose(step *Step) {
	p.Step = cmp.Or(p.Step, step)
}

// RecheckIn keeps the soonest.
func (p *Plan) RecheckIn(delay time.Duration) {
	p.Recheck = min(delay, cmp.Or(p.Recheck, delay))
}

// Wait keeps the first reason.
func (p *Plan) Wait(format string, args ...any) {
	if p.Waiting == "" {
		p.Waiting = fmt.Sprintf(format, args...)
	}
}

// NewestFirst orders pods.
func NewestFirst(a, b *corev1.Pod) int {
	return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// First returns nil where no pod matches.
func First(pods []*corev1.Pod, matches func(*corev1.Pod) bool) *corev1.Pod {
	if index := slices.IndexFunc(pods, matches); index >= 0 {
		return pods[index]
	}
	return nil
}
