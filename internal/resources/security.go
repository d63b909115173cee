package resources

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

const (
	// memcacheID is the official image's user and group. The image gives the user by name, which the
	// kubelet cannot check against runAsNonRoot, so the pod must give the number.
	memcacheID int64 = 11211

	firstUnprivilegedPort = 1024
	portStartSysctl       = "net.ipv4.ip_unprivileged_port_start"
)

func (b *builder) podSecurityContext(given cachev1alpha1.PodTemplate) *corev1.PodSecurityContext {
	context := cmp.Or(given.SecurityContext.DeepCopy(), &corev1.PodSecurityContext{})
	context.RunAsNonRoot = cmp.Or(context.RunAsNonRoot, new(true))
	context.SeccompProfile = cmp.Or(context.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	if !b.env.AssignsUIDs {
		setIDs(context)
	}
	setsPortStart := slices.ContainsFunc(context.Sysctls, func(s corev1.Sysctl) bool { return s.Name == portStartSysctl })
	lowestPort := min(b.settings.Port, cmp.Or(b.plaintextPort(), b.settings.Port))
	if lowestPort < firstUnprivilegedPort && !setsPortStart {
		context.Sysctls = append(context.Sysctls, corev1.Sysctl{Name: portStartSysctl, Value: "0"})
	}
	return context
}

func containerSecurityContext(given cachev1alpha1.PodTemplate) *corev1.SecurityContext {
	return withRestrictedDefaults(given.ContainerSecurityContext)
}

func withRestrictedDefaults(given *corev1.SecurityContext) *corev1.SecurityContext {
	context := cmp.Or(given.DeepCopy(), &corev1.SecurityContext{})
	context.AllowPrivilegeEscalation = cmp.Or(context.AllowPrivilegeEscalation, new(false))
	context.ReadOnlyRootFilesystem = cmp.Or(context.ReadOnlyRootFilesystem, new(true))
	context.Capabilities = cmp.Or(context.Capabilities, &corev1.Capabilities{})
	if len(context.Capabilities.Drop) == 0 {
		context.Capabilities.Drop = []corev1.Capability{"ALL"}
	}
	return context
}

// assignsNoUID is true of the namespaces that OpenShift's admission leaves alone. namespace may be nil.
func assignsNoUID(name string, namespace *corev1.Namespace) bool {
	return slices.Contains([]string{"default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"}, name) ||
		namespace != nil && slices.Contains([]string{"0", "1"}, namespace.Labels["openshift.io/run-level"])
}

func setIDs(context *corev1.PodSecurityContext) {
	context.RunAsUser = cmp.Or(context.RunAsUser, new(memcacheID))
	context.RunAsGroup = cmp.Or(context.RunAsGroup, new(memcacheID))
}

func (b *builder) setServerIDs(context *corev1.PodSecurityContext) {
	setIDs(context)
	if b.spec.Extstore != nil && !b.extstoreOnNodeDisk() {
		context.FSGroup = cmp.Or(context.FSGroup, new(memcacheID))
	}
}
