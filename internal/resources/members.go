package resources

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// EndpointSliceManager marks the EndpointSlices that the operator writes, as against Kubernetes' own.
const EndpointSliceManager = "memcached-operator.cache.example.com"

func membersServiceName(owner *cachev1alpha1.Memcached) string {
	return serviceName(owner.Name, "-members")
}

func memberHostname(index int) string {
	return "member-" + strconv.Itoa(index)
}

// MemberHost is a member's DNS name. All share one parent, so one wildcard certificate covers any size.
func (e Environment) MemberHost(owner *cachev1alpha1.Memcached, index int) string {
	return memberHostname(index) + "." + e.serviceHost(membersServiceName(owner), owner.Namespace)
}

// MemberServiceNames name the members' Services, in order.
func MemberServiceNames(owner *cachev1alpha1.Memcached) (names []string) {
	if !owner.Spec.StableAddresses {
		return nil
	}
	for index := range int(Size(owner)) {
		names = append(names, memberServiceName(owner, index))
	}
	return names
}

func memberServiceName(owner *cachev1alpha1.Memcached, index int) string {
	return serviceName(owner.Name, "-"+memberHostname(index))
}

// memberServices hold the members' lasting IPs. They have no selector here: pairing sets it.
//
// Those that a running cache lacks come first, before its Deployment changes: a pod with a readiness
// gate and no member would never become ready.
func (b *builder) memberServices() (first, later []*corev1.Service) {
	for index, name := range MemberServiceNames(b.owner) {
		service := &corev1.Service{
			ObjectMeta: b.objectMeta(name, b.spec.Service),
			Spec: corev1.ServiceSpec{
				Type:  corev1.ServiceTypeClusterIP,
				Ports: b.cachePorts(),
				// A member's pod serves it before its gate opens, and while it terminates.
				PublishNotReadyAddresses: true,
			},
		}
		service.Labels[cachev1alpha1.MemberLabel] = strconv.Itoa(index)
		if b.live.Deployment != nil && b.liveMember(index) == nil {
			first = append(first, service)
		} else {
			later = append(later, service)
		}
	}
	return first, later
}

func (b *builder) liveMember(index int) *corev1.Service {
	if index >= len(b.live.Members) {
		return nil
	}
	return b.live.Members[index]
}

// memberIPs returns every member's cluster IP, or none while one has no Service.
func (b *builder) memberIPs() (ips []string, complete bool) {
	for index := range MemberServiceNames(b.owner) {
		service := b.liveMember(index)
		if service == nil {
			return nil, false
		}
		ips = append(ips, service.Spec.ClusterIP)
	}
	return ips, true
}

// memberRecords names the objects that list memberIPs.
func (b *builder) memberRecords() []Object {
	named := metav1.ObjectMeta{Name: membersServiceName(b.owner)}
	return []Object{&discoveryv1.EndpointSlice{ObjectMeta: named}, &LegacyEndpoints{ObjectMeta: named}}
}

// membersService gives the members their DNS names. It is nil without stable addresses.
func (b *builder) membersService() *corev1.Service {
	if !b.spec.StableAddresses {
		return nil
	}
	service := &corev1.Service{
		ObjectMeta: b.objectMeta(membersServiceName(b.owner), b.spec.Service),
		Spec: corev1.ServiceSpec{
			Type:                     corev1.ServiceTypeClusterIP,
			ClusterIP:                corev1.ClusterIPNone,
			Ports:                    b.cachePorts()[:1],
			PublishNotReadyAddresses: true,
		},
	}
	// Istio would take the members' cluster IPs for this Service's pods, and bypass their own Services.
	service.Annotations = merged(service.Annotations, map[string]string{"networking.istio.io/exportTo": "~"})
	return service
}

// membersSlice lists each member at its cluster IP, and always as ready: a list that changed would make
// clients move their keys. It is nil where there is no member.
func (b *builder) membersSlice(clusterIPs []string) *discoveryv1.EndpointSlice {
	if len(clusterIPs) == 0 {
		return nil
	}
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta:  b.objectMeta(membersServiceName(b.owner), cachev1alpha1.Metadata{}),
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports: []discoveryv1.EndpointPort{
			{Name: new(PortName), Port: new(b.settings.Port), Protocol: new(corev1.ProtocolTCP), AppProtocol: new("tcp")},
		},
	}
	if strings.Contains(clusterIPs[0], ":") {
		slice.AddressType = discoveryv1.AddressTypeIPv6
	}
	slice.Labels[discoveryv1.LabelServiceName] = slice.Name
	slice.Labels[discoveryv1.LabelManagedBy] = EndpointSliceManager
	for index, ip := range clusterIPs {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
			Addresses:  []string{ip},
			Hostname:   new(memberHostname(index)),
			Conditions: discoveryv1.EndpointConditions{Ready: new(true)},
		})
	}
	return slice
}

// LegacyEndpoints is the kind that EndpointSlices replace.
type LegacyEndpoints = corev1.Endpoints //nolint:staticcheck // kube-dns, GKE's default, reads nothing else.

// membersEndpoints repeats membersSlice for kube-dns.
//
//nolint:staticcheck // As above.
func (b *builder) membersEndpoints(clusterIPs []string) *LegacyEndpoints {
	if len(clusterIPs) == 0 {
		return nil
	}
	subset := corev1.EndpointSubset{Ports: []corev1.EndpointPort{
		{Name: PortName, Port: b.settings.Port, Protocol: corev1.ProtocolTCP, AppProtocol: new("tcp")},
	}}
	for index, ip := range clusterIPs {
		subset.Addresses = append(subset.Addresses, corev1.EndpointAddress{IP: ip, Hostname: memberHostname(index)})
	}
	endpoints := &LegacyEndpoints{ObjectMeta: b.objectMeta(membersServiceName(b.owner), cachev1alpha1.Metadata{}), Subsets: []corev1.EndpointSubset{subset}}
	endpoints.Labels[discoveryv1.LabelSkipMirror] = "true"
	return endpoints
}
