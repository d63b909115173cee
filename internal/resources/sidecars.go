package resources

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
)

// The operator's names are refused even while their feature is off, so that turning it on is never an error.
var (
	ownContainers = []string{cachev1alpha1.ContainerName, cachev1alpha1.RouterContainerName, agentContainerName}
	ownVolumes    = []string{"agent", "run", "memory", "handover", "pod", "state", keysVolume, certificateVolume, clientCAVolume, loginVolume, extstoreVolume}
	ownPorts      = []string{PortName, plaintextPortName, metricsPortName, handoverPortName, controlPortName}
)

// addSidecars gives a finished pod the user's variables, sidecars and volumes.
//
// Sidecars are Kubernetes' native ones, which end only after the main container has. An ordinary container
// would get SIGTERM while memcached still serves, or hands over, and perhaps through that container.
func addSidecars(pod *corev1.PodSpec, given cachev1alpha1.PodTemplate) {
	user := given.DeepCopy()
	pod.Containers[0].Env = user.Env
	pod.Volumes = append(pod.Volumes, user.Volumes...)
	for _, sidecar := range user.Sidecars {
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		sidecar.SecurityContext = withRestrictedDefaults(sidecar.SecurityContext)
		if sidecar.TerminationMessagePolicy == "" {
			sidecar.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
		}
		pod.InitContainers = append(pod.InitContainers, sidecar)
	}
}

// validateSidecars finds what would collide with the operator's part of a pod. The API server checks the rest.
func (b *builder) validateSidecars(given cachev1alpha1.PodTemplate, path *field.Path) (errs field.ErrorList) {
	for i, volume := range given.Volumes {
		errs = append(errs, validateName(path.Child("volumes").Index(i), volume.Name, ownVolumes, "volumes")...)
	}
	for i, sidecar := range given.Sidecars {
		at := path.Child("sidecars").Index(i)
		errs = slices.Concat(errs, validateName(at, sidecar.Name, ownContainers, "containers"), b.validateSidecarPorts(sidecar.Ports, at.Child("ports")))
		if sidecar.Image == "" {
			errs = append(errs, field.Required(at.Child("image"), "give the sidecar's image"))
		}
		if policy := sidecar.RestartPolicy; policy != nil && *policy != corev1.ContainerRestartPolicyAlways {
			errs = append(errs, invalid(at.Child("restartPolicy"), string(*policy), "must be Always for a sidecar: remove it")...)
		}
		for j, mount := range sidecar.VolumeMounts {
			if !slices.ContainsFunc(given.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name }) {
				errs = append(errs, invalid(at.Child("volumeMounts").Index(j).Child("name"), mount.Name, "is not in %s: add it there", path.Child("volumes"))...)
			}
		}
	}
	return errs
}

func validateName(path *field.Path, name string, taken []string, kind string) field.ErrorList {
	switch {
	case slices.Contains(taken, name):
		return invalid(path.Child("name"), name, "is the name of one of the operator's %s: choose another", kind)
	case len(validation.IsDNS1123Label(name)) > 0:
		return invalid(path.Child("name"), name, "must be at most 63 lower-case letters, digits and inner dashes: choose another")
	}
	return nil
}

func (b *builder) validateSidecarPorts(ports []corev1.ContainerPort, path *field.Path) (errs field.ErrorList) {
	inUse := map[int32]string{b.settings.Port: "spec.containerPort"}
	if port := b.plaintextPort(); port != 0 {
		inUse[port] = "spec.tls.plaintextPort"
	}
	if b.spec.Metrics.Enabled {
		inUse[metricsPort] = "spec.metrics"
	}
	if HasKeys(b.owner) {
		inUse[contract.ControlPort] = "the operator's connection to the pod"
	}
	if b.isRouted() {
		inUse[readyPort] = "the routers' readiness probe"
	}
	for i, port := range ports {
		if slices.Contains(ownPorts, port.Name) {
			errs = append(errs, invalid(path.Index(i).Child("name"), port.Name, "is the name of one of the operator's ports: choose another")...)
		}
		if user, used := inUse[port.ContainerPort]; used && (port.Protocol == "" || port.Protocol == corev1.ProtocolTCP) {
			errs = append(errs, invalid(path.Index(i).Child("containerPort"), strconv.Itoa(int(port.ContainerPort)), "is taken by %s: choose another", user)...)
		}
	}
	return errs
}
