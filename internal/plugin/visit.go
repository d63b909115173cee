package plugin

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/resources"
)

const (
	// visitTimeout is how long one pod may take, from the tunnel to the answer.
	visitTimeout = 10 * time.Second
	// maxVisits is how many pods are asked at once.
	maxVisits = 32
)

var errNoAnswer = errors.New("it does not answer")

// certificateFlags name the client certificate for a cache that asks for one.
type certificateFlags struct {
	secret, certificateFile, keyFile string
}

func (f *certificateFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.secret, "cache-cert-secret", "", "A kubernetes.io/tls Secret with a client certificate, for a cache that asks for one. The default is the cache's own certificate")
	flags.StringVar(&f.certificateFile, "cache-cert", "", "A PEM file with that client certificate, in place of a Secret")
	flags.StringVar(&f.keyFile, "cache-key", "", "A PEM file with the key of --cache-cert")
	command.MarkFlagsRequiredTogether("cache-cert", "cache-key")
	command.MarkFlagsMutuallyExclusive("cache-cert", "cache-cert-secret")
}

// visitor talks to the memcached or the router in each pod. It reads a Secret only when a pod needs it, and once.
type visitor struct {
	*cluster
	flags   certificateFlags
	secrets memo[map[string][]byte]
}

// visit connects to a pod, and logs in as that pod requires.
func (v *visitor) visit(ctx context.Context, pod *corev1.Pod, talk func(context.Context, *memcached.Client) error) error {
	ctx, stop := context.WithTimeoutCause(ctx, visitTimeout, errNoAnswer)
	defer stop()
	return v.connectTo(ctx, pod, talk)
}

// stay is visit for long work, which must set its own deadlines. A pod that hangs from the start is given up as soon.
func (v *visitor) stay(ctx context.Context, pod *corev1.Pod, talk func(context.Context, *memcached.Client) error) error {
	return v.connectTo(ctx, pod, func(ctx context.Context, admin *memcached.Client) error {
		if _, err := admin.Do(ctx, "mn"); err != nil {
			return err
		}
		return talk(ctx, admin)
	})
}

func (v *visitor) connectTo(ctx context.Context, pod *corev1.Pod, talk func(context.Context, *memcached.Client) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	dial := func(port int32) net.Conn { return v.dial(ctx, pod, port, fail) }

	access := resources.AccessTo(pod)
	findEntry := v.clientEntry
	if access.Keys != "" && pod.Labels[cachev1alpha1.ComponentLabel] != cachev1alpha1.RouterComponent {
		findEntry = func(ctx context.Context, access resources.Access) (entry, error) {
			return v.routerEntry(ctx, access, string(pod.UID), dial)
		}
	}
	way, err := findEntry(ctx, access)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	admin := &memcached.Client{Login: way.login, Timeout: visitTimeout, Dial: func(context.Context) (net.Conn, error) { return way.secure(dial(way.port)), nil }}
	defer admin.Close()
	if err = talk(ctx, admin); err == nil {
		return nil
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return cmp.Or(context.Cause(ctx), errNoAnswer)
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" && way.certificate != nil {
		return fmt.Errorf("it refuses the client certificate (%w): give one from the CA in Secret %s, with --cache-cert-secret, or --cache-cert and --cache-key",
			alert.Err, access.ClientCA)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// entry is a way in to a pod.
type entry struct {
	port        int32
	tls         bool
	certificate *tls.Certificate
	// login is "username password", or "".
	login string
}

func (e entry) secure(conn net.Conn) net.Conn {
	if !e.tls {
		return conn
	}
	return tls.Client(conn, &tls.Config{
		MinVersion: tls.VersionTLS12,
		// A check would also fail when it is most needed: with an expired certificate, or a broken Secret.
		InsecureSkipVerify: true, //nolint:gosec // The API server has picked the pod, and the tunnel ends on its loopback address.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return cmp.Or(e.certificate, &tls.Certificate{}), nil
		},
	})
}

// clientEntry is the way that an application takes.
func (v *visitor) clientEntry(ctx context.Context, access resources.Access) (way entry, err error) {
	way = entry{port: cmp.Or(access.PlaintextPort, access.Port), tls: access.Certificate != "" && access.PlaintextPort == 0}
	if way.tls && access.ClientCA != "" {
		certificate, err := v.clientCertificate(ctx, access)
		if err != nil {
			return way, fmt.Errorf("reading the client certificate: %w", err)
		}
		way.certificate = &certificate
	}
	if access.Login == "" {
		return way, nil
	}
	data, err := v.secretOnce(ctx, access.Login)
	if err != nil {
		return way, err
	}
	login, err := credentials.Data(data).Login()
	if err != nil {
		return way, fmt.Errorf("in Secret %s, %w", access.Login, err)
	}
	way.login = login.Username + " " + login.Password
	return way, nil
}

func (v *visitor) clientCertificate(ctx context.Context, access resources.Access) (tls.Certificate, error) {
	if v.flags.certificateFile != "" {
		return tls.LoadX509KeyPair(v.flags.certificateFile, v.flags.keyFile)
	}
	name := cmp.Or(v.flags.secret, access.Certificate)
	data, err := v.secretOnce(ctx, name)
	if err != nil {
		return tls.Certificate{}, err
	}
	if _, err := credentials.Data(data).Certificate(); err != nil {
		return tls.Certificate{}, fmt.Errorf("in Secret %s, %w", name, err)
	}
	return tls.X509KeyPair(data[credentials.CertificateKey], data[credentials.PrivateKeyKey])
}

// routerEntry is the way that a router takes to a member: the agent's greeting and the cache's keys give the login.
func (v *visitor) routerEntry(ctx context.Context, access resources.Access, uid string, dial func(int32) net.Conn) (entry, error) {
	keys, err := v.secretOnce(ctx, access.Keys)
	if err != nil {
		return entry{}, err
	}
	conn, err := control.Open(ctx, keys, dial(contract.ControlPort), contract.GreetingProtocol)
	if err != nil {
		return entry{}, fmt.Errorf("calling its agent: %w", err)
	}
	greeting, err := control.Greet(ctx, conn, uid)
	if err != nil {
		return entry{}, err
	}
	username, password := greeting.Login(keys[contract.CurrentKey])
	return entry{port: access.Port, tls: greeting.TLS, login: username + " " + password}, nil
}

func (v *visitor) secretOnce(ctx context.Context, name string) (map[string][]byte, error) {
	return v.secrets.get(name, func() (map[string][]byte, error) { return v.secret(ctx, name) })
}

// memo reads each name once. It is safe for concurrent use.
type memo[V any] struct {
	mutex sync.Mutex
	reads map[string]func() (V, error)
}

func (m *memo[V]) get(name string, read func() (V, error)) (V, error) {
	m.mutex.Lock()
	if m.reads == nil {
		m.reads = map[string]func() (V, error){}
	}
	if m.reads[name] == nil {
		m.reads[name] = sync.OnceValues(read)
	}
	once := m.reads[name]
	m.mutex.Unlock()
	return once()
}
