package resources

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const keysVolume = "keys"

// Access is what a running pod asks of its clients. In a rollout, or while a change is held back, that
// differs from the spec. What the pod lacks is zero.
type Access struct {
	Port, PlaintextPort int32
	// These name Secrets. Only pods of a routed cache have Keys.
	Certificate, ClientCA, Login, Keys string
}

// AccessTo reads a pod's ports and volumes.
func AccessTo(pod *corev1.Pod) (access Access) {
	ports := map[string]int32{}
	if i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return IsMainContainer(c.Name) }); i >= 0 {
		for _, port := range pod.Spec.Containers[i].Ports {
			ports[port.Name] = port.ContainerPort
		}
	}
	secrets := secretVolumes(&pod.Spec)
	return Access{
		Port: ports[PortName], PlaintextPort: ports[plaintextPortName],
		Certificate: secrets[certificateVolume], ClientCA: secrets[clientCAVolume], Login: secrets[loginVolume], Keys: secrets[keysVolume],
	}
}

// secretVolumes maps the names of volumes to those of their Secrets.
func secretVolumes(pod *corev1.PodSpec) map[string]string {
	names := map[string]string{}
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			names[volume.Name] = volume.Secret.SecretName
		}
	}
	return names
}
