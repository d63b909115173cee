package resources

import (
	"path"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

const (
	// agentContainerName is the init container that copies the agent in.
	agentContainerName = "install-agent"
	mountRoot          = "/memcached-operator"

	metricsPortName   = "metrics"
	metricsPort       = 9150
	plaintextPortName = "plaintext"
)

func (b *builder) hasAgent() bool {
	return b.spec.TLS != nil || b.spec.Auth != nil || b.spec.Metrics.Enabled || b.spec.Handover.Enabled
}

func (b *builder) plaintextPort() int32 {
	if b.spec.TLS == nil {
		return 0
	}
	return b.spec.TLS.PlaintextPort
}

// addAgent has the agent run the memcached container's command.
func (b *builder) addAgent(pod *corev1.PodSpec) {
	container := &pod.Containers[0]
	programDir := mount(pod, "agent", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	program := path.Join(programDir, "agent")
	pod.InitContainers = []corev1.Container{{
		Name:                     agentContainerName,
		Command:                  []string{"/agent", "install", program},
		VolumeMounts:             []corev1.VolumeMount{{Name: "agent", MountPath: programDir}},
		Resources:                b.resources,
		SecurityContext:          b.containerSecurityContext(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}}

	config := contract.DefaultAgentConfig()
	config.Command = append([]string{"memcached"}, b.settings.Args()...)
	config.Port = int(b.settings.Port)
	config.RunDir = mount(pod, "run", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	if tls := b.spec.TLS; tls != nil {
		config.TLSDir = mountSecret(pod, certificateVolume, tls.SecretName, credentials.CertificateKey, credentials.PrivateKeyKey)
		if tls.ClientCASecretName != "" {
			config.ClientCADir = mountSecret(pod, clientCAVolume, tls.ClientCASecretName, credentials.CAKey)
		}
	}
	if port := b.plaintextPort(); port != 0 {
		config.PlaintextPort = int(port)
		container.Ports = append(container.Ports, containerPort(plaintextPortName, port))
	}
	if auth := b.spec.Auth; auth != nil {
		config.AuthDir = mountSecret(pod, loginVolume, auth.SecretName, credentials.UsernameKey, credentials.PasswordKey)
	}
	if b.spec.Metrics.Enabled {
		config.MetricsPort = metricsPort
		container.Ports = append(container.Ports, containerPort(metricsPortName, metricsPort))
	}
	if b.spec.Handover.Enabled {
		config.Handover = b.addHandover(pod, programDir)
	}
	container.Command, container.Args = []string{program, "run"}, literal(config.Args())
}

// mount gives the memcached container a volume, and returns its path.
func mount(pod *corev1.PodSpec, name string, source corev1.VolumeSource) string {
	dir := path.Join(mountRoot, name)
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	container := &pod.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir})
	return dir
}

// mountSecret mounts only the keys that are needed: a CA's Secret may hold its private key too.
func mountSecret(pod *corev1.PodSpec, name string, secret cachev1alpha1.SecretName, keys ...string) string {
	source := &corev1.SecretVolumeSource{SecretName: string(secret)}
	for _, key := range keys {
		source.Items = append(source.Items, corev1.KeyToPath{Key: key, Path: key})
	}
	return mount(pod, name, corev1.VolumeSource{Secret: source})
}
