package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/distribution/reference"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

// Report is what `status` shows. Its JSON form is a promise to scripts: add fields, but change none.
type Report struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Mode      string `json:"mode"`
	Size      int32  `json:"size"`
	// Copies is how many pods each member should have.
	Copies     int32              `json:"copies"`
	Conditions []metav1.Condition `json:"conditions"`
	Discovery  string             `json:"discovery,omitempty"`
	Endpoints  []string           `json:"endpoints,omitempty"`
	Binding    string             `json:"binding,omitempty"`
	// Router is the Memcached's status.router.
	Router *cachev1alpha1.RouterStatus `json:"router,omitempty"`
	// Import is its status.import.
	Import   *cachev1alpha1.ImportStatus `json:"import,omitempty"`
	Members  []Row                       `json:"members"`
	Routers  []Row                       `json:"routers,omitempty"`
	Warnings []string                    `json:"warnings,omitempty"`
}

// Row is a member, one of its followers, a pod that is none, or a router.
type Row struct {
	Index *int32 `json:"index,omitempty"`
	Pod   string `json:"pod,omitempty"`
	// Role is set behind routers. A primary has its member's State, and a follower its own.
	Role  cachev1alpha1.CopyRole `json:"role,omitempty"`
	State string                 `json:"state"`
	Node  string                 `json:"node,omitempty"`
	Zone  string                 `json:"zone,omitempty"`
	// Version is memcached's, or the tag of a router's image.
	Version string `json:"version,omitempty"`
	// Connections leaves out the plugin's own.
	Connections *uint64                `json:"connections,omitempty"`
	Stats       *Stats                 `json:"stats,omitempty"`
	LastOutcome *cachev1alpha1.Outcome `json:"lastOutcome,omitempty"`
	// Error tells why the pod gave no figures.
	Error string `json:"error,omitempty"`

	pod *corev1.Pod
}

// Stats are one memcached's figures. The counts are from its start.
type Stats struct {
	Items      uint64 `json:"items"`
	Bytes      uint64 `json:"bytes"`
	LimitBytes uint64 `json:"limitBytes"`
	// Fullness and HitRatio are from 0 to 1. There is no ratio before the first read.
	Fullness  float64  `json:"fullness"`
	Hits      uint64   `json:"hits"`
	Misses    uint64   `json:"misses"`
	HitRatio  *float64 `json:"hitRatio,omitempty"`
	Evictions uint64   `json:"evictions"`
}

// The states of pods that are no member.
const (
	stateStarting  = "Starting"
	stateSpare     = "Spare"
	stateStopped   = "Stopped"
	stateOldServer = "OldServer"
)

// outline is a report with all that needs no connection to a pod.
func (s snapshot) outline() Report {
	status := s.Status
	report := Report{
		Name: s.Name, Namespace: s.Namespace, Mode: modeOf(s.Spec), Size: resources.Size(s.Memcached), Copies: resources.Copies(s.Memcached), Members: []Row{},
		Conditions: append([]metav1.Condition{}, status.Conditions...), Discovery: status.Discovery, Endpoints: status.Endpoints, Router: status.Router,
		Import: status.Import,
	}
	if status.Binding != nil {
		report.Binding = status.Binding.Name
	}
	if status.ObservedGeneration < s.Generation {
		report.Warnings = append(report.Warnings, "the operator has yet to see the latest spec")
	}
	others := slices.Clone(s.servers)
	take := func(pod, zone, state string) Row {
		i := slices.IndexFunc(others, func(other corev1.Pod) bool { return other.Name == pod })
		if i < 0 {
			return Row{Pod: pod, State: string(cachev1alpha1.MemberVacant)}
		}
		row := rowOf(others[i])
		row.State, row.Zone = cmp.Or(state, row.State), cmp.Or(zone, row.Zone)
		others = slices.Delete(others, i, i+1)
		return row
	}
	for _, member := range status.Members {
		row := take(member.Pod, member.Zone, string(member.State))
		row.Index, row.LastOutcome = &member.Index, member.LastOutcome
		rows := []Row{row}
		for _, c := range member.Copies {
			if c.Role == cachev1alpha1.RolePrimary {
				rows[0].Role = c.Role
				continue
			}
			row := take(c.Pod, c.Zone, "")
			row.Index, row.Role, row.State, row.Node = &member.Index, c.Role, string(c.State), c.Node
			rows = append(rows, row)
		}
		report.Members = append(report.Members, rows...)
	}
	for _, pod := range others {
		row := rowOf(pod)
		if s.Spec.Router != nil && resources.IsUnrouted(&pod) && podstate.IsLive(&pod) {
			row.State = stateOldServer
		} else if len(status.Members) > 0 && podstate.IsLive(&pod) && isRunning(&pod) {
			row.State = stateSpare
			if _, claimed := members.Index(pod.Labels); claimed {
				row.State = string(cachev1alpha1.MemberJoining)
			}
		}
		report.Members = append(report.Members, row)
	}
	for _, pod := range s.routers {
		row := rowOf(pod)
		row.Version = routerVersion(&pod)
		report.Routers = append(report.Routers, row)
	}
	return report
}

func modeOf(spec cachev1alpha1.MemcachedSpec) string {
	switch {
	case spec.Router != nil:
		return "routed"
	case spec.StableAddresses:
		return "direct"
	}
	return "plain"
}

func rowOf(pod corev1.Pod) Row {
	row := Row{Pod: pod.Name, Node: pod.Spec.NodeName, Zone: pod.Labels[corev1.LabelTopologyZone], pod: &pod}
	switch _, silent := podstate.NodeSilentSince(&pod); {
	case silent:
		row.State = string(cachev1alpha1.MemberNodeLost)
	case members.HasStopped(&pod):
		row.State = stateStopped
	case pod.DeletionTimestamp != nil:
		row.State = string(cachev1alpha1.MemberLeaving)
	case pod.Status.Phase == corev1.PodPending:
		row.State = stateStarting
	case podstate.Is(&pod, corev1.PodReady):
		row.State = string(cachev1alpha1.MemberServing)
	default:
		row.State = string(cachev1alpha1.MemberNotReady)
	}
	return row
}

func routerVersion(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		image, _ := reference.Parse(container.Image)
		if tagged, ok := image.(reference.Tagged); ok && resources.IsMainContainer(container.Name) {
			return tagged.Tag()
		}
	}
	return ""
}

// isRunning is true of a pod whose memcached, agent or router runs.
func isRunning(pod *corev1.Pod) bool {
	return !members.HasStopped(pod) && slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool {
		return resources.IsMainContainer(container.Name) && container.State.Running != nil
	})
}

// mayHoldItems leaves out a spare with handover, whose memcached starts only when it has a member.
func mayHoldItems(pod *corev1.Pod) bool {
	return isRunning(pod) && (!members.HandsOver(pod) || members.AssignmentOf(pod) != nil)
}

// fill asks the pods for their figures, and the nodes for their zones. A failure costs only its own row.
func (v *visitor) fill(ctx context.Context, report *Report) {
	var zones memo[string]
	var group errgroup.Group
	group.SetLimit(maxVisits)
	var rows []*Row
	for _, tier := range [][]Row{report.Members, report.Routers} {
		for i := range tier {
			rows = append(rows, &tier[i])
		}
	}
	zoneErrors := make([]error, len(rows))
	for i, row := range rows {
		group.Go(func() error {
			if row.Zone == "" && row.Node != "" {
				row.Zone, zoneErrors[i] = zones.get(row.Node, func() (string, error) { return v.zoneOf(ctx, row.Node) })
			}
			if row.pod != nil && mayHoldItems(row.pod) {
				v.measure(ctx, row, i >= len(report.Members))
			}
			return nil
		})
	}
	_ = group.Wait()
	if err := cmp.Or(zoneErrors...); err != nil {
		report.Warnings = append(report.Warnings, fmt.Sprintf("zones are left out: %s", err))
	}
}

func (v *visitor) measure(ctx context.Context, row *Row, isRouter bool) {
	var stats map[string]string
	err := v.visit(ctx, row.pod, func(ctx context.Context, admin *memcached.Client) (err error) {
		stats, err = admin.Stats(ctx, "")
		return err
	})
	if err != nil {
		row.Error = err.Error()
		return
	}
	number := func(name string) uint64 {
		value, _ := strconv.ParseUint(stats[name], 10, 64)
		return value
	}
	row.Connections = new(max(1, number("curr_connections")) - 1)
	// A router's other figures are the sums of the members'.
	if isRouter {
		return
	}
	row.Version = stats["version"]
	row.Stats = &Stats{
		Items: number("curr_items"), Bytes: number("bytes"), LimitBytes: number("limit_maxbytes"),
		Hits: number("get_hits"), Misses: number("get_misses"), Evictions: number("evictions"),
	}
	// With a memory file, the limit was raised by the pages that memcached sets aside.
	if setAside := uint64(memcached.SlabClasses * memcached.MiB); members.HandsOver(row.pod) && row.Stats.LimitBytes > setAside {
		row.Stats.LimitBytes -= setAside
	}
	row.Stats.Fullness = min(1, float64(row.Stats.Bytes)/float64(max(1, row.Stats.LimitBytes)))
	if reads := row.Stats.Hits + row.Stats.Misses; reads > 0 {
		row.Stats.HitRatio = new(float64(row.Stats.Hits) / float64(reads))
	}
}
