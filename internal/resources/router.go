package resources

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
)

const (
	defaultRouters  = 2
	controlPortName = "control"
	readyPort       = 9152
	// defaultMoveTimeout gives a grace period of 570 s. Node autoscalers allow a pod 600.
	defaultMoveTimeout = 7 * time.Minute
)

// RouterName names the routers' Deployment or DaemonSet, their budget and their NetworkPolicy.
func RouterName(owner *cachev1alpha1.Memcached) string {
	return objectName(owner.Name, "-router")
}

// TableName names the ConfigMap that holds a routed cache's table.
func TableName(owner *cachev1alpha1.Memcached) string {
	return objectName(owner.Name, "-table")
}

// ConvertedServiceName names the routers' Service of a cache that ran before it had any.
func ConvertedServiceName(owner *cachev1alpha1.Memcached) string {
	return serviceName(owner.Name, "-router")
}

// addressName names the Service that clients should use.
func (b *builder) addressName() string {
	if b.isConverted() {
		return ConvertedServiceName(b.owner)
	}
	return ServiceName(b.owner)
}

func metricsServiceName(owner *cachev1alpha1.Memcached) string {
	return serviceName(owner.Name, "-metrics")
}

func (b *builder) isRouted() bool {
	return b.spec.Router != nil
}

// routers is how many must serve.
func (b *builder) routers() int32 {
	if !b.isRouted() || b.isPerNode() {
		return 1
	}
	return ptr.Deref(b.spec.Router.Replicas, defaultRouters)
}

func (b *builder) moveTimeout(revision revision) time.Duration {
	switch {
	case b.spec.Router.MoveTimeout != nil:
		return b.spec.Router.MoveTimeout.Duration
	case revision <= frozenRevision:
		return contract.DefaultMoveTimeout
	}
	return defaultMoveTimeout
}

// table has no data here: the members controller writes that. It is nil without routers.
func (b *builder) table() *corev1.ConfigMap {
	if !b.isRouted() {
		return nil
	}
	return &corev1.ConfigMap{ObjectMeta: b.objectMeta(TableName(b.owner), cachev1alpha1.Metadata{})}
}

// EmptyTable is the ConfigMap that Build gives a routed cache, whether or not the rest of its spec is valid.
func EmptyTable(owner *cachev1alpha1.Memcached) *corev1.ConfigMap {
	return (&builder{owner: owner, spec: &owner.Spec}).table()
}

// routerConfig has all but the directories, which come with the volumes.
func (b *builder) routerConfig() contract.RouterConfig {
	config := contract.DefaultRouterConfig()
	config.Port, config.PlaintextPort = int(b.settings.Port), int(b.plaintextPort())
	config.BufferMiB = contract.RouterBufferMiB(b.settings.MaxItemBytes)
	if given := b.spec.Router.MaxConnections; given != nil {
		config.MaxConnections = int(*given)
	}
	if b.spec.Metrics.Enabled {
		config.MetricsPort = metricsPort
	}
	if b.spec.TLS != nil {
		config.TLSDir = mountPath(certificateVolume)
	}
	return config
}

func (b *builder) routerMemory() (corev1.ResourceRequirements, field.ErrorList) {
	config := b.routerConfig()
	return withMemory(b.spec.Router.Resources, specPath.Child("router", "resources"), config.MemoryMiB(), "%d connections", config.MaxConnections)
}

// routerDeployment is nil without routers, or with one on every node. Nothing of the members is in its pods, so that no change to
// them replaces a router.
func (b *builder) routerDeployment() *appsv1.Deployment {
	if !b.isRouted() || b.isPerNode() {
		return nil
	}
	return b.keepingPods(tier{b.live.Routers, b.routerDeploymentAt})
}

func (b *builder) routerDeploymentAt(revision revision, _ map[string]string) *appsv1.Deployment {
	deployment := &appsv1.Deployment{
		ObjectMeta: b.objectMeta(RouterName(b.owner), cachev1alpha1.Metadata{}),
		Spec: appsv1.DeploymentSpec{
			Replicas:             new(b.routers()),
			Selector:             b.componentSelector(cachev1alpha1.RouterComponent),
			Template:             b.routerTemplate(false, revision),
			RevisionHistoryLimit: new(int32(3)),
			Strategy:             oneAtATime(true),
		},
	}
	recordRevision(deployment, revision)
	return deployment
}

func (b *builder) routerTemplate(isPerNode bool, revision revision) corev1.PodTemplateSpec {
	given, selector := b.routerPodTemplate(isPerNode), b.componentSelector(cachev1alpha1.RouterComponent)
	// The cache port opens once the router has a table.
	probe := func(port string) corev1.ProbeHandler {
		return corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString(port)}}
	}
	resources, _ := b.routerMemory()
	template := b.templateFor(given, selector.MatchLabels, corev1.Container{
		Name:                     cachev1alpha1.RouterContainerName,
		Command:                  []string{"/router"},
		Ports:                    []corev1.ContainerPort{containerPort(PortName, b.settings.Port)},
		Resources:                resources,
		SecurityContext:          containerSecurityContext(given),
		StartupProbe:             &corev1.Probe{ProbeHandler: probe(controlPortName), PeriodSeconds: 1, FailureThreshold: 300},
		ReadinessProbe:           &corev1.Probe{ProbeHandler: probe(PortName), PeriodSeconds: 2, TimeoutSeconds: 2},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	})
	pod, config := &template.Spec, b.routerConfig()
	pod.TerminationGracePeriodSeconds = new(int64(contract.RouterGracePeriod.Seconds()))
	config.TLSDir, config.ClientCADir, config.AuthDir = b.mountCredentials(pod)
	b.addOptionalPorts(&pod.Containers[0], config.PlaintextPort)
	// The last good Secrets are kept there, so it must not be on a disk.
	config.PodDirs = b.followTable(pod, mount(pod, "state", inMemory()))
	if isPerNode {
		config.Hold = contract.NodeRouterHold
	}
	if revision > frozenRevision {
		// A mesh's proxy accepts a probe's connection whether or not the port behind it is open.
		config.ReadyPort = readyPort
		pod.Containers[0].ReadinessProbe.ProbeHandler = corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: contract.ReadyPath, Port: intstr.FromInt32(readyPort)}}
		askForNativeProxy(&template)
	}
	pod.Containers[0].Args = literal(config.Args())
	addSidecars(pod, given)

	template.Annotations[cachev1alpha1.ControlAnnotation] = "true"
	template.Annotations[cachev1alpha1.MemoryNeedAnnotation] = bytesQuantity(config.MemoryMiB() * memcached.MiB).String()
	allowScaleDown(&template)
	if isPerNode {
		b.runOnEveryNode(&template, given)
	} else {
		leaveLostNodes(pod)
		spreadWithinRollout(pod, given, selector)
	}
	if b.env.AssignsUIDs && assignsNoUID(b.owner.Namespace, b.live.Namespace) {
		setIDs(pod.SecurityContext)
	}
	return template
}

// routerPodTemplate fills what the spec leaves out from the members' template.
func (b *builder) routerPodTemplate(isPerNode bool) cachev1alpha1.PodTemplate {
	own, members := b.spec.Router.PodTemplate, b.spec.PodTemplate
	if isPerNode {
		// Routers belong where the clients are.
		members.NodeSelector, members.Affinity, members.SchedulerName = nil, nil, ""
	}
	if len(own.NodeSelector) == 0 {
		own.NodeSelector = members.NodeSelector
	}
	own.Tolerations = orElse(own.Tolerations, members.Tolerations)
	own.TopologySpreadConstraints = orElse(own.TopologySpreadConstraints, members.TopologySpreadConstraints)
	own.ImagePullSecrets = orElse(own.ImagePullSecrets, members.ImagePullSecrets)
	if own.Affinity == nil && members.Affinity != nil {
		// The members' anti-affinity may select the routers too, and the two tiers would then repel each other.
		own.Affinity = &corev1.Affinity{NodeAffinity: members.Affinity.NodeAffinity, PodAffinity: members.Affinity.PodAffinity}
	}
	own.SchedulerName = cmp.Or(own.SchedulerName, members.SchedulerName)
	own.PriorityClassName = cmp.Or(own.PriorityClassName, members.PriorityClassName)
	own.ServiceAccountName = cmp.Or(own.ServiceAccountName, members.ServiceAccountName)
	own.SecurityContext = cmp.Or(own.SecurityContext, members.SecurityContext)
	own.ContainerSecurityContext = cmp.Or(own.ContainerSecurityContext, members.ContainerSecurityContext)
	return own
}

func orElse[T any](list, other []T) []T {
	if len(list) == 0 {
		return other
	}
	return list
}

// followTable gives a router or a member behind routers what it needs to take a table.
func (b *builder) followTable(pod *corev1.PodSpec, stateDir string) contract.PodDirs {
	container := &pod.Containers[0]
	container.Ports = append(container.Ports, containerPort(controlPortName, contract.ControlPort))
	return contract.PodDirs{
		KeysDir:  mountSecret(pod, keysVolume, cachev1alpha1.SecretName(KeysName(b.owner)), contract.KeyNames...),
		PodDir:   mountPodFields(pod, podField(contract.UIDFile, "metadata.uid")),
		StateDir: stateDir,
	}
}

// routerService is the cache's one address.
func (b *builder) routerService() *corev1.Service {
	given := b.spec.Router.Service.DeepCopy()
	service := &corev1.Service{
		ObjectMeta: b.objectMeta(b.addressName(), cachev1alpha1.Metadata{
			Labels: merged(b.spec.Service.Labels, given.Labels), Annotations: merged(b.spec.Service.Annotations, given.Annotations),
		}),
		Spec: corev1.ServiceSpec{
			Type:                     cmp.Or(given.Type, corev1.ServiceTypeClusterIP),
			Selector:                 b.componentSelector(cachev1alpha1.RouterComponent).MatchLabels,
			Ports:                    b.cachePorts(),
			ExternalTrafficPolicy:    given.ExternalTrafficPolicy,
			LoadBalancerClass:        given.LoadBalancerClass,
			LoadBalancerSourceRanges: given.LoadBalancerSourceRanges,
		},
	}
	service.Spec.Ports[0].NodePort = given.NodePort
	service.Spec.TrafficDistribution = b.trafficDistribution()
	b.overlapPorts(service)
	return service
}

// metricsService lists the pods of both tiers for Prometheus, since the routers' Service may be open to
// the world. It is nil unless the cache has routers and metrics.
func (b *builder) metricsService() *corev1.Service {
	if !b.isRouted() || !b.spec.Metrics.Enabled {
		return nil
	}
	return &corev1.Service{
		ObjectMeta: b.objectMeta(metricsServiceName(b.owner), b.spec.Service),
		Spec: corev1.ServiceSpec{
			Type:      corev1.ServiceTypeClusterIP,
			ClusterIP: corev1.ClusterIPNone,
			Selector:  Selector(b.owner),
			Ports:     []corev1.ServicePort{servicePort(metricsPortName, metricsPort, "http")},
		},
	}
}

// ServerSelector matches the pods that run memcached. Only a routed cache's are sure to have the component's label.
func ServerSelector(owner *cachev1alpha1.Memcached) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchLabels: Selector(owner)}
	if owner.Spec.Router != nil {
		selector.MatchLabels[cachev1alpha1.ComponentLabel] = cachev1alpha1.ServerComponent
	}
	return selector
}
