// Package frozen plans a routed cache whose pods are of 0.2.0, until it has taken the update. Those pods go
// by a table of the first format, and their routers write to memcached by themselves. Nothing new is built on it.
package frozen

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/table"
)

// Next is members.Next for a cache of any release.
func Next(state members.State) members.Plan {
	r := newRouting(state)
	if !r.governs() {
		return members.Next(state)
	}
	plan := planRouted(state)
	if !state.Frozen && plan.Step == nil && r.table.Phase == Settled {
		plan.PlanUpdate(state, r.inherited(), r.table.Epoch, r.table.LastMove)
	}
	return plan
}

// Orders is members.State.Orders for a cache of any release.
func Orders(state members.State) map[types.UID]contract.Orders {
	r, orders := newRouting(state), state.Orders()
	if !state.Routed {
		return orders
	}
	governs, adoptions := r.governs(), map[types.UID][]contract.Adoptee{}
	if governs && !state.Frozen && r.table.Phase == Settled {
		adoptions = state.Adoptions(r.inherited())
	}
	for _, pod := range state.Pods {
		order := orders[pod.UID]
		switch {
		case governs && resources.IsFrozen(pod):
			old := r.orders(pod)
			order.Table, order.FrozenOrders = old.Table, old.FrozenOrders
		case governs:
			order.Adopt = adoptions[pod.UID]
		case resources.IsFrozen(pod) && !members.IsRouter(pod) && members.ClaimedAt(pod) != 0 && !state.Origin.IsLeftover(pod):
			order.Table = r.heldStill(state.StoredTable())
		}
		orders[pod.UID] = order
	}
	return orders
}

// governs is true until the first table of the new format is stored, or there is no old member to take items from.
func (r routing) governs() bool {
	switch {
	case !r.Routed || r.Origin.Deployment == "" || r.HasNewTable():
		return false
	case r.Frozen:
		return true
	}
	return slices.ContainsFunc(slices.Concat(r.table.Members, r.table.Next), func(entry Pod) bool { return r.server(entry.UID) != nil })
}

// inherited has each member's pod, or nil where it is vacant.
func (r routing) inherited() (pods []*corev1.Pod) {
	for _, entry := range r.table.Members {
		pods = append(pods, r.server(entry.UID))
	}
	return pods
}

// heldStill is the table for old members during the update: a move that takes no key anywhere, and never
// ends. Under it a terminating one serves on until it has been taken out, and old routers go on as they were.
func (r routing) heldStill(current *table.Table) []byte {
	if current == nil {
		return nil
	}
	held := Table{Epoch: current.Epoch, Phase: Announce, Members: make([]Pod, len(current.Members)), Began: 1, LastMove: current.LastMove}
	for _, pod := range r.servers {
		if index, _ := current.FindPod(string(pod.UID)); index >= 0 && pod.Status.PodIP != "" {
			held.Members[index] = Pod{UID: string(pod.UID), IP: pod.Status.PodIP, Node: pod.Spec.NodeName}
		}
	}
	held.Next = held.Members
	return held.encode()
}
