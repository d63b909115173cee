package resources

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/podstate"
)

const (
	// perNodeAnnotation is on the members' Deployment of a cache with a router on every node, so that the choice
	// outlasts the routers' own workload.
	perNodeAnnotation = "cache.example.com/routers-per-node"
	// demandsAnnotation lists what a router asks of its clients.
	demandsAnnotation = "cache.example.com/demands"
)

// nodeRouterRequest is a little more than a router takes at rest. Its limit is the same as any router's.
var nodeRouterRequest = resource.MustParse("32Mi")

// IsPerNode is true of the members' Deployment of a cache that has a router on every node. It may be nil.
func IsPerNode(members *appsv1.Deployment) bool {
	return members != nil && members.Annotations[perNodeAnnotation] != ""
}

func (b *builder) isPerNode() bool {
	switch router := b.spec.Router; {
	case router == nil || router.Replicas != nil:
		return false
	case router.PerNode != nil:
		return *router.PerNode
	case IsPerNode(b.live.Deployment):
		return true
	case b.live.Routers != nil:
		return false
	}
	return b.live.NodeRouters != nil || !HasRoutedMembers(b.owner, b.live.Deployment)
}

// HasRoutedMembers is false of the Deployment, which may be nil, of a cache that is yet to get the router in its spec.
func HasRoutedMembers(owner *cachev1alpha1.Memcached, live *appsv1.Deployment) bool {
	return live != nil && secretVolumes(&live.Spec.Template.Spec)[keysVolume] == KeysName(owner)
}

// AsDeployment lets a DaemonSet, or nil, keep its pods and take updates by a Deployment's rules.
func AsDeployment(routers *appsv1.DaemonSet) *appsv1.Deployment {
	if routers == nil {
		return nil
	}
	return &appsv1.Deployment{ObjectMeta: routers.ObjectMeta, Spec: appsv1.DeploymentSpec{Template: routers.Spec.Template}}
}

// RouterWorkload is that of either kind, or nil.
func (l Live) RouterWorkload() *appsv1.Deployment {
	return cmp.Or(AsDeployment(l.NodeRouters), l.Routers)
}

// nodeRouters is nil unless there is a router on every node.
func (b *builder) nodeRouters() *appsv1.DaemonSet {
	if !b.isPerNode() {
		return nil
	}
	built := b.keepingPods(tier{AsDeployment(b.live.NodeRouters), func(revision revision, _ map[string]string) *appsv1.Deployment {
		deployment := &appsv1.Deployment{
			ObjectMeta: b.objectMeta(RouterName(b.owner), cachev1alpha1.Metadata{}), Spec: appsv1.DeploymentSpec{Template: b.routerTemplate(true, revision)},
		}
		recordRevision(deployment, revision)
		return deployment
	}})
	// A DaemonSet counts no pod as up to date while its predecessor serves on, so the status goes by this.
	built.Spec.Template.Annotations[templateAnnotation] = built.Annotations[templateAnnotation]
	return &appsv1.DaemonSet{ObjectMeta: built.ObjectMeta, Spec: appsv1.DaemonSetSpec{
		Selector: b.componentSelector(cachev1alpha1.RouterComponent), Template: built.Spec.Template, RevisionHistoryLimit: new(int32(3)),
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.RollingUpdateDaemonSetStrategyType, RollingUpdate: &appsv1.RollingUpdateDaemonSet{
			// A node whose new router has no room would hold a smaller surge up for the rest.
			MaxSurge: new(intstr.FromString("100%")), MaxUnavailable: new(intstr.FromInt32(0)),
		}},
	}}
}

// IsCurrentRouter is true of a pod that a DaemonSet has made from its present template.
func IsCurrentRouter(pod *corev1.Pod, routers *appsv1.DaemonSet) bool {
	return pod.Annotations[templateAnnotation] == routers.Annotations[templateAnnotation]
}

// runOnEveryNode finishes such a router's template.
func (b *builder) runOnEveryNode(template *corev1.PodTemplateSpec, given cachev1alpha1.PodTemplate) {
	pod := &template.Spec
	*pod.TerminationGracePeriodSeconds += int64(contract.NodeRouterHold.Seconds())
	pod.Affinity, pod.TopologySpreadConstraints = nilIfEmpty(cmp.Or(given.Affinity.DeepCopy(), &corev1.Affinity{})), nil
	pod.NodeSelector = merged(map[string]string{corev1.LabelOSStable: string(corev1.Linux)}, pod.NodeSelector)
	resources := &pod.Containers[0].Resources
	if _, isGiven := b.spec.Router.Resources.Requests[corev1.ResourceMemory]; !isGiven {
		resources.Requests = merged(resources.Requests, corev1.ResourceList{corev1.ResourceMemory: nodeRouterRequest})
	}
	if demands := b.demands(); len(demands) > 0 {
		template.Annotations[demandsAnnotation] = strings.Join(demands, ",")
	}
}

func (b *builder) demands() (demands []string) {
	if b.spec.Auth != nil {
		demands = append(demands, "login")
	}
	if tls := b.spec.TLS; tls != nil {
		demands = append(demands, "tls")
		if b.plaintextPort() == 0 {
			demands = append(demands, "no-plaintext")
		}
		if tls.ClientCASecretName != "" {
			demands = append(demands, "client-certificate")
		}
	}
	return demands
}

// MustCloseConnections is true of a replaced router that must not serve on: the user has restarted the routers, or it
// admits clients that the spec no longer does.
func MustCloseConnections(owner *cachev1alpha1.Memcached, router *corev1.Pod) bool {
	if owner.Spec.Router == nil {
		return true
	}
	restarted := owner.Spec.Router.PodTemplate.Annotations[cachev1alpha1.RestartedAnnotation]
	had, required := strings.Split(router.Annotations[demandsAnnotation], ","), owner.Spec
	if HasOptionalLogin(&required) {
		required.Auth = nil
	}
	if HasOptionalTLS(&required) {
		required.TLS = nil
	}
	return restarted != "" && restarted != router.Annotations[cachev1alpha1.RestartedAnnotation] ||
		slices.ContainsFunc((&builder{spec: &required}).demands(), func(demand string) bool { return !slices.Contains(had, demand) })
}

// outgoingRouters names the workload that the cache is leaving, until the one that follows it serves.
func (b *builder) outgoingRouters() []Object {
	if !b.isRouted() {
		return nil
	}
	ready, isStarting := 0, false
	for i := range b.live.RouterPods {
		pod := &b.live.RouterPods[i]
		switch _, isSilent := podstate.NodeSilentSince(pod); {
		case !podstate.IsLive(pod) || IsNodeRouter(pod) != b.isPerNode():
		case podstate.Is(pod, corev1.PodReady):
			ready++
		case !isSilent && !podstate.IsUnschedulable(pod):
			isStarting = true
		}
	}
	if ready > 0 && !isStarting {
		return nil
	}
	name := metav1.ObjectMeta{Name: RouterName(b.owner)}
	return []Object{&appsv1.Deployment{ObjectMeta: name}, &appsv1.DaemonSet{ObjectMeta: name}, &policyv1.PodDisruptionBudget{ObjectMeta: name}}
}

// trafficDistribution keeps a client's requests as near as Kubernetes can. Where that is only its zone, a drain
// still closes no connection, since it leaves a DaemonSet's pods.
func (b *builder) trafficDistribution() *string {
	switch {
	case b.isPerNode() && b.env.PrefersSameNode:
		return new(corev1.ServiceTrafficDistributionPreferSameNode)
	case b.isPerNode() || Copies(b.owner) > 1:
		// Its newer name needs Kubernetes 1.34.
		return new(corev1.ServiceTrafficDistributionPreferClose)
	}
	return nil
}
