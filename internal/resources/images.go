package resources

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// A running cache keeps its default images until its pod template changes for another reason, so
// that upgrading the operator restarts nothing. The Deployment records what that takes.
const (
	// templateAnnotation is a digest of the pod template with its default images left blank.
	templateAnnotation = "cache.example.com/template"
	// defaultImagePrefix, with a container's name, holds the default image that it was given.
	defaultImagePrefix = "cache.example.com/default-image."
)

func (e Environment) defaultImage(container string) string {
	if container == agentContainerName {
		return e.AgentImage
	}
	return e.MemcachedImage
}

// fillImages gives each container its pull policy, and an image if it has none.
func (c *Cache) fillImages(deployment, live *appsv1.Deployment) {
	digest := Digest(deployment.Spec.Template)
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, templateAnnotation, digest)
	var kept map[string]string
	if live != nil && live.Annotations[templateAnnotation] == digest {
		kept = live.Annotations
	}
	pod := &deployment.Spec.Template.Spec
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			container := &containers[i]
			if container.Image == "" {
				key := defaultImagePrefix + container.Name
				container.Image = cmp.Or(kept[key], c.env.defaultImage(container.Name))
				deployment.Annotations[key] = container.Image
			}
			container.ImagePullPolicy = pullPolicy(container.Image)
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

// WaitingImages describes each default image that is newer than the one that live keeps.
func (e Environment) WaitingImages(live *appsv1.Deployment) []string {
	if live == nil {
		return nil
	}
	var waiting []string
	for _, container := range []string{cachev1alpha1.ContainerName, agentContainerName} {
		kept, current := live.Annotations[defaultImagePrefix+container], e.defaultImage(container)
		if kept != "" && current != "" && kept != current {
			waiting = append(waiting, fmt.Sprintf("%s (in place of %s)", current, kept))
		}
	}
	return waiting
}
