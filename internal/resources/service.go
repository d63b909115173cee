package resources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
)

// ServiceName names the Service that has the cache's own name, where that is a valid one.
func ServiceName(owner *cachev1alpha1.Memcached) string {
	return serviceName(owner.Name, "")
}

// service, without routers, lists the ready pods in DNS. It is headless: clients shard by key, and one balanced
// address would scatter their keys.
func (b *builder) service() *corev1.Service {
	if b.isRouted() {
		return b.routerService()
	}
	service := b.headlessService()
	if b.spec.Handover.Enabled && b.canSelectServing() {
		service.Spec.Selector[cachev1alpha1.ServingLabel] = "true"
	}
	if b.spec.Metrics.Enabled {
		service.Spec.Ports = append(service.Spec.Ports, servicePort(metricsPortName, metricsPort, "http"))
	}
	return service
}

func (b *builder) headlessService() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: b.objectMeta(ServiceName(b.owner), b.spec.Service),
		Spec: corev1.ServiceSpec{
			Type:      corev1.ServiceTypeClusterIP,
			ClusterIP: corev1.ClusterIPNone,
			Selector:  Selector(b.owner),
			Ports:     b.cachePorts(),
		},
	}
}

// canSelectServing is true once leaving out the spare, which is ready with no memcached in it, would
// leave out no pod that serves: those of a running cache must first get the label.
func (b *builder) canSelectServing() bool {
	if live := b.live.Service; live != nil && live.Spec.Selector[cachev1alpha1.ServingLabel] != "" {
		return true
	}
	var ready, labelled int32
	for i := range b.live.Pods {
		if pod := &b.live.Pods[i]; podstate.IsLive(pod) && podstate.Is(pod, corev1.PodReady) {
			ready++
			if pod.Labels[cachev1alpha1.ServingLabel] != "" {
				labelled++
			}
		}
	}
	return labelled >= min(ready, Size(b.owner))
}

func (b *builder) cachePorts() []corev1.ServicePort {
	ports := []corev1.ServicePort{servicePort(PortName, b.settings.Port, "tcp")}
	if port := b.plaintextPort(); port != 0 {
		ports = append(ports, servicePort(plaintextPortName, port, "tcp"))
	}
	return ports
}

// servicePort names its protocol, or a service mesh would try to sniff it.
func servicePort(name string, port int32, appProtocol string) corev1.ServicePort {
	return corev1.ServicePort{
		Name:        name,
		Port:        port,
		TargetPort:  intstr.FromString(name),
		Protocol:    corev1.ProtocolTCP,
		AppProtocol: &appProtocol,
	}
}
