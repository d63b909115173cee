package resources

import (
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// certificatesKey holds the CA of the server's certificate.
const certificatesKey = "certificates"

// BindingName names the Secret that tells an application how to connect.
func BindingName(owner *cachev1alpha1.Memcached) string {
	return objectName(owner.Name, "-binding")
}

func (b *builder) hasBinding() bool {
	return b.spec.StableAddresses || b.isRouted()
}

func (b *builder) addresses() Addresses {
	addresses := Addresses{Discovery: b.discovery(), Endpoints: b.endpoints()}
	if b.hasBinding() {
		addresses.Binding = &cachev1alpha1.Binding{Name: BindingName(b.owner)}
	}
	return addresses
}

// binding tells an application how to connect, as the Service Binding specification has it. It is
// nil without stable addresses or routers.
func (b *builder) binding() *corev1.Secret {
	if !b.hasBinding() || b.keepsOldBinding() {
		return nil
	}
	endpoints := b.endpoints()
	data := map[string][]byte{
		"type":     []byte("memcached"),
		"provider": []byte("memcached-operator"),
		"servers":  []byte(strings.Join(endpoints, ",")),
	}
	if len(endpoints) == 1 {
		data["host"], data["port"] = []byte(strings.TrimSuffix(endpoints[0], ":"+b.port())), []byte(b.port())
	}
	if port := b.plaintextPort(); port != 0 {
		data["plaintextPort"] = []byte(strconv.Itoa(int(port)))
	}
	bindCredentials(data, referencesOf(b.spec), b.secrets)
	return &corev1.Secret{
		ObjectMeta: b.objectMeta(BindingName(b.owner), cachev1alpha1.Metadata{}),
		Type:       "servicebinding.io/memcached",
		Data:       data,
	}
}

// bindCredentials leaves what came from a Secret that cannot be used, as the pods keep its last good version.
func bindCredentials(data map[string][]byte, references secretReferences, facts secretFacts) {
	switch {
	case references.login == "":
		delete(data, credentials.UsernameKey)
		delete(data, credentials.PasswordKey)
	case facts.login != credentials.Login{}:
		data[credentials.UsernameKey], data[credentials.PasswordKey] = []byte(facts.login.Username), []byte(facts.login.Password)
	}
	switch {
	case len(facts.serverCA) > 0:
		data[certificatesKey] = facts.serverCA
	case references.certificate == "" || len(facts.keyKind) > 0:
		delete(data, certificatesKey)
	}
}

// discovery is the name whose SRV records list the cache's servers.
func (b *builder) discovery() string {
	service := b.addressName()
	if b.spec.StableAddresses {
		service = membersServiceName(b.owner)
	}
	return "_" + PortName + "._tcp." + b.env.serviceHost(service, b.owner.Namespace)
}

// endpoints are the cache's addresses that outlive pods, in member order.
func (b *builder) endpoints() []string {
	var endpoints []string
	switch size := int(Size(b.owner)); {
	case b.spec.StableAddresses:
		for index := range size {
			endpoints = append(endpoints, net.JoinHostPort(b.env.MemberHost(b.owner, index), b.port()))
		}
	case size == 1 || b.isRouted():
		endpoints = []string{net.JoinHostPort(b.env.serviceHost(b.addressName(), b.owner.Namespace), b.port())}
	}
	return endpoints
}

func (b *builder) port() string {
	return strconv.Itoa(int(b.settings.Port))
}
