package members

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/podstate"
)

// Describe completes a Plan's Members for the status. stored are those of the last status, from which a member
// keeps its last outcome.
func (s State) Describe(plan Plan, stored []cachev1alpha1.Member) []cachev1alpha1.Member {
	if plan.TableLags {
		return slices.Clone(stored)
	}
	described := slices.Clone(plan.Members)
	for i := range described {
		member, before := &described[i], cachev1alpha1.Member{}
		if i < len(stored) {
			before = stored[i]
		}
		pod := First(s.Pods, func(pod *corev1.Pod) bool { return pod.Name == member.Pod })
		if state := stateOf(pod); member.State == "" || state == cachev1alpha1.MemberNodeLost {
			member.State = state
		}
		if s.Routed {
			describeMoves(member, plan, before.LastOutcome)
		}
		if pod == nil {
			continue
		}
		if before.Pod != member.Pod {
			before = cachev1alpha1.Member{}
		}
		member.Node, member.Zone = pod.Spec.NodeName, s.zoneOf(pod)
		if !s.Routed {
			member.LastOutcome = cmp.Or(before.LastOutcome, handoverOutcome(s.Reports[pod.UID].TookOver, s.Now))
		}
	}
	return described
}

func handoverOutcome(reported *contract.Outcome, now time.Time) *cachev1alpha1.Outcome {
	if reported == nil {
		return nil
	}
	outcome := &cachev1alpha1.Outcome{
		Kind: cachev1alpha1.HandoverOutcome, Result: string(reported.Result), Why: reported.Why,
		Items: reported.Items, Bytes: reported.Bytes, Time: metav1.NewTime(now).Rfc3339Copy(),
	}
	if reported.Pause > 0 {
		outcome.Pause = &metav1.Duration{Duration: reported.Pause.Round(time.Millisecond)}
	}
	return outcome
}

// describeMoves leaves a member its earlier outcome if the last move did not touch it.
func describeMoves(member *cachev1alpha1.Member, plan Plan, earlier *cachev1alpha1.Outcome) {
	serves := member.State == cachev1alpha1.MemberServing || member.State == cachev1alpha1.MemberLeaving
	if serves && plan.Move != nil && slices.Contains(plan.Move.Members, member.Index) {
		member.State = cachev1alpha1.MemberMoving
	}
	member.LastOutcome = earlier
	if last := plan.LastMove; last != nil && slices.Contains(last.Members, member.Index) {
		member.LastOutcome = &cachev1alpha1.Outcome{
			Kind: cachev1alpha1.MoveOutcome, Result: last.Result, Why: last.Why,
			Items: last.Items, Bytes: last.Bytes, Time: ptr.Deref(last.CompletionTime, last.StartTime).Rfc3339Copy(),
		}
	}
}

// stateOf takes a member's pod, or nil.
func stateOf(pod *corev1.Pod) cachev1alpha1.MemberState {
	if pod == nil || HasStopped(pod) {
		return cachev1alpha1.MemberVacant
	}
	_, silent := podstate.NodeSilentSince(pod)
	told := AssignmentOf(pod)
	switch {
	case silent:
		return cachev1alpha1.MemberNodeLost
	case pod.DeletionTimestamp != nil:
		return cachev1alpha1.MemberLeaving
	case !IsGateOpen(pod) || told != nil && len(told.Predecessors) > 0 || told == nil && HandsOver(pod):
		return cachev1alpha1.MemberJoining
	case !podstate.Is(pod, corev1.ContainersReady):
		return cachev1alpha1.MemberNotReady
	}
	return cachev1alpha1.MemberServing
}

// MoveStatus describes a move that has ended, or has come so far.
func MoveStatus(outcome contract.MoveOutcome) *cachev1alpha1.MoveStatus {
	status := &cachev1alpha1.MoveStatus{
		StartTime: wholeSecond(outcome.Began), Items: outcome.Items, Bytes: outcome.Bytes, Dropped: outcome.Dropped(), Why: outcome.Why(),
	}
	for _, index := range outcome.Members {
		status.Members = append(status.Members, int32(index)) //nolint:gosec // The size is 256 at most.
	}
	return status
}

// ShowLastMove takes one that has ended, or nil.
func (p *Plan) ShowLastMove(last *contract.MoveOutcome) {
	if last != nil {
		p.LastMove = MoveStatus(*last)
		p.LastMove.Result, p.LastMove.CompletionTime = string(last.Result()), new(wholeSecond(last.Ended))
	}
}

// wholeSecond is what the API server stores, so that a status at rest compares equal.
func wholeSecond(unixMilli int64) metav1.Time {
	return metav1.NewTime(time.UnixMilli(unixMilli).Truncate(time.Second))
}
