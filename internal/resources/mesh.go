package resources

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
)

// What a cache needs under Istio or Linkerd. None of it does anything without a mesh.

// meshTunnelPorts are where a connection from a pod in the mesh arrives, whichever port it dialled: that of
// Linkerd's proxy, and that of Istio's ambient mode.
var meshTunnelPorts = []int32{4143, 15008}

// admitAmbientProbes admits the link-local addresses that Istio's ambient mode gives the kubelet's probes.
func admitAmbientProbes() rules {
	return rules{{From: peers{
		{IPBlock: &networkingv1.IPBlock{CIDR: "169.254.7.127/32"}},
		{IPBlock: &networkingv1.IPBlock{CIDR: "fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128"}},
	}}}
}

// askForNativeProxy has a mesh inject a proxy that ends after the pod's own container. An ordinary one stops
// taking or making connections at SIGTERM, when a member has yet to hand over its items. The user's annotations win.
func askForNativeProxy(template *corev1.PodTemplateSpec) {
	template.Annotations = merged(map[string]string{
		"sidecar.istio.io/nativeSidecar": "true",
		// Linkerd renamed it in 2.19.
		"config.alpha.linkerd.io/proxy-enable-native-sidecar": "true",
		"config.beta.linkerd.io/proxy-enable-native-sidecar":  "true",
	}, template.Annotations)
}

func peersServiceName(owner *cachev1alpha1.Memcached) string {
	return serviceName(owner.Name, "-peers")
}

// peersService lists each port that is dialled at a pod's own IP. Istio's strict mode refuses any other. It is
// nil for a cache whose pods do not call each other.
func (b *builder) peersService() *corev1.Service {
	if !HasKeys(b.owner) {
		return nil
	}
	service := &corev1.Service{
		ObjectMeta: b.objectMeta(peersServiceName(b.owner), cachev1alpha1.Metadata{}),
		Spec: corev1.ServiceSpec{
			Type:      corev1.ServiceTypeClusterIP,
			ClusterIP: corev1.ClusterIPNone,
			Selector:  Selector(b.owner),
			// A pod is filled before it is ready, and hands over while it terminates.
			PublishNotReadyAddresses: true,
		},
	}
	numbers := []int32{contract.ControlPort}
	if b.isRouted() {
		numbers = append(numbers, b.cachePortsInUse()...)
	}
	for _, number := range sets.List(sets.New(numbers...)) {
		port := servicePort("tcp-"+strconv.Itoa(int(number)), number, "tcp")
		port.TargetPort = intstr.FromInt32(number)
		service.Spec.Ports = append(service.Spec.Ports, port)
	}
	return service
}
