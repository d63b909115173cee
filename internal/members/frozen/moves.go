package frozen

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
)

// nameMove gives no two moves the same name, whatever the clock does.
func (r routing) nameMove() int64 {
	if last := r.table.LastMove; last != nil {
		return max(r.Now.UnixMilli(), last.Began+1)
	}
	return r.Now.UnixMilli()
}

func (r routing) planEndOfMove(plan *members.Plan) {
	homes, turnsBack := r.table.Next, hasNowhereToGo(r.table)
	switch uncleared, unsealed := r.uncleared(), r.unsealed(); {
	case turnsBack:
		homes = r.table.Members
	case uncleared != nil:
		plan.Wait("%s", r.describeProgress(uncleared))
		r.planStuck(plan, uncleared)
		return
	case unsealed != nil:
		plan.Wait("%s", r.describeWait(unsealed, "end the move"))
		r.planStuck(plan, unsealed)
		return
	}
	var news members.Step
	if outcome, _ := r.progress(); concernsItems(r.table) {
		outcome.TurnedBack, news.Moved = turnsBack, &outcome
	}
	r.save(plan, Table{Phase: Settled, Members: homes}, news)
}

// firstBehind returns a pod of a list that may be running, and whose report has yet to reach the table's epoch.
func (r routing) firstBehind(entries []Pod, epochOf func(contract.Report) int64) *corev1.Pod {
	for _, entry := range entries {
		if pod := r.server(entry.UID); pod != nil && epochOf(r.Reports[pod.UID]) < r.table.Epoch {
			return pod
		}
	}
	return nil
}

func (r routing) uncleared() *corev1.Pod {
	return r.firstBehind(r.table.Members, func(report contract.Report) int64 { return report.Cleared })
}

func (r routing) unsealed() *corev1.Pod {
	return r.firstBehind(r.table.Next, func(report contract.Report) int64 { return report.Sealed })
}

// hasNowhereToGo is true of a move whose new homes are all lost. The old ones shadowed them, so they can go on alone.
func hasNowhereToGo(table Table) bool {
	takers := 0
	for index, pod := range table.Next {
		if table.Takes(index) && !pod.Vacant() {
			return false
		} else if table.Takes(index) {
			takers++
		}
	}
	// Members that are removed have no other homes to wait for.
	return takers > 0 && len(table.Next) >= len(table.Members)
}

// progress adds up what the pods have reported of the move, as if it ended now.
func (r routing) progress() (sum contract.MoveOutcome, left int64) {
	table := r.table
	sum = contract.MoveOutcome{Began: table.Began, Ended: r.Now.UnixMilli(), From: len(table.Members), To: len(table.Next)}
	counted := map[string]bool{}
	for index := range max(sum.From, sum.To) {
		var involved []Pod
		if table.Gives(index) {
			involved = append(involved, table.Members[index])
		}
		if table.Takes(index) {
			involved = append(involved, table.Next[index])
		}
		// A member that has lost both of its pods looks like one that the move leaves alone.
		if index < min(sum.From, sum.To) && table.Members[index].Vacant() && table.Next[index].Vacant() {
			involved = append(involved, Pod{})
		}
		lost := false
		for _, entry := range involved {
			pod := r.server(entry.UID)
			if lost = lost || pod == nil; pod == nil || counted[entry.UID] {
				continue
			}
			if counted[entry.UID] = true; r.Reports[pod.UID].Move.Began == table.Began {
				part := r.Reports[pod.UID].Move
				sum.Add(part.Tally)
				left, lost = left+part.Left, lost || part.Restarted
			}
		}
		if len(involved) > 0 {
			sum.Members = append(sum.Members, index)
		}
		if lost {
			sum.Lost = append(sum.Lost, index)
		}
	}
	return sum, left
}

func (r routing) describeProgress(holder *corev1.Pod) string {
	report, answers := r.Reports[holder.UID]
	switch sum, left := r.progress(); {
	case !answers:
		return r.describeWait(holder, "")
	case report.Move.Blocked != "":
		return fmt.Sprintf("Pod %s cannot move its items yet: %s", holder.Name, report.Move.Blocked)
	case left > 0:
		return fmt.Sprintf("Pod %s is moving its items: %d have arrived, and %d are to go", holder.Name, sum.Items, left)
	}
	return fmt.Sprintf("Pod %s is moving its items", holder.Name)
}

func (r routing) showMoves(plan *members.Plan) {
	plan.ShowLastMove(r.table.LastMove)
	if r.table.Epoch != 0 && r.table.Phase != Settled && concernsItems(r.table) {
		sum, left := r.progress()
		plan.Move = members.MoveStatus(sum)
		plan.Move.Remaining = left
	}
}

// concernsItems is false where a cache gets its first members, or loses its last.
func concernsItems(table Table) bool {
	return len(table.Members) > 0 && len(table.Next) > 0
}
