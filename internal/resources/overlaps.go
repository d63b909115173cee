package resources

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/podstate"
)

// Clients cannot all change at once. So behind routers, the login and the port that a spec has given up work for a while more.

const (
	// loginsKey, in the keys' Secret, is a list of contract.Login. Routers get it from the operator.
	loginsKey = "logins"
	// previousPortAnnotation, on the routers' Service, is a port and the time until which it is kept.
	previousPortAnnotation = "cache.example.com/previous-port"
	previousPortName       = "previous"
	previousPortLifetime   = 24 * time.Hour
	// renameDelay is how long nodes are given to learn the endpoints of a port's new name.
	renameDelay = 5 * time.Second
)

// LoginsIn are those that routers admit beside the one that they mount, by the Secret of their cache's keys.
func LoginsIn(keys *corev1.Secret) []contract.Login {
	if keys == nil {
		return nil
	}
	if logins := decode[[]contract.Login](keys.Data[loginsKey]); logins != nil {
		return *logins
	}
	return nil
}

// overlappingLogins are the earlier ones and then the spec's, or none. It also returns how soon they change by themselves.
func (b *builder) overlappingLogins() (logins []contract.Login, holdsFor time.Duration) {
	if !b.isRouted() || b.spec.Auth == nil {
		return nil, 0
	}
	now, recorded := b.live.Now, LoginsIn(b.live.Keys)
	logins = slices.DeleteFunc(recorded[:max(0, len(recorded)-1)], func(login contract.Login) bool { return login.HasExpired(now) })
	mounted := mountedBy(b.live.RouterWorkload()).login
	isChanging := mounted != "" && mounted != b.spec.Auth.SecretName
	// The binding still has the login whose Secret may be gone.
	if binding := b.live.Binding; isChanging && binding != nil {
		earlier := contract.Login{Digest: contract.DigestOfLogin(binding.Data[credentials.UsernameKey], binding.Data[credentials.PasswordKey])}
		if !slices.Contains(logins, earlier) {
			logins = append(logins, earlier)
		}
	}
	if len(logins) == 0 {
		return nil, 0
	}
	for i := range logins {
		if logins[i].Until == 0 && !isChanging && !b.hasOldRouters(podstate.IsLive) {
			logins[i].Until = now.Add(contract.DefaultPasswordOverlap).UnixMilli()
		}
		if logins[i].Until != 0 {
			holdsFor = time.UnixMilli(logins[i].Until).Sub(now)
		}
	}
	return append(logins, contract.Login{Digest: contract.DigestOfLogin([]byte(b.secrets.login.Username), []byte(b.secrets.login.Password))}), holdsFor
}

// hasOldRouters reports whether a router that counts may be of another template than the live workload's.
func (b *builder) hasOldRouters(counts func(*corev1.Pod) bool) bool {
	if routers := b.live.Routers; routers != nil &&
		(routers.Status.ObservedGeneration < routers.Generation || routers.Status.UpdatedReplicas < routers.Status.Replicas) {
		return true
	}
	return slices.ContainsFunc(b.live.RouterPods, func(pod corev1.Pod) bool {
		return counts(&pod) && (pod.DeletionTimestamp != nil || b.live.NodeRouters != nil && !IsCurrentRouter(&pod, b.live.NodeRouters))
	})
}

// staysOptional is for a login or TLS that was optional, and has left the spec. The routers that know it must not
// begin to ask for it while they last.
func (b *builder) staysOptional(annotation string, isMounted bool) bool {
	return b.live.Deployment != nil && b.live.Deployment.Annotations[annotation] != "" &&
		(isMounted || b.hasOldRouters(func(pod *corev1.Pod) bool { return !podstate.HasEnded(pod) }))
}

// previousPort is the one that the routers' Service had before, or 0.
func (b *builder) previousPort() (port int32, until time.Time) {
	live := b.live.RouterService
	if live == nil {
		return 0, until
	}
	number, end, _ := strings.Cut(live.Annotations[previousPortAnnotation], " until ")
	parsed, _ := strconv.ParseInt(number, 10, 32)
	port = int32(parsed)
	until, _ = time.Parse(time.RFC3339, end)
	for _, listed := range live.Spec.Ports {
		if listed.Name == PortName && listed.Port != b.settings.Port && listed.Port != port {
			port, until = listed.Port, b.live.Now.Add(previousPortLifetime).Truncate(time.Second)
		}
	}
	if port == b.settings.Port || port == b.plaintextPort() || !b.live.Now.Before(until) {
		return 0, time.Time{}
	}
	return port, until
}

// portsHoldUntil is when the routers' Service next changes its ports by itself, if it has a previous one.
func (b *builder) portsHoldUntil(until time.Time) time.Time {
	if renamed := until.Add(renameDelay - previousPortLifetime); b.live.Now.Before(renamed) {
		return renamed
	}
	return until
}

// overlapPorts keeps each port of the routers' Service leading somewhere, whichever routers are ready.
func (b *builder) overlapPorts(service *corev1.Service) {
	if port, until := b.previousPort(); port != 0 {
		current, previous := &service.Spec.Ports[0], servicePort(previousPortName, port, "tcp")
		previous.TargetPort = intstr.FromString(PortName)
		// Endpoints go by a port's name, and a new name has none for a moment. So it is first given to the new number.
		if b.portsHoldUntil(until).Before(until) {
			current.Port, previous.Port = previous.Port, current.Port
		}
		// One that Kubernetes chose would stay with the old number, and end with it.
		for _, listed := range b.live.RouterService.Spec.Ports {
			if listed.Name == PortName && service.Spec.Type != corev1.ServiceTypeClusterIP {
				current.NodePort = cmp.Or(current.NodePort, listed.NodePort)
			}
		}
		service.Spec.Ports = append(service.Spec.Ports, previous)
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, previousPortAnnotation, strconv.Itoa(int(port))+" until "+until.UTC().Format(time.RFC3339))
	}
	// Where the cache port becomes the one for plaintext, the old routers have it under another name.
	if slices.ContainsFunc(b.live.RouterPods, func(pod corev1.Pod) bool { return podstate.IsLive(&pod) && AccessTo(&pod).Port == b.plaintextPort() }) {
		for i := range service.Spec.Ports {
			if port := &service.Spec.Ports[i]; port.Name == plaintextPortName {
				port.TargetPort = intstr.FromInt32(port.Port)
			}
		}
	}
}
