package members

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/podstate"
)

// tableKey is the table's key in its ConfigMap.
const tableKey = "table"

// routing is a routed cache's State, with its table read and its pods sorted out.
type routing struct {
	State
	// table has epoch 0 where none is stored.
	table contract.Table
	// highestEpoch is the latest that any pod has reported.
	highestEpoch int64
	// servers and routers leave out the pods of an earlier cache of this name.
	servers, routers []*corev1.Pod
}

func (s State) routing() routing {
	r := routing{State: s}
	if s.Table == nil || json.Unmarshal([]byte(s.Table.Data[tableKey]), &r.table) != nil || r.table.Check() != nil {
		r.table = contract.Table{}
	}
	for _, pod := range slices.SortedFunc(slices.Values(s.Pods), newestFirst) {
		switch {
		case s.Origin.isLeftover(pod):
		case isRouter(pod):
			r.routers = append(r.routers, pod)
		default:
			r.servers = append(r.servers, pod)
		}
	}
	for _, pod := range slices.Concat(r.servers, r.routers) {
		r.highestEpoch = max(r.highestEpoch, s.Reports[pod.UID].Epoch)
	}
	// A table that was put back to an earlier version is as good as lost.
	if r.highestEpoch > r.table.Epoch {
		r.table = contract.Table{}
	}
	return r
}

func isRouter(pod *corev1.Pod) bool {
	return pod.Labels[cachev1alpha1.ComponentLabel] == cachev1alpha1.RouterComponent
}

// claimedAt is the epoch of the table that a pod was claimed under, or 0. It may join the next table and no
// later one, so a pod that has left can never be taken for one that has yet to join.
func claimedAt(pod *corev1.Pod) int64 {
	epoch, _ := strconv.ParseInt(pod.Annotations[cachev1alpha1.EpochAnnotation], 10, 64)
	return epoch
}

func (r routing) hasLeft(server *corev1.Pod) bool {
	return claimedAt(server) != 0 && claimedAt(server) < r.table.Epoch && !r.table.Has(string(server.UID))
}

// spares have never been in a table, and answer the operator.
func (r routing) spares() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(r.servers), func(pod *corev1.Pod) bool {
		_, answers := r.Reports[pod.UID]
		return !answers || !r.isUnused(pod) || !hasStarted(pod)
	})
}

func (r routing) isUnused(server *corev1.Pod) bool {
	return podstate.IsLive(server) && !r.hasLeft(server) && !r.table.Has(string(server.UID))
}

// server returns nil for a pod that will answer no router again.
func (r routing) server(uid string) *corev1.Pod {
	return first(r.servers, func(pod *corev1.Pod) bool { return string(pod.UID) == uid && r.mayRun(pod) })
}

func (r routing) mayRun(pod *corev1.Pod) bool {
	return podstate.IsLive(pod) || waitFor(pod, r.Now) > 0
}

// stillThere vacates the entries of pods that are gone. A pod whose node was rebooted has a new address.
func (r routing) stillThere(entries []contract.Pod) []contract.Pod {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if pod := r.server(entry.UID); pod == nil {
			entries[i] = contract.Pod{}
		} else {
			entries[i].IP = cmp.Or(pod.Status.PodIP, entry.IP)
		}
	}
	return entries
}

func isEnlisted(router *corev1.Pod) bool {
	return router.Annotations[cachev1alpha1.OriginAnnotation] != ""
}

// routersEpoch is the latest that every router which may be serving has taken up.
func (r routing) routersEpoch() int64 {
	epoch := r.table.Epoch
	for _, router := range r.routers {
		if isEnlisted(router) && r.mayRun(router) {
			epoch = min(epoch, r.Reports[router.UID].Epoch)
		}
	}
	return epoch
}

// laggard is a pod that must take up the table before the next, and has not.
func (r routing) laggard() *corev1.Pod {
	return first(slices.Concat(r.routers, r.servers), func(pod *corev1.Pod) bool {
		follows := isRouter(pod) && isEnlisted(pod) || r.table.Has(string(pod.UID))
		return follows && r.mayRun(pod) && r.Reports[pod.UID].Epoch < r.table.Epoch
	})
}

// orders give a pod that has left the table that news only once no router uses it, since it may then end.
func (r routing) orders(pod *corev1.Pod) (orders contract.Orders) {
	if r.table.Epoch == 0 || r.Origin.isLeftover(pod) {
		return orders
	}
	// The old homes of a move that is about to turn back must keep their keys.
	if !hasNowhereToGo(r.table) {
		orders.RoutersEpoch = r.routersEpoch()
	}
	if r.table.Phase == contract.Move && r.uncleared() == nil {
		orders.ClearedEpoch = r.table.Epoch
	}
	if isRouter(pod) && isEnlisted(pod) || r.table.Has(string(pod.UID)) || r.hasLeft(pod) && r.routersEpoch() == r.table.Epoch {
		orders.Table = &r.table
	}
	return orders
}
