package resources

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	handoverPortName = "handover"

	defaultHandoverTimeout = 2 * time.Minute
	// shutdownAllowance is the grace period beyond the wait for a successor and the transfer.
	shutdownAllowance = 30 * time.Second
)

func (b *builder) handoverTimeout() time.Duration {
	return cmp.Or(b.spec.Handover.Timeout, &metav1.Duration{Duration: defaultHandoverTimeout}).Duration
}

// addHandover returns the agent's settings. stateDir lasts as long as the pod.
func (b *builder) addHandover(pod *corev1.PodSpec, stateDir string) contract.HandoverConfig {
	pod.TerminationGracePeriodSeconds = new(int64((2*b.handoverTimeout() + shutdownAllowance).Seconds()))
	// The volume has no size limit: one that is too close makes memcached fail to save, and the
	// container's memory limit bounds it anyway.
	memoryDir := mount(pod, "memory", inMemory())
	keysDir := mountSecret(pod, "handover", cachev1alpha1.SecretName(KeysName(b.owner)), contract.KeyNames...)
	podDir := mountPodFields(pod,
		podField(contract.UIDFile, "metadata.uid"),
		podField(contract.AssignmentFile, "metadata.annotations['"+cachev1alpha1.AssignmentAnnotation+"']"))

	// A spare's memcached starts only when its predecessor has stopped, which waits for the spare to be ready.
	container := &pod.Containers[0]
	container.Ports = append(container.Ports, containerPort(handoverPortName, contract.ControlPort))
	agentAnswers := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString(handoverPortName)}}
	container.StartupProbe.ProbeHandler, container.ReadinessProbe.ProbeHandler = agentAnswers, agentAnswers

	config := contract.DefaultHandoverConfig()
	config.Port, config.Timeout = contract.ControlPort, b.handoverTimeout()
	config.PodDir, config.KeysDir, config.MemoryDir, config.StateDir = podDir, keysDir, memoryDir, stateDir
	return config
}
