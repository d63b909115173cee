package members

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
)

// Plan is what to do next, and how the members stand.
type Plan struct {
	// Step is nil when there is nothing to do but wait.
	Step    *Step
	Members []cachev1alpha1.Member
	// Waiting says what the first member that is not settled waits for, or is "".
	Waiting string
	// Recheck is how soon the plan changes if nothing else does, or zero for never.
	Recheck time.Duration
}

// Next plans by four rules:
//
//  1. A member whose pod is missing or terminating takes a spare: claim the pod, commit the
//     Service to it, tell the pod.
//  2. A paired pod's gate opens when its predecessors have stopped.
//  3. When no member is vacant or moving, one spare's gate opens. The Deployment then ends an old
//     pod of its own choice, and rule 1 applies.
//  4. A live pod whose member is gone or has another pod is deleted.
//
// A member never leaves a live pod: the Deployment might keep that very pod, as in a rollback, and
// then neither would move.
func Next(state State) Plan {
	if !state.Gated && len(state.Services) == 0 {
		return release(state)
	}
	var spares []*corev1.Pod
	claimed := map[int][]*corev1.Pod{}
	var plan Plan
	for _, pod := range slices.SortedFunc(slices.Values(state.Pods), newestFirst) {
		member, isClaimed := memberOf(pod)
		switch {
		case isClaimed && member < state.Size:
			claimed[member] = append(claimed[member], pod)
		case isClaimed && isLive(pod):
			plan.propose(&Step{Action: Delete, Pod: pod, Member: member, Why: "its member is gone"})
		case isLive(pod) && hasStarted(pod):
			spares = append(spares, pod)
		}
	}
	for index := range state.Size {
		plan.planMember(state, index, claimed[index], spares)
	}
	if plan.Waiting == "" && len(spares) > 0 && !slices.ContainsFunc(spares, isGateOpen) {
		plan.propose(&Step{Action: OpenGate, Pod: spares[0], Why: "no member is vacant or moving, so the rollout may go on"})
	}
	return plan
}

func (p *Plan) planMember(state State, index int, claimed, spares []*corev1.Pod) {
	service := state.Services[index]
	selected := first(claimed, func(pod *corev1.Pod) bool { return selects(service, pod) })
	member := cachev1alpha1.Member{Index: int32(index)} //nolint:gosec // The size is 256 at most.
	if selected != nil {
		member.Pod = selected.Name
	}
	p.Members = append(p.Members, member)
	propose := func(action Action, pod *corev1.Pod, why string) {
		p.propose(&Step{Action: action, Pod: pod, Service: service, Member: index, Why: why})
	}

	// An operator that died, or read a stale list, may have claimed two. One that was told may hold items.
	pod := cmp.Or(
		first(claimed, func(pod *corev1.Pod) bool { return pod == selected && isLive(pod) }),
		first(claimed, func(pod *corev1.Pod) bool { return isLive(pod) && AssignmentOf(pod) != nil }),
		first(claimed, isLive))
	rival := first(claimed, func(other *corev1.Pod) bool { return other != pod && isLive(other) })
	switch {
	case service == nil:
		p.wait("Member %d has no Service", index)
	case pod == nil:
		p.wait("Member %d is waiting for a pod", index)
		if spare := p.pickSpare(state, claimed, spares); spare != nil {
			propose(Claim, spare, "the member is vacant")
		}
	case !isLabelled(pod, index):
		propose(Claim, pod, "its labels were changed")
	case pod != selected:
		propose(Commit, pod, "it is claimed for the member")
	case rival != nil:
		propose(Delete, rival, "its member has another pod")
	default:
		p.planPaired(state, index, pod, claimed)
	}
}

func (p *Plan) pickSpare(state State, claimed, spares []*corev1.Pod) *corev1.Pod {
	// A pod without handover, as an eviction can make while that is being turned on, would serve at once,
	// beside a predecessor that is waiting to give its items to a later pod.
	for _, earlier := range claimed {
		told, left := AssignmentOf(earlier), mayRunFor(earlier, state.Now)
		if HandsOver(earlier) && told != nil && told.HandOver && left > 0 {
			spares = slices.DeleteFunc(slices.Clone(spares), func(spare *corev1.Pod) bool { return !HandsOver(spare) })
			p.recheckIn(left)
		}
	}
	// The Deployment has counted on a spare whose gate is open, so that one goes first.
	return cmp.Or(first(spares, isGateOpen), first(spares, isLive))
}

// release plans for a cache whose members are gone, while pods of an old template still have the gate.
// One with handover serves nothing without a member, so it stays unready.
func release(state State) Plan {
	pod := first(state.Pods, func(pod *corev1.Pod) bool {
		return isLive(pod) && !isGateOpen(pod) && (!HandsOver(pod) || AssignmentOf(pod) != nil)
	})
	if pod == nil {
		return Plan{}
	}
	return Plan{Step: &Step{Action: OpenGate, Pod: pod, Why: "the cache has no members"}}
}

func (p *Plan) planPaired(state State, index int, pod *corev1.Pod, claimed []*corev1.Pod) {
	told := AssignmentOf(pod)
	assignment := &contract.Assignment{Member: index, Host: state.Host(index), HandOver: state.HandOver}
	// A pod that was never told has never served.
	earlier := slices.DeleteFunc(slices.Clone(claimed), func(other *corev1.Pod) bool { return other == pod || AssignmentOf(other) == nil })
	slices.SortStableFunc(earlier, func(a, b *corev1.Pod) int { return cmp.Compare(AssignmentOf(b).Epoch, AssignmentOf(a).Epoch) })
	if told != nil {
		assignment.Epoch = told.Epoch
	} else if len(earlier) > 0 {
		assignment.Epoch = AssignmentOf(earlier[0]).Epoch + 1
	}
	for _, other := range earlier {
		left := mayRunFor(other, state.Now)
		if left == 0 {
			continue
		}
		p.wait("Member %d is waiting for pod %s to stop", index, other.Name)
		p.recheckIn(left)
		assignment.Predecessors = append(assignment.Predecessors, contract.Predecessor{
			UID: string(other.UID), IP: other.Status.PodIP,
			GraceSeconds: ptr.Deref(other.DeletionGracePeriodSeconds, 0) + int64(killAllowance.Seconds()),
		})
	}

	switch {
	case !reflect.DeepEqual(told, assignment):
		p.propose(&Step{Action: Tell, Pod: pod, Member: index, Assignment: assignment, Why: "its assignment is new"})
	case len(assignment.Predecessors) == 0 && !isGateOpen(pod):
		p.propose(&Step{Action: OpenGate, Pod: pod, Member: index, Why: "no predecessor is running"})
	}
}

// propose keeps the first step.
func (p *Plan) propose(step *Step) {
	p.Step = cmp.Or(p.Step, step)
}

func (p *Plan) recheckIn(delay time.Duration) {
	p.Recheck = min(delay, cmp.Or(p.Recheck, delay))
}

func (p *Plan) wait(format string, args ...any) {
	if p.Waiting == "" {
		p.Waiting = fmt.Sprintf(format, args...)
	}
}

func newestFirst(a, b *corev1.Pod) int {
	return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

func first(pods []*corev1.Pod, matches func(*corev1.Pod) bool) *corev1.Pod {
	if index := slices.IndexFunc(pods, matches); index >= 0 {
		return pods[index]
	}
	return nil
}
