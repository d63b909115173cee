package members

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/table"
)

// routing is a routed cache's State, with its table read and its pods sorted out.
type routing struct {
	State
	// table is nil where it is lost, or older than a pod's.
	table *table.Table
	// highestEpoch is the latest that any pod has reported.
	highestEpoch int64
	// These leave out the pods of an earlier cache of this name. The old ones are those of 0.2.0.
	servers, routers, oldServers, oldRouters []*corev1.Pod
}

func (s State) routing() routing {
	r := routing{State: s}
	for _, pod := range slices.SortedFunc(slices.Values(s.Pods), NewestFirst) {
		switch isOld := resources.IsFrozen(pod); {
		case s.Origin.IsLeftover(pod):
		case isOld && IsRouter(pod):
			r.oldRouters = append(r.oldRouters, pod)
		case isOld:
			r.oldServers = append(r.oldServers, pod)
		case IsRouter(pod):
			r.routers = append(r.routers, pod)
		default:
			r.servers = append(r.servers, pod)
		}
	}
	for _, pod := range slices.Concat(r.servers, r.routers) {
		r.highestEpoch = max(r.highestEpoch, epochOf(s.Reports[pod.UID]))
	}
	if s.Table != nil {
		if stored, err := table.Decode([]byte(s.Table.Data[TableKey])); err == nil && stored.Epoch >= max(r.highestEpoch, s.WrittenEpoch) {
			r.table = stored
		}
	}
	return r
}

func epochOf(report contract.Report) (epoch int64) {
	for _, replica := range report.Replicas {
		epoch = max(epoch, replica.Epoch)
	}
	return max(epoch, ptr.Deref(report.Router, contract.RouterReport{}).Epoch)
}

// StoredTable is nil where a routed cache has none that can be used.
func (s State) StoredTable() *table.Table { return s.routing().table }

// HasNewTable reports whether a table of this release's format is stored, or is known to have been.
func (s State) HasNewTable() bool {
	r := s.routing()
	return r.table != nil || r.highestEpoch > 0
}

// hears reports whether the operator has a pod's report. While the table is lost, that must show the pod's own.
func (r routing) hears(pod *corev1.Pod) bool {
	report, answers := r.Reports[pod.UID]
	return answers && (r.table != nil || report.ShowsTable || !IsEnlisted(pod))
}

func (r routing) inTable(pod *corev1.Pod) (member int, _ table.Copy) {
	if r.table == nil {
		return -1, table.Copy{}
	}
	return r.table.FindPod(string(pod.UID))
}

// spreadDelay lets the next drain of an upgrade begin before pods are moved to the node that the last has freed.
const spreadDelay = 15 * time.Second

// cluster puts the State in the planner's terms. It has the plan made again when time alone changes them.
func (r routing) cluster(plan *Plan) routed.Cluster {
	c := routed.Cluster{Now: r.Now, Size: r.Size, Settings: r.Settings, Table: r.table, StartingSince: r.startingSince(), Nodes: r.Nodes, SpreadDelay: spreadDelay}
	c.Import = r.Import
	c.Hold = slices.ContainsFunc(r.oldRouters, func(pod *corev1.Pod) bool { return IsEnlisted(pod) && r.fate(plan, pod) < routed.Lost })
	// The Deployment has counted on a spare whose gate is open, so that one goes first.
	servers := slices.Clone(r.servers)
	slices.SortStableFunc(servers, func(a, b *corev1.Pod) int { return cmp.Compare(rank(!IsGateOpen(a)), rank(!IsGateOpen(b))) })
	for _, pod := range servers {
		c.Servers = append(c.Servers, r.server(plan, pod, pod))
	}
	for _, pod := range r.oldServers {
		if host := r.hostOf(pod); host != nil || ClaimedAt(pod) != 0 {
			c.Servers = append(c.Servers, r.server(plan, pod, cmp.Or(host, pod)))
		}
	}
	for _, pod := range slices.Concat(r.servers, r.routers) {
		report := r.Reports[pod.UID]
		if report.Router != nil && podstate.IsLive(pod) && IsEnlisted(pod) {
			c.Routers = append(c.Routers, *report.Router)
		}
		if r.table == nil && report.Table != nil {
			if shown, err := table.Decode(report.Table); err == nil && (c.Reported == nil || shown.Epoch > c.Reported.Epoch) {
				c.Reported = shown
			}
		}
	}
	return c
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

// server describes a pod, for whose memcached the agent of host speaks.
func (r routing) server(plan *Plan, pod, host *corev1.Pod) routed.Server {
	server := routed.Server{
		Pod: string(pod.UID), Name: pod.Name, IP: host.Status.PodIP, Place: routed.Place{Node: pod.Spec.NodeName, Zone: r.zoneOf(pod)},
		Fate: r.fate(plan, pod), LeavingSince: r.Now, Notice: r.notice(pod), Enlisted: IsEnlisted(host), Outdated: resources.IsFrozen(pod),
	}
	if pod.DeletionTimestamp != nil {
		server.LeavingSince = deletedAt(pod)
	}
	if r.hears(host) && server.IP != "" {
		server.Report = replicaOf(r.Reports[host.UID], pod.UID)
	}
	return server
}

func replicaOf(report contract.Report, pod types.UID) *contract.ReplicaReport {
	if at := slices.IndexFunc(report.Replicas, func(replica contract.ReplicaReport) bool { return replica.Pod == string(pod) }); at >= 0 {
		return &report.Replicas[at]
	}
	return nil
}

// fate goes by what the pod itself says, where the operator hears it. Its node may be silent only to Kubernetes.
func (r routing) fate(plan *Plan, pod *corev1.Pod) routed.Fate {
	report, answers := r.Reports[pod.UID]
	switch {
	case !answers && hasExited(pod):
		return routed.Ended
	case !answers && r.isLost(plan, pod), r.isUnresponsive(plan, pod):
		return routed.Lost
	case !podstate.IsLive(pod) || report.Terminating:
		return routed.Leaving
	}
	return routed.Running
}

func (r routing) isLost(plan *Plan, pod *corev1.Pod) bool {
	container := CacheContainer(pod)
	if container.State.Running == nil || pod.DeletionTimestamp != nil && !container.Ready && len(resources.RunningSidecars(pod)) > 0 {
		return true
	}
	if since, silent := podstate.NodeSilentSince(pod); silent && !plan.isBefore(r.Now, since.Add(lostAfter)) {
		return true
	}
	return pod.DeletionTimestamp != nil && !plan.isBefore(r.Now, r.Now.Add(WaitFor(pod, r.Now)))
}

const (
	// unresponsiveAfter, with the time that it takes to notice, is about as long as memcached may hang.
	unresponsiveAfter = 10 * time.Second
	// A mesh's proxy also accepts connections for a pod whose node is gone. Kubernetes tells of that within proxiedUnresponsiveAfter.
	proxiedUnresponsiveAfter = time.Minute
)

// isUnresponsive is true of a pod whose process is frozen, which no probe shows. A proxy that blocks the
// operator looks the same, so a member counts only if no router reaches it, and a pod only while another is heard.
func (r routing) isUnresponsive(plan *Plan, pod *corev1.Pod) bool {
	silence, known := r.Unresponsive[pod.UID]
	patience := unresponsiveAfter
	if silence.IsProxied {
		_, isNodeSilent := podstate.NodeSilentSince(pod)
		patience, known = proxiedUnresponsiveAfter, !isNodeSilent
	}
	if !known || !IsEnlisted(pod) || resources.IsFrozen(pod) || r.table == nil || len(r.Reports) == 0 || plan.isBefore(r.Now, silence.Since.Add(patience)) {
		return false
	}
	index, own := r.inTable(pod)
	heard := slices.DeleteFunc(slices.Clone(r.routers), func(router *corev1.Pod) bool { return r.Reports[router.UID].Router == nil })
	return index < 0 || len(heard) > 0 && !slices.ContainsFunc(heard, func(router *corev1.Pod) bool {
		return !slices.Contains(r.Reports[router.UID].Router.Unreached, own.Run)
	})
}

// isBefore reports whether a time is yet to come, and then has the plan made again at that time.
func (p *Plan) isBefore(now, due time.Time) bool {
	if now.Before(due) {
		p.RecheckIn(due.Sub(now))
	}
	return now.Before(due)
}

func (r routing) isStarting(pod *corev1.Pod) bool {
	return podstate.IsLive(pod) && !IsEnlisted(pod) && !podstate.IsUnschedulable(pod)
}

func (r routing) startingSince() time.Time {
	if newest := First(r.servers, r.isStarting); newest != nil {
		return newest.CreationTimestamp.Time
	}
	return time.Time{}
}

func (r routing) orders() map[types.UID]contract.Orders {
	orders := map[types.UID]contract.Orders{}
	var adopted []*corev1.Pod
	if r.table != nil {
		adopted = slices.DeleteFunc(slices.Clone(r.oldServers), func(pod *corev1.Pod) bool {
			index, _ := r.inTable(pod)
			return index < 0
		})
	}
	adoptions := r.adoptions(adopted)
	for _, pod := range slices.Concat(r.servers, r.routers) {
		order := contract.Orders{WantsTable: r.table == nil, Adopt: adoptions[pod.UID], Notice: r.notice(pod)}
		order.AdopteeNotices = r.noticesOf(order.Adopt)
		if IsRouter(pod) {
			order.Node, order.Zone = pod.Spec.NodeName, r.zoneOf(pod)
		}
		if r.table != nil && IsEnlisted(pod) {
			order.Table = r.table.Encode()
		}
		orders[pod.UID] = order
	}
	return orders
}
