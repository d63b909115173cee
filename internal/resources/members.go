package resources

import (
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// EndpointSliceManager marks the EndpointSlices that the operator writes, as against Kubernetes' own.
const EndpointSliceManager = "memcached-operator.cache.example.com"

// LoginSourceAnnotation, on the binding, names the Secret that its login comes from.
const LoginSourceAnnotation = "cache.example.com/login-source"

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

// MemberServices hold the members' lasting IPs. They have no selector here: pairing sets it.
func (c *Cache) MemberServices() []*corev1.Service {
	if !c.spec.StableAddresses {
		return nil
	}
	services := make([]*corev1.Service, Size(c.owner))
	for index := range services {
		services[index] = &corev1.Service{
			ObjectMeta: c.objectMeta(serviceName(c.owner.Name, "-"+memberHostname(index)), c.spec.Service),
			Spec: corev1.ServiceSpec{
				Type:  corev1.ServiceTypeClusterIP,
				Ports: c.cachePorts(),
				// A member's pod serves it before its gate opens, and while it terminates.
				PublishNotReadyAddresses: true,
			},
		}
		services[index].Labels[cachev1alpha1.MemberLabel] = strconv.Itoa(index)
	}
	return services
}

// MembersService gives the members their DNS names. It is nil without stable addresses.
func (c *Cache) MembersService() *corev1.Service {
	if !c.spec.StableAddresses {
		return nil
	}
	service := &corev1.Service{
		ObjectMeta: c.objectMeta(membersServiceName(c.owner), c.spec.Service),
		Spec: corev1.ServiceSpec{
			Type:                     corev1.ServiceTypeClusterIP,
			ClusterIP:                corev1.ClusterIPNone,
			Ports:                    c.cachePorts()[:1],
			PublishNotReadyAddresses: true,
		},
	}
	// Istio would take the members' cluster IPs for this Service's pods, and bypass their own Services.
	service.Annotations = merged(service.Annotations, map[string]string{"networking.istio.io/exportTo": "~"})
	return service
}

// MembersSlice lists each member at its cluster IP, and always as ready: a list that changed would make
// clients move their keys. It is nil where there is no member.
func (c *Cache) MembersSlice(clusterIPs []string) *discoveryv1.EndpointSlice {
	if len(clusterIPs) == 0 {
		return nil
	}
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta:  c.objectMeta(membersServiceName(c.owner), cachev1alpha1.Metadata{}),
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports: []discoveryv1.EndpointPort{
			{Name: new(PortName), Port: new(c.settings.Port), Protocol: new(corev1.ProtocolTCP), AppProtocol: new("tcp")},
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

// Binding tells an application how to connect, as the Service Binding specification has it. It is
// nil without stable addresses.
func (c *Cache) Binding() *corev1.Secret {
	if !c.spec.StableAddresses {
		return nil
	}
	endpoints := c.Endpoints()
	data := map[string][]byte{
		"type":     []byte("memcached"),
		"provider": []byte("memcached-operator"),
		"servers":  []byte(strings.Join(endpoints, ",")),
	}
	if len(endpoints) == 1 {
		data["host"], data["port"] = []byte(c.env.MemberHost(c.owner, 0)), []byte(c.port())
	}
	var added cachev1alpha1.Metadata
	if c.spec.Auth != nil {
		added.Annotations = map[string]string{LoginSourceAnnotation: string(c.spec.Auth.SecretName)}
		data[credentials.UsernameKey], data[credentials.PasswordKey] = []byte(c.secrets.login.Username), []byte(c.secrets.login.Password)
	}
	if len(c.secrets.serverCA) > 0 {
		data["certificates"] = c.secrets.serverCA
	}
	return &corev1.Secret{
		ObjectMeta: c.objectMeta(objectName(c.owner.Name, "-binding"), added),
		Type:       "servicebinding.io/memcached",
		Data:       data,
	}
}

// Discovery is the name whose SRV records list the cache's servers.
func (c *Cache) Discovery() string {
	service := serviceName(c.owner.Name, "")
	if c.spec.StableAddresses {
		service = membersServiceName(c.owner)
	}
	return "_" + PortName + "._tcp." + c.env.serviceHost(service, c.owner.Namespace)
}

// Endpoints are the cache's addresses that outlive pods, in member order.
func (c *Cache) Endpoints() []string {
	var endpoints []string
	switch size := int(Size(c.owner)); {
	case c.spec.StableAddresses:
		for index := range size {
			endpoints = append(endpoints, net.JoinHostPort(c.env.MemberHost(c.owner, index), c.port()))
		}
	case size == 1:
		endpoints = []string{net.JoinHostPort(c.env.serviceHost(serviceName(c.owner.Name, ""), c.owner.Namespace), c.port())}
	}
	return endpoints
}

func (c *Cache) port() string {
	return strconv.Itoa(int(c.settings.Port))
}
