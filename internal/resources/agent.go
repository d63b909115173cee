package resources

import (
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/contract"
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
	return b.spec.TLS != nil || b.spec.Auth != nil || b.spec.Metrics.Enabled || b.spec.Handover.Enabled || b.isRouted()
}

func (b *builder) plaintextPort() int32 {
	if b.spec.TLS == nil {
		return 0
	}
	return b.spec.TLS.PlaintextPort
}

// addAgent has the agent run the memcached container's command.
func (b *builder) addAgent(pod *corev1.PodSpec, revision revision) {
	container := &pod.Containers[0]
	programDir := mount(pod, "agent", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	program := path.Join(programDir, "agent")
	pod.InitContainers = []corev1.Container{{
		Name:                     agentContainerName,
		Command:                  []string{"/agent", "install", program},
		VolumeMounts:             []corev1.VolumeMount{{Name: "agent", MountPath: programDir}},
		Resources:                b.resources,
		SecurityContext:          containerSecurityContext(b.spec.PodTemplate),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}}

	config := contract.DefaultAgentConfig()
	config.Command = append([]string{"memcached"}, b.settings.Args()...)
	config.Port = int(b.settings.Port)
	config.RunDir = mount(pod, "run", inMemory())
	if b.spec.Metrics.Enabled {
		config.MetricsPort = metricsPort
	}
	if b.isRouted() {
		// The routers serve the user's Secrets.
		config.Routed = contract.RoutedConfig{PodDirs: b.followTable(pod, programDir), TLS: b.spec.TLS != nil, MoveTimeout: b.moveTimeout(revision)}
		pod.TerminationGracePeriodSeconds = new(int64((contract.SuccessorTimeout + b.moveTimeout(revision) + shutdownAllowance).Seconds()))
	} else {
		config.TLSDir, config.ClientCADir, config.AuthDir = b.mountCredentials(pod)
		config.PlaintextPort = int(b.plaintextPort())
	}
	b.addOptionalPorts(container, config.PlaintextPort)
	if b.spec.Handover.Enabled {
		config.Handover = b.addHandover(pod, programDir)
	}
	container.Command, container.Args = []string{program, "run"}, literal(config.Args())
}

func (b *builder) addOptionalPorts(container *corev1.Container, plaintextPort int) {
	if plaintextPort != 0 {
		container.Ports = append(container.Ports, containerPort(plaintextPortName, b.plaintextPort()))
	}
	if b.spec.Metrics.Enabled {
		container.Ports = append(container.Ports, containerPort(metricsPortName, metricsPort))
	}
}
