package members

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// holdsUnrouted is true while the pods from before the router must stay. Opening a member's gate would end one.
func (r routing) holdsUnrouted() bool {
	return len(r.Unrouted) > 0 && (r.Import != nil || r.table.Import != nil || slices.ContainsFunc(r.servers, func(pod *corev1.Pod) bool {
		replica := replicaOf(r.Reports[pod.UID], pod.UID)
		return replica != nil && replica.Import != nil
	}))
}

// pairUnrouted keeps a direct cache's old addresses served meanwhile. No old pod hands over to another.
func (s State) pairUnrouted(plan *Plan) {
	if len(s.Unrouted) == 0 || len(s.Services) == 0 || s.Import == nil {
		return
	}
	old := Next(State{Now: s.Now, Origin: s.Origin, Size: s.Size, Gated: true, Host: s.Host, Pods: s.Unrouted, Services: s.Services})
	if plan.Propose(old.Step); old.Recheck > 0 {
		plan.RecheckIn(old.Recheck)
	}
}
