package resources

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// podTemplate is revision 1, with default images left blank, and the default moveTimeout of the revision that it
// will become. The Deployment's selector wins over every other label.
//
// Any change to what this returns for an existing spec would restart users' caches when they upgrade
// the operator: make it in a new revision.
func (b *builder) podTemplate(selector map[string]string, revision revision) corev1.PodTemplateSpec {
	template := b.templateFor(b.spec.PodTemplate, selector, b.memcachedContainer())
	if !b.env.AssignsUIDs {
		b.setServerIDs(template.Spec.SecurityContext)
	}
	if b.spec.StableAddresses || b.isRouted() {
		template.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: cachev1alpha1.ReadinessGate}}
	}
	if b.spec.Extstore != nil {
		b.addExtstore(&template.Spec)
	}
	if b.hasAgent() {
		b.addAgent(&template.Spec, revision)
	}
	addSidecars(&template.Spec, b.spec.PodTemplate)
	return template
}

// templateFor is what the pods of both tiers have in common.
func (b *builder) templateFor(given cachev1alpha1.PodTemplate, selector map[string]string, container corev1.Container) corev1.PodTemplateSpec {
	user := given.DeepCopy()
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      merged(withoutOwnKeys(user.Labels), b.labels(), selector),
			Annotations: merged(withoutOwnKeys(user.Annotations), map[string]string{cachev1alpha1.NameAnnotation: b.owner.Name}),
		},
		Spec: corev1.PodSpec{
			Containers:                   []corev1.Container{container},
			AutomountServiceAccountToken: new(false),
			EnableServiceLinks:           new(false),
			SecurityContext:              b.podSecurityContext(given),
			NodeSelector:                 user.NodeSelector,
			Affinity:                     b.affinity(user.Affinity),
			TopologySpreadConstraints:    b.spreadConstraints(user.TopologySpreadConstraints),
			Tolerations:                  user.Tolerations,
			SchedulerName:                user.SchedulerName,
			PriorityClassName:            user.PriorityClassName,
			ImagePullSecrets:             user.ImagePullSecrets,
			ServiceAccountName:           user.ServiceAccountName,
			// The API server fills each of the two from the other, so a name can only be removed from both at once.
			DeprecatedServiceAccount: user.ServiceAccountName,
		},
	}
}

func (b *builder) memcachedContainer() corev1.Container {
	// A bare connect costs memcached nothing, and succeeds even at its connection limit. There is no
	// liveness probe: restarting a slow cache empties it, and sends its load to the database.
	connect := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString(PortName)}}
	return corev1.Container{
		Name:                     cachev1alpha1.ContainerName,
		Image:                    b.spec.Image,
		Command:                  []string{"memcached"},
		Args:                     literal(b.settings.Args()),
		Ports:                    []corev1.ContainerPort{containerPort(PortName, b.settings.Port)},
		Resources:                b.resources,
		SecurityContext:          containerSecurityContext(b.spec.PodTemplate),
		StartupProbe:             &corev1.Probe{ProbeHandler: connect, PeriodSeconds: 1, FailureThreshold: 300},
		ReadinessProbe:           &corev1.Probe{ProbeHandler: connect, PeriodSeconds: 10, TimeoutSeconds: 5, FailureThreshold: 6},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

func containerPort(name string, port int32) corev1.ContainerPort {
	return corev1.ContainerPort{Name: name, ContainerPort: port, Protocol: corev1.ProtocolTCP}
}

// literal keeps the kubelet from expanding $(NAME) in arguments.
func literal(args []string) []string {
	escaped := make([]string, len(args))
	for i, arg := range args {
		escaped[i] = strings.ReplaceAll(arg, "$", "$$")
	}
	return escaped
}

// affinity prefers separate nodes. A spread constraint would not do: the scheduler ignores every
// soft constraint on a node that lacks the key of one, so nodes with no zone would lose both.
func (b *builder) affinity(affinity *corev1.Affinity) *corev1.Affinity {
	if affinity == nil {
		affinity = &corev1.Affinity{}
	}
	if affinity.PodAntiAffinity == nil {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
				Weight:          100,
				PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: b.labelSelector()},
			}},
		}
	}
	// An apply that empties a block removes it, so an empty one is left out from the start.
	return nilIfEmpty(&corev1.Affinity{
		NodeAffinity:    nilIfEmpty(affinity.NodeAffinity),
		PodAffinity:     nilIfEmpty(affinity.PodAffinity),
		PodAntiAffinity: nilIfEmpty(affinity.PodAntiAffinity),
	})
}

func nilIfEmpty[T any](block *T) *T {
	if equality.Semantic.DeepEqual(block, new(T)) {
		return nil
	}
	return block
}

func (b *builder) spreadConstraints(constraints []corev1.TopologySpreadConstraint) []corev1.TopologySpreadConstraint {
	if len(constraints) == 0 {
		constraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway},
		}
	}
	for i := range constraints {
		if constraints[i].LabelSelector == nil {
			constraints[i].LabelSelector = b.labelSelector()
		}
	}
	return constraints
}
