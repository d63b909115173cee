package resources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// service lists the ready pods in DNS. It is headless: clients shard by key, and one balanced
// address would scatter their keys.
func (b *builder) service() *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: b.objectMeta(serviceName(b.owner.Name, ""), b.spec.Service),
		Spec: corev1.ServiceSpec{
			Type:      corev1.ServiceTypeClusterIP,
			ClusterIP: corev1.ClusterIPNone,
			Selector:  Selector(b.owner),
			Ports:     b.cachePorts(),
		},
	}
	if b.spec.Metrics.Enabled {
		service.Spec.Ports = append(service.Spec.Ports, servicePort(metricsPortName, metricsPort, "http"))
	}
	return service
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
