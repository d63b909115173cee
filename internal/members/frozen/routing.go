package frozen

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

// routing is a routed cache's State, with its table read and its pods sorted out.
type routing struct {
	members.State
	// table has epoch 0 where none is stored.
	table Table
	// highestEpoch is the latest that any pod has reported.
	highestEpoch int64
	// servers and routers leave out the pods of an earlier cache of this name.
	servers, routers []*corev1.Pod
}

func newRouting(s members.State) routing {
	r := routing{State: s}
	if s.Table == nil || json.Unmarshal([]byte(s.Table.Data[members.TableKey]), &r.table) != nil || r.table.Check() != nil {
		r.table = Table{}
	}
	for _, pod := range slices.SortedFunc(slices.Values(s.Pods), members.NewestFirst) {
		switch {
		case s.Origin.IsLeftover(pod) || !resources.IsFrozen(pod):
		case members.IsRouter(pod):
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
		r.table = Table{}
	}
	return r
}

func (r routing) hasLeft(server *corev1.Pod) bool {
	return members.ClaimedAt(server) != 0 && members.ClaimedAt(server) < r.table.Epoch && !r.table.Has(string(server.UID))
}

// spares have never been in a table, and answer the operator.
func (r routing) spares() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(r.servers), func(pod *corev1.Pod) bool {
		_, answers := r.Reports[pod.UID]
		return !answers || !r.isUnused(pod) || !members.HasStarted(pod)
	})
}

func (r routing) isUnused(server *corev1.Pod) bool {
	return podstate.IsLive(server) && !r.hasLeft(server) && !r.table.Has(string(server.UID))
}

// server returns nil for a pod that will answer no router again.
func (r routing) server(uid string) *corev1.Pod {
	return members.First(r.servers, func(pod *corev1.Pod) bool { return string(pod.UID) == uid && r.mayRun(pod) })
}

func (r routing) mayRun(pod *corev1.Pod) bool {
	return podstate.IsLive(pod) || members.WaitFor(pod, r.Now) > 0
}

// stillThere vacates the entries of pods that are gone. A pod whose node was rebooted has a new address.
func (r routing) stillThere(entries []Pod) []Pod {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if pod := r.server(entry.UID); pod == nil {
			entries[i] = Pod{}
		} else {
			entries[i].IP = cmp.Or(pod.Status.PodIP, entry.IP)
		}
	}
	return entries
}

// routersEpoch is the latest that every router which may be serving has taken up.
func (r routing) routersEpoch() int64 {
	epoch := r.table.Epoch
	for _, router := range r.routers {
		if members.IsEnlisted(router) && r.mayRun(router) {
			epoch = min(epoch, r.Reports[router.UID].Epoch)
		}
	}
	return epoch
}

// laggard is a pod that must take up the table before the next, and has not.
func (r routing) laggard() *corev1.Pod {
	return members.First(slices.Concat(r.routers, r.servers), func(pod *corev1.Pod) bool {
		follows := members.IsRouter(pod) && members.IsEnlisted(pod) || r.table.Has(string(pod.UID))
		return follows && r.mayRun(pod) && r.Reports[pod.UID].Epoch < r.table.Epoch
	})
}

// orders give a pod that has left the table that news only once no router uses it, since it may then end.
func (r routing) orders(pod *corev1.Pod) (orders contract.Orders) {
	if r.table.Epoch == 0 || r.Origin.IsLeftover(pod) {
		return orders
	}
	// The old homes of a move that is about to turn back must keep their keys.
	if !hasNowhereToGo(r.table) {
		orders.RoutersEpoch = r.routersEpoch()
	}
	if r.table.Phase == Move && r.uncleared() == nil {
		orders.ClearedEpoch = r.table.Epoch
	}
	if members.IsRouter(pod) && members.IsEnlisted(pod) || r.table.Has(string(pod.UID)) || r.hasLeft(pod) && r.routersEpoch() == r.table.Epoch {
		orders.Table = r.table.encode()
	}
	return orders
}
