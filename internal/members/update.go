package members

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/table"
)

// A cache of 0.2.0 takes the update in two steps. In Forward, the agents of new pods adopt the old members, so
// that old and new routers agree. Once the last old router has exited, Copy is an ordinary move.

// hostAllowance is how long the update waits for all of its new pods, so that each adopts few members.
const hostAllowance = 30 * time.Second

// hostOf returns the pod whose agent speaks for an old member, or nil.
func (r routing) hostOf(old *corev1.Pod) *corev1.Pod {
	_, listed := r.inTable(old)
	return cmp.Or(
		First(r.servers, func(pod *corev1.Pod) bool {
			return listed.IP != "" && pod.Status.PodIP == listed.IP && r.fate(&Plan{}, pod) < routed.Lost
		}),
		First(r.servers, func(pod *corev1.Pod) bool { return replicaOf(r.Reports[pod.UID], old.UID) != nil }))
}

// Adoptions tells which new pod is to speak for each of the old members' pods, of which some may be nil.
func (s State) Adoptions(old []*corev1.Pod) map[types.UID][]contract.Adoptee {
	r := s.routing()
	if s.Now.Before(r.startingSince().Add(hostAllowance)) {
		return nil
	}
	return r.adoptions(old)
}

func (r routing) adoptions(old []*corev1.Pod) map[types.UID][]contract.Adoptee {
	hosts := slices.DeleteFunc(slices.Clone(r.servers), func(pod *corev1.Pod) bool { return !podstate.IsLive(pod) || !IsEnlisted(pod) || !r.hears(pod) })
	adoptions := map[types.UID][]contract.Adoptee{}
	for i, pod := range old {
		if pod == nil || pod.Status.PodIP == "" {
			continue
		}
		host := r.hostOf(pod)
		if host == nil && len(hosts) > 0 {
			host = hosts[i%len(hosts)]
		}
		if host != nil {
			adoptions[host.UID] = append(adoptions[host.UID], contract.Adoptee{UID: string(pod.UID), IP: pod.Status.PodIP})
		}
	}
	return adoptions
}

// PlanUpdate begins Forward, once each old member has been adopted. old has their pods by index, and nil for
// a vacant one. epoch and last are from the old table.
func (p *Plan) PlanUpdate(state State, old []*corev1.Pod, epoch int64, last *contract.MoveOutcome) {
	r := state.routing()
	r.enlist(p)
	p.isBefore(r.Now, r.startingSince().Add(hostAllowance))
	first := &table.Table{
		Format: table.Format, Epoch: max(r.Now.UnixMilli(), epoch+1), Placement: table.Placement{Size: len(old)},
		Members: make([]table.Member, len(old)), LastMove: last, Updating: true, Settings: state.Settings,
	}
	spares := slices.DeleteFunc(slices.Clone(r.servers), func(pod *corev1.Pod) bool { return !podstate.IsLive(pod) || !IsEnlisted(pod) || !r.hears(pod) })
	for index, pod := range old {
		var fence *table.Fence
		var host *corev1.Pod
		switch {
		case pod != nil:
			host = r.hostOf(pod)
		case len(spares) > 0:
			// Old routers fail this member's writes, so new ones must not store its keys until those have exited.
			pod, host, spares, fence = spares[0], spares[0], spares[1:], &table.Fence{Epoch: first.Epoch, Time: r.Now.UnixMilli()}
		default:
			first.Placement = first.Placement.Without(index)
			continue
		}
		if host == nil || r.server(p, pod, host).Report == nil {
			p.Wait("The update is waiting for a new pod to start, and to reach pod %s on its cache port and on port %d", pod.Name, contract.ControlPort)
			return
		}
		server := r.server(p, pod, host)
		first.Members[index].Copies = []table.Copy{{
			Run: server.Report.Run, Pod: server.Pod, Name: server.Name, IP: server.IP, Node: server.Node, Zone: server.Zone, Since: first.Epoch, Fence: fence,
		}}
	}
	p.Wait("The pods are taking up a new table")
	p.Propose(&Step{Action: SaveTable, ConfigMap: r.Table, Table: first.Encode(), Why: "The update has begun: new routers serve from the old members"})
}
