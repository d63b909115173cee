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
	handoverPort     = 9151

	defaultHandoverTimeout = 2 * time.Minute
	// shutdownAllowance is the grace period beyond the wait for a successor and the transfer.
	shutdownAllowance = 30 * time.Second

	// renewedAnnotation, on the keys' Secret, is when they last moved on.
	renewedAnnotation = "cache.example.com/renewed"
	keyLifetime       = 30 * 24 * time.Hour
)

func (c *Cache) handoverTimeout() time.Duration {
	return cmp.Or(c.spec.Handover.Timeout, &metav1.Duration{Duration: defaultHandoverTimeout}).Duration
}

// HandoverSecretName names the Secret of the agents' keys.
func (c *Cache) HandoverSecretName() string {
	return objectName(c.owner.Name, "-handover")
}

// addHandover returns the agent's settings. stateDir lasts as long as the pod.
func (c *Cache) addHandover(pod *corev1.PodSpec, stateDir string) contract.HandoverConfig {
	pod.TerminationGracePeriodSeconds = new(int64((2*c.handoverTimeout() + shutdownAllowance).Seconds()))
	// The volume has no size limit: one that is too close makes memcached fail to save, and the
	// container's memory limit bounds it anyway.
	memoryDir := mount(pod, "memory", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	keysDir := mountSecret(pod, "handover", cachev1alpha1.SecretName(c.HandoverSecretName()), contract.PreviousKey, contract.CurrentKey, contract.NextKey)
	field := func(name, fieldPath string) corev1.DownwardAPIVolumeFile {
		return corev1.DownwardAPIVolumeFile{Path: name, FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: fieldPath}}
	}
	podDir := mount(pod, "pod", corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{
		field(contract.UIDFile, "metadata.uid"),
		field(contract.AssignmentFile, "metadata.annotations['"+cachev1alpha1.AssignmentAnnotation+"']"),
	}}})

	// A spare's memcached starts only when its predecessor has stopped, which waits for the spare to be ready.
	container := &pod.Containers[0]
	container.Ports = append(container.Ports, containerPort(handoverPortName, handoverPort))
	agentAnswers := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString(handoverPortName)}}
	container.StartupProbe.ProbeHandler, container.ReadinessProbe.ProbeHandler = agentAnswers, agentAnswers

	config := contract.DefaultHandoverConfig()
	config.Port, config.Timeout = handoverPort, c.handoverTimeout()
	config.PodDir, config.KeysDir, config.MemoryDir, config.StateDir = podDir, keysDir, memoryDir, stateDir
	return config
}

// HandoverSecret holds the agents' keys, and is nil without handover. It keeps those of live, which
// may be nil, and moves them on by one when they are due. It also returns how soon they next are.
func (c *Cache) HandoverSecret(live *corev1.Secret, now time.Time, newKey func() []byte) (*corev1.Secret, time.Duration) {
	if !c.spec.Handover.Enabled {
		return nil, 0
	}
	live = cmp.Or(live, &corev1.Secret{})
	kept := func(name string) []byte {
		if key := live.Data[name]; len(key) == contract.KeyBytes {
			return key
		}
		return newKey()
	}
	previous, current, next := kept(contract.PreviousKey), kept(contract.CurrentKey), kept(contract.NextKey)
	renewed, err := time.Parse(time.RFC3339, live.Annotations[renewedAnnotation])
	if err != nil || now.Sub(renewed) >= keyLifetime {
		previous, current, next, renewed = current, next, newKey(), now
	}
	return &corev1.Secret{
		ObjectMeta: c.objectMeta(c.HandoverSecretName(), cachev1alpha1.Metadata{
			Annotations: map[string]string{renewedAnnotation: renewed.UTC().Format(time.RFC3339)},
		}),
		Data: map[string][]byte{contract.PreviousKey: previous, contract.CurrentKey: current, contract.NextKey: next},
	}, renewed.Add(keyLifetime).Sub(now)
}
