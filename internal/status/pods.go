package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

// How long a pod may be in each state before the cache is Degraded.
const (
	// nodeAllowance is about what an autoscaler takes to add a node.
	nodeAllowance = 3 * time.Minute
	// retryAllowance covers the kubelet's second try at a pull or a start.
	retryAllowance = 30 * time.Second
	// startAllowance is for a pod that is unready with no cause given.
	startAllowance = 5 * time.Minute
)

// silentNodes are those that some pod of the cache shows to be. One that was unready already shows nothing.
func silentNodes(seen Observation) sets.Set[string] {
	nodes := sets.New[string]()
	for _, pod := range slices.Concat(seen.Pods, seen.RouterPods) {
		if _, silent := podstate.NodeSilentSince(&pod); silent {
			nodes.Insert(pod.Spec.NodeName)
		}
	}
	return nodes
}

// nodeFaults has one fault for all the nodes that have gone silent, or none.
func nodeFaults(cache *cachev1alpha1.Memcached, pods []*corev1.Pod, silent sets.Set[string]) []Fault {
	stranded, losesItems := map[string][]string{}, false
	for _, pod := range pods {
		if silent.Has(pod.Spec.NodeName) {
			stranded[pod.Spec.NodeName] = append(stranded[pod.Spec.NodeName], pod.Name)
			losesItems = losesItems || resources.Copies(cache) == 1 && pod.Labels[cachev1alpha1.ComponentLabel] != cachev1alpha1.RouterComponent
		}
	}
	if len(stranded) == 0 {
		return nil
	}
	var message strings.Builder
	for _, node := range slices.Sorted(maps.Keys(stranded)) {
		fmt.Fprintf(&message, "Node %s does not answer, and has pod %s. ", node, strings.Join(stranded[node], ", pod "))
	}
	message.WriteString("Each is replaced when its toleration of that runs out")
	if losesItems {
		message.WriteString(", and a member then starts empty")
	}
	return []Fault{lasting(cachev1alpha1.ReasonNodeLost, message.String())}
}

// podFaults are the known causes that keep pods from serving. The newest pod's come first, since an
// older one may be broken by a spec that has been fixed.
func podFaults(cache *cachev1alpha1.Memcached, pods []*corev1.Pod, seen Observation) (faults []Fault) {
	pods = slices.Clone(pods)
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for _, pod := range pods {
		faults = slices.Concat(faults, schedulingFaults(cache, pod, len(pods), seen.Pods), memoryFaults(pod, seen.MemoryNeed))
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			faults = append(faults, containerFaults(pod, container)...)
		}
	}
	return faults
}

func schedulingFaults(cache *cachev1alpha1.Memcached, pod *corev1.Pod, pods int, all []corev1.Pod) []Fault {
	scheduled := podstate.Condition(pod, corev1.PodScheduled)
	if scheduled.Reason != corev1.PodReasonUnschedulable {
		return nil
	}
	fix := "Add room, or lower spec.memory or spec.size"
	switch {
	case resources.IsNodeRouter(pod):
		fix = "Add room for it on its node"
	case pod.Labels[cachev1alpha1.ComponentLabel] == cachev1alpha1.RouterComponent:
		fix = "Add room for it: a rollout takes one pod more than spec.router.replicas"
	case pods > int(resources.Size(cache)*resources.Copies(cache)):
		fix = "It is the extra pod of a rollout: add room for one pod, or set spec.rollout.surge to false"
		if cache.Spec.Handover.Enabled {
			fix += " and turn spec.handover off"
		}
	}
	if holder := roomHolder(all); holder != nil {
		fix += fmt.Sprintf(". Pod %s is terminating, and keeps its room until its sidecars (%s) have exited: have them exit on SIGTERM",
			holder.Name, strings.Join(resources.RunningSidecars(holder), ", "))
	}
	return []Fault{passing(cachev1alpha1.ReasonUnschedulable,
		fmt.Sprintf("Pod %s cannot be scheduled. %s. The scheduler says: %s", pod.Name, fix, scheduled.Message),
		pod.CreationTimestamp.Add(nodeAllowance))}
}

// roomHolder is the first by name of the terminating pods that have sidecars, or nil.
func roomHolder(pods []corev1.Pod) (holder *corev1.Pod) {
	for i := range pods {
		if pod := &pods[i]; pod.DeletionTimestamp != nil && len(resources.RunningSidecars(pod)) > 0 && (holder == nil || pod.Name < holder.Name) {
			holder = pod
		}
	}
	return holder
}

// memoryFaults finds a limit that the operator would never have set. need is for a pod that records none.
func memoryFaults(pod *corev1.Pod, need *resource.Quantity) []Fault {
	if recorded, err := resource.ParseQuantity(pod.Annotations[cachev1alpha1.MemoryNeedAnnotation]); err == nil {
		need = &recorded
	}
	for _, container := range pod.Spec.Containers {
		limit, limited := container.Resources.Limits[corev1.ResourceMemory]
		if resources.IsMainContainer(container.Name) && limited && need != nil && limit.Cmp(*need) < 0 {
			return []Fault{lasting(cachev1alpha1.ReasonMemoryLimitLowered, fmt.Sprintf(
				"Pod %s needs %s of memory, but its limit was lowered to %s from outside, so it will be killed as it fills: "+
					"stop what lowers it, such as a VerticalPodAutoscaler or a webhook, and replace the pod", pod.Name, need, &limit))}
		}
	}
	return nil
}

func containerFaults(pod *corev1.Pod, container corev1.ContainerStatus) []Fault {
	if container.Ready {
		return nil
	}
	subject := fmt.Sprintf("Container %s of pod %s ", container.Name, pod.Name)
	if waiting := container.State.Waiting; waiting != nil {
		retried := cmp.Or(podstate.Condition(pod, corev1.PodScheduled).LastTransitionTime, pod.CreationTimestamp).Add(retryAllowance)
		cannotPull := subject + fmt.Sprintf("cannot pull image %s: check its name and spec.podTemplate.imagePullSecrets. %s", container.Image, waiting.Message)
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff":
			return []Fault{passing(cachev1alpha1.ReasonImagePullFailed, cannotPull, retried)}
		case "InvalidImageName", "ErrImageNeverPull":
			return []Fault{lasting(cachev1alpha1.ReasonImagePullFailed, cannotPull)}
		case "ImageInspectError":
			return []Fault{lasting(cachev1alpha1.ReasonImagePullFailed,
				subject+fmt.Sprintf("cannot use image %s: give its name in full, with its registry. %s", container.Image, waiting.Message))}
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return []Fault{passing(cachev1alpha1.ReasonCannotStart, subject+"cannot start: "+waiting.Message, retried)}
		}
	}
	// A crash loop passes through waiting, running and terminated: the last exit is what they share.
	switch exit := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); {
	case exit == nil || exit.ExitCode == 0 && container.RestartCount == 0:
		return nil
	case exit.Reason == "Unknown" || exit.Reason == "ContainerStatusUnknown":
		// That is how containerd and the kubelet mark a container whose end they missed, as in a node's reboot.
		return nil
	case exit.Reason == "OOMKilled" && resources.IsSidecar(container.Name):
		return []Fault{lasting(cachev1alpha1.ReasonOutOfMemory, subject+"ran out of memory (OOMKilled): raise that sidecar's resources.limits.memory")}
	case exit.Reason == "OOMKilled" && container.Name == cachev1alpha1.RouterContainerName:
		return []Fault{lasting(cachev1alpha1.ReasonOutOfMemory, subject+"ran out of memory (OOMKilled): raise spec.router.resources.limits.memory")}
	case exit.Reason == "OOMKilled":
		return []Fault{lasting(cachev1alpha1.ReasonOutOfMemory,
			subject+"ran out of memory (OOMKilled): raise spec.resources.limits.memory, or lower spec.memory")}
	default:
		return []Fault{lasting(cachev1alpha1.ReasonCrashLoop, subject+fmt.Sprintf("exited with status %d%s", exit.ExitCode, lastWords(exit)))}
	}
}

// lastWords is the end of the log of a container that chose to exit, which tells why it did.
func lastWords(exit *corev1.ContainerStateTerminated) string {
	const firstSignalStatus = 129
	// memcached follows getopt's message, which names the flag, with this one.
	log, badFlag := strings.CutSuffix(strings.TrimSpace(exit.Message), `Illegal argument "?"`)
	if log = strings.TrimSpace(log); log == "" || exit.ExitCode >= firstSignalStatus {
		return ""
	}
	words := ": " + Shorten(log[strings.LastIndexByte(log, '\n')+1:], 300)
	if badFlag {
		words += ". Correct it in spec.extraArgs"
	}
	return words
}

// rejectionMemory is how long a pod that failed counts against the cache. It may linger far longer.
const rejectionMemory = time.Minute

// rejectedPodFault finds a new pod that a kubelet would not run. Each is replaced at once, so none
// lasts long enough to be slow.
func rejectedPodFault(seen Observation) *Cause {
	var rejected *corev1.Pod
	for i := range seen.Pods {
		pod := &seen.Pods[i]
		if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" && pod.DeletionTimestamp == nil &&
			seen.Now.Sub(pod.CreationTimestamp.Time) < rejectionMemory && (rejected == nil || pod.Name > rejected.Name) {
			rejected = pod
		}
	}
	if rejected == nil {
		return nil
	}
	return &Cause{cachev1alpha1.ReasonPodsRefused, fmt.Sprintf("A node refuses a pod (%s): %s", rejected.Status.Reason, rejected.Status.Message)}
}

// slowPodFaults are those of pods that are unready, which count only if they stay so.
func slowPodFaults(pods []*corev1.Pod, seen Observation) (faults []Fault) {
	// A pod that only waits for its gate is not at fault while a member moves or the old pods leave, which have their own deadlines.
	isPaced := seen.MemberWait != "" || resources.RecordsConversion(seen.Deployment)
	for _, pod := range pods {
		ready := podstate.Condition(pod, corev1.PodReady)
		if ready.Status == corev1.ConditionTrue || isPaced && podstate.Is(pod, corev1.ContainersReady) {
			continue
		}
		since := cmp.Or(ready.LastTransitionTime, pod.CreationTimestamp)
		// The kubelet takes a moment to see that a gate has opened, however long it was shut.
		if gate := podstate.Condition(pod, cachev1alpha1.ReadinessGate); gate.Status == corev1.ConditionTrue && since.Before(&gate.LastTransitionTime) {
			since = gate.LastTransitionTime
		}
		faults = append(faults, Fault{
			Cause: Cause{cachev1alpha1.ReasonPodNotReady, fmt.Sprintf(
				"Pod %s has been unready for over %.0f minutes: see its events and its node", pod.Name, startAllowance.Minutes())},
			DegradesAt: since.Add(startAllowance),
		})
	}
	return faults
}

// isSpare is true of a pod that serves nobody until it gets a member, though it may be ready.
func isSpare(pod *corev1.Pod) bool {
	waitsForMember := pod.Annotations[cachev1alpha1.HandoverAnnotation] != "" || pod.Annotations[cachev1alpha1.ControlAnnotation] != ""
	return waitsForMember && pod.Labels[cachev1alpha1.MemberLabel] == ""
}
