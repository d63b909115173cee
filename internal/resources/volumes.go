package resources

import (
	"path"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

func mountPath(volume string) string {
	return path.Join(mountRoot, volume)
}

// mount gives a pod's container a volume, and returns its path.
func mount(pod *corev1.PodSpec, name string, source corev1.VolumeSource) string {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	container := &pod.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: mountPath(name)})
	return mountPath(name)
}

func inMemory() corev1.VolumeSource {
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}
}

// mountSecret mounts only the keys that are needed: a CA's Secret may hold its private key too.
func mountSecret(pod *corev1.PodSpec, name string, secret cachev1alpha1.SecretName, keys ...string) string {
	source := &corev1.SecretVolumeSource{SecretName: string(secret)}
	for _, key := range keys {
		source.Items = append(source.Items, corev1.KeyToPath{Key: key, Path: key})
	}
	return mount(pod, name, corev1.VolumeSource{Secret: source})
}

// mountCredentials returns "" for a Secret that the spec does not name.
func (b *builder) mountCredentials(pod *corev1.PodSpec) (certificateDir, clientCADir, loginDir string) {
	references := referencesOf(b.spec)
	if references.certificate != "" {
		certificateDir = mountSecret(pod, certificateVolume, references.certificate, credentials.CertificateKey, credentials.PrivateKeyKey)
	}
	if references.clientCA != "" {
		clientCADir = mountSecret(pod, clientCAVolume, references.clientCA, credentials.CAKey)
	}
	if references.login != "" {
		loginDir = mountSecret(pod, loginVolume, references.login, credentials.UsernameKey, credentials.PasswordKey)
	}
	return certificateDir, clientCADir, loginDir
}

func mountPodFields(pod *corev1.PodSpec, fields ...corev1.DownwardAPIVolumeFile) string {
	return mount(pod, "pod", corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: fields}})
}

func podField(file, fieldPath string) corev1.DownwardAPIVolumeFile {
	return corev1.DownwardAPIVolumeFile{Path: file, FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: fieldPath}}
}
