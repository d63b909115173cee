package router

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/pod"
)

// access is what the user's Secrets ask of clients. A change to it closes no connection.
type access struct {
	tls atomic.Pointer[tls.Config]
	// logins are from the mounted Secret, and ordered from the operator.
	logins, ordered atomic.Pointer[[]contract.Login]
	username        atomic.Pointer[string]
	overlap         time.Duration
	metrics         *pod.SecretMetrics
}

// followSecrets reads the Secrets, and keeps up with them until ctx ends.
func followSecrets(ctx context.Context, config contract.RouterConfig, registry *prometheus.Registry, log *slog.Logger) (*access, error) {
	a := &access{overlap: config.PasswordOverlap, metrics: pod.NewSecretMetrics(registry, "memcached_router")}
	a.tls.Store(&tls.Config{MinVersion: tls.VersionTLS12, DynamicRecordSizingDisabled: true, SessionTicketsDisabled: true})
	a.logins.Store(new([]contract.Login))
	a.ordered.Store(new([]contract.Login))
	secrets := slices.DeleteFunc([]*pod.Secret{
		{Name: "tls", Dir: config.TLSDir, Keys: []string{credentials.CertificateKey, credentials.PrivateKeyKey}, Install: a.installCertificate},
		{Name: "client-ca", Dir: config.ClientCADir, Keys: []string{credentials.CAKey}, Install: a.installAuthorities},
		{Name: "auth", Dir: config.AuthDir, Keys: []string{credentials.UsernameKey, credentials.PasswordKey}, Install: a.installLogin},
	}, func(secret *pod.Secret) bool { return secret.Dir == "" })
	for _, secret := range secrets {
		if err := secret.LoadFirst(ctx, config.StateDir, a.metrics, log); err != nil {
			return nil, err
		}
		if err := secret.Confirm(); err != nil {
			return nil, err
		}
	}
	go pod.EverySync(ctx, func() {
		for _, secret := range secrets {
			secret.Sync(ctx)
		}
	})
	return a, nil
}

func (a *access) changeTLS(change func(*tls.Config)) {
	config := a.tls.Load().Clone()
	change(config)
	a.tls.Store(config)
}

func (a *access) installCertificate(_ context.Context, data credentials.Data, serving bool) error {
	leaf, err := data.Certificate()
	if err != nil {
		return err
	}
	// At the start, an expired certificate is better than none.
	if err := credentials.CheckExpiry(leaf, time.Now()); err != nil && serving {
		return err
	}
	pair, err := tls.X509KeyPair(data[credentials.CertificateKey], data[credentials.PrivateKeyKey])
	if err != nil {
		return err
	}
	a.changeTLS(func(config *tls.Config) { config.Certificates = []tls.Certificate{pair} })
	a.metrics.Serves(leaf)
	return nil
}

func (a *access) installAuthorities(_ context.Context, data credentials.Data, _ bool) error {
	authorities, err := data.Authorities()
	if err != nil {
		return err
	}
	pool := x509.NewCertPool()
	for _, authority := range authorities {
		pool.AddCert(authority)
	}
	a.changeTLS(func(config *tls.Config) { config.ClientCAs, config.ClientAuth = pool, tls.RequireAndVerifyClientCert })
	return nil
}

func (a *access) installLogin(_ context.Context, data credentials.Data, _ bool) error {
	current, err := data.Login()
	if err != nil {
		return err
	}
	logins := contract.ReplaceLogin(*a.logins.Load(), contract.DigestOfLogin([]byte(current.Username), []byte(current.Password)), time.Now(), a.overlap)
	a.logins.Store(&logins)
	a.username.Store(&current.Username)
	return nil
}

func (a *access) accepts(username, password []byte) bool {
	return contract.Admits(slices.Concat(*a.logins.Load(), *a.ordered.Load()), contract.DigestOfLogin(username, password))
}

// isHalfRight reports whether the username or the password is that of the mounted login.
func (a *access) isHalfRight(username, password []byte) bool {
	own := a.username.Load()
	return own != nil && (*own == string(username) || a.accepts([]byte(*own), password))
}
