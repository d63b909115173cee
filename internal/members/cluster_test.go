package members_test

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/test/support/property"
)

// template is one revision of the pods.
type template struct {
	name      string
	gated     bool
	canRun    bool
	handsOver bool
}

type replicaSet struct {
	template
	replicas int
}

// cluster models what Kubernetes does with a Deployment: its controller, the ReplicaSets' and the
// kubelet, each a move at a time. Objects are never changed in place, so an old list is a stale read.
type cluster struct {
	random  *rand.Rand
	now     time.Time
	version int

	size    int
	surge   bool
	current template
	// sets are in order of age.
	sets     []*replicaSet
	pods     []*corev1.Pod
	services map[int]*corev1.Service
	// silent pods are on a lost node, and change no more.
	silent map[types.UID]bool
}

func (c *cluster) nextVersion() string {
	c.version++
	return strconv.Itoa(c.version)
}

func (c *cluster) pod(uid types.UID) *corev1.Pod {
	if index := slices.IndexFunc(c.pods, func(pod *corev1.Pod) bool { return pod.UID == uid }); index >= 0 {
		return c.pods[index]
	}
	return nil
}

func (c *cluster) update(pod *corev1.Pod, change func(*corev1.Pod)) {
	changed := pod.DeepCopy()
	change(changed)
	changed.ResourceVersion = c.nextVersion()
	c.pods = slices.Clone(c.pods)
	c.pods[slices.Index(c.pods, pod)] = changed
}

func (c *cluster) remove(pod *corev1.Pod) {
	c.nextVersion()
	c.pods = slices.DeleteFunc(slices.Clone(c.pods), func(other *corev1.Pod) bool { return other == pod })
}

func (c *cluster) terminate(pod *corev1.Pod) {
	if pod.DeletionTimestamp == nil {
		c.update(pod, func(pod *corev1.Pod) {
			pod.DeletionGracePeriodSeconds, pod.DeletionTimestamp = new(int64(30)), new(metav1.NewTime(c.now.Add(30*time.Second)))
		})
	}
}

func isRunning(pod *corev1.Pod) bool {
	return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready
}

func gateIsOpen(pod *corev1.Pod) bool { return podstate.Is(pod, cachev1alpha1.ReadinessGate) }

// loseNode does to a pod what the node controller and the taint manager do.
func (c *cluster) loseNode(pod *corev1.Pod) {
	c.silent[pod.UID] = true
	c.update(pod, func(pod *corev1.Pod) {
		if isReady(pod) {
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
				corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(c.now)})
		}
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Reason: "DeletionByTaintManager"})
	})
	c.terminate(c.pod(pod.UID))
}

func isReady(pod *corev1.Pod) bool {
	return isRunning(pod) && (len(pod.Spec.ReadinessGates) == 0 || gateIsOpen(pod))
}

func (c *cluster) active(set *replicaSet) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(c.pods), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || set != nil && pod.GenerateName != set.name
	})
}

func (c *cluster) available(set *replicaSet) int {
	return min(set.replicas, len(slices.DeleteFunc(c.active(set), func(pod *corev1.Pod) bool { return !isReady(pod) })))
}

// deploymentController follows the rolling update of Kubernetes' own, with a surge or an unavailability of 1.
func (c *cluster) deploymentController() {
	if !slices.ContainsFunc(c.sets, func(set *replicaSet) bool { return set.template == c.current }) {
		c.sets = append(c.sets, &replicaSet{template: c.current})
	}
	maxTotal, minAvailable := c.size+1, c.size
	if !c.surge {
		maxTotal, minAvailable = c.size, c.size-1
	}
	var newSet *replicaSet
	var total, available int
	for _, set := range c.sets {
		total, available = total+set.replicas, available+c.available(set)
		if set.template == c.current {
			newSet = set
		}
	}
	resize := func(set *replicaSet, by int) {
		set.replicas += by
		c.nextVersion()
	}
	if newSet.replicas > c.size {
		resize(newSet, c.size-newSet.replicas)
		return
	}
	if room := min(maxTotal-total, c.size-newSet.replicas); room > 0 {
		resize(newSet, room)
		return
	}
	if total-minAvailable-(newSet.replicas-c.available(newSet)) <= 0 {
		return
	}
	// Unhealthy replicas go first, and then those of the oldest set.
	for _, mayShrink := range []func(*replicaSet) bool{
		func(set *replicaSet) bool { return set.replicas > c.available(set) },
		func(set *replicaSet) bool { return set.replicas > 0 && available > minAvailable },
	} {
		for _, set := range c.sets {
			if set != newSet && mayShrink(set) {
				resize(set, -1)
				return
			}
		}
	}
}

func (c *cluster) replicaSetController() {
	for _, set := range c.sets {
		switch active := c.active(set); {
		case len(active) < set.replicas:
			name := c.nextVersion()
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				GenerateName: set.name, Name: set.name + "-" + name, UID: types.UID(name), ResourceVersion: name,
				CreationTimestamp: metav1.NewTime(c.now), Labels: map[string]string{cachev1alpha1.CacheLabel: "cache"},
			}}
			pod.Annotations = map[string]string{cachev1alpha1.ControlAnnotation: "true"}
			if set.handsOver {
				pod.Annotations[cachev1alpha1.HandoverAnnotation] = "true"
			}
			if strings.HasPrefix(set.name, "routers") {
				pod.Labels[cachev1alpha1.ComponentLabel] = cachev1alpha1.RouterComponent
			}
			if set.gated {
				pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: cachev1alpha1.ReadinessGate}}
			}
			c.pods = append(slices.Clone(c.pods), pod)
		case len(active) > set.replicas:
			c.terminate(slices.MinFunc(active, func(a, b *corev1.Pod) int { return cmp.Compare(worth(a), worth(b)) }))
		}
	}
}

// worth ranks a ReplicaSet's pods as it does: by whether they run, are ready, and only then by deletion cost.
func worth(pod *corev1.Pod) int {
	cost, _ := strconv.Atoi(pod.Annotations[corev1.PodDeletionCost])
	if isRunning(pod) {
		cost += 10_000
	}
	if isReady(pod) {
		cost += 10_000
	}
	return cost
}

func (c *cluster) kubelet() {
	if len(c.pods) == 0 {
		return
	}
	pod := property.Pick(c.random, c.pods...)
	canRun := slices.ContainsFunc(c.sets, func(set *replicaSet) bool { return set.name == pod.GenerateName && set.canRun })
	setContainer := func(status corev1.ContainerStatus) {
		status.Name = cachev1alpha1.ContainerName
		c.update(pod, func(pod *corev1.Pod) {
			pod.Status.PodIP, pod.Status.ContainerStatuses = fmt.Sprintf("fd00::%x", crc32.ChecksumIEEE([]byte(pod.UID))>>16), []corev1.ContainerStatus{status}
		})
	}
	switch {
	case c.silent[pod.UID] || pod.Status.Phase == corev1.PodFailed:
	case pod.DeletionTimestamp != nil && isRunning(pod):
		setContainer(corev1.ContainerStatus{State: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(c.now)},
		}})
	case pod.DeletionTimestamp != nil:
		c.remove(pod)
	case canRun && !isRunning(pod):
		setContainer(corev1.ContainerStatus{Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}})
	}
}

// mayServe is true of a pod whose process may still answer clients that can reach its Service.
func (c *cluster) mayServe(pod *corev1.Pod) bool {
	isLost := c.silent[pod.UID] && podstate.WasEvictedByTaint(pod) || pod.Annotations[cachev1alpha1.GivenUpAnnotation] != ""
	return isRunning(pod) && !isLost && pod.Status.Phase != corev1.PodFailed && (pod.DeletionTimestamp == nil || c.now.Before(pod.DeletionTimestamp.Time))
}
