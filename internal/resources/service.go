package resources

import (
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Service lists the ready pods in DNS. It is headless: clients shard by key, and one balanced
// address would scatter their keys.
func (c *Cache) Service() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: c.objectMeta(serviceName(c.owner.Name, ""), c.spec.Service),
		Spec: corev1.ServiceSpec{
			Type:      corev1.ServiceTypeClusterIP,
			ClusterIP: corev1.ClusterIPNone,
			Selector:  Selector(c.owner),
			Ports:     c.cachePorts(),
		},
	}
}

func (c *Cache) cachePorts() []corev1.ServicePort {
	return []corev1.ServicePort{servicePort(PortName, c.settings.Port, "tcp")}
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

// Discovery is the name whose SRV records list the cache's servers.
func (c *Cache) Discovery() string {
	return "_" + PortName + "._tcp." + c.env.serviceHost(serviceName(c.owner.Name, ""), c.owner.Namespace)
}

// Endpoints are the cache's addresses that outlive pods.
func (c *Cache) Endpoints() []string {
	if Size(c.owner) != 1 {
		return nil
	}
	host := c.env.serviceHost(serviceName(c.owner.Name, ""), c.owner.Namespace)
	return []string{net.JoinHostPort(host, strconv.Itoa(int(c.settings.Port)))}
}
