package resources

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/distribution/reference"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// defaultImagePrefix, with a container's name, is the Deployment's record of the default image that it was given.
const defaultImagePrefix = "cache.example.com/default-image."

func (e Environment) defaultImage(container string) string {
	if container == agentContainerName || container == cachev1alpha1.RouterContainerName {
		return e.AgentImage
	}
	return e.MemcachedImage
}

// fillImages gives each container its pull policy, and an image if it has none: the one that the
// annotations kept record, or else the default.
func (b *builder) fillImages(deployment *appsv1.Deployment, kept map[string]string) {
	pod := &deployment.Spec.Template.Spec
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			container := &containers[i]
			if container.Image == "" {
				key := defaultImagePrefix + container.Name
				container.Image = cmp.Or(kept[key], b.env.defaultImage(container.Name))
				deployment.Annotations[key] = container.Image
			}
			container.ImagePullPolicy = cmp.Or(container.ImagePullPolicy, pullPolicy(container.Image))
		}
	}
}

// pullPolicy is Kubernetes' own default. Left to the API server, it would follow the first image for ever.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	if _, tag, tagged := strings.Cut(path.Base(name), ":"); tag == "latest" || !tagged && !pinned {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// isSameImage takes a short name for the full one that it stands for.
func isSameImage(a, b string) bool {
	normalize := func(image string) string {
		if name, err := reference.ParseNormalizedNamed(image); err == nil {
			return name.String()
		}
		return image
	}
	return a == b || normalize(a) == normalize(b)
}

// waitingImages describes each default image that is newer than the one that live keeps.
func (e Environment) waitingImages(live *appsv1.Deployment) []string {
	var waiting []string
	for _, container := range []string{cachev1alpha1.ContainerName, agentContainerName, cachev1alpha1.RouterContainerName} {
		kept, current := live.Annotations[defaultImagePrefix+container], e.defaultImage(container)
		if kept != "" && current != "" && !isSameImage(kept, current) {
			waiting = append(waiting, fmt.Sprintf("%s (in place of %s)", current, kept))
		}
	}
	return waiting
}
