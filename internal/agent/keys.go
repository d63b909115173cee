package agent

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"encoding/pem"
	"path/filepath"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/pod"
)

func newGreeting(config contract.AgentConfig) (contract.Greeting, error) {
	var instance [8]byte
	_, _ = rand.Read(instance[:])
	uid, err := pod.ReadUID(config.Routed.PodDir)
	return contract.Greeting{UID: uid, Instance: binary.BigEndian.Uint64(instance[:]), Port: config.Port, TLS: config.Routed.TLS}, err
}

// keysSecret derives a member's logins and its certificate from the cache's keys. memcached never sees those.
func keysSecret(config contract.AgentConfig, greeting contract.Greeting, logins *logins) *mountedSecret {
	file := filepath.Join(config.RunDir, "server.pem")
	args := []string{"--auth-file=" + logins.file}
	if greeting.TLS {
		args = append(args, certificateArgs(file)...)
	}
	return &mountedSecret{
		Secret: pod.Secret{Name: "keys", Dir: config.Routed.KeysDir, Keys: contract.KeyNames},
		args:   args,
		install: func(ctx context.Context, keys credentials.Data, process *child.Process) error {
			if err := pod.CheckKeys(keys); err != nil {
				return err
			}
			if greeting.TLS {
				pair, err := selfSigned(greeting.ServerKey(keys[contract.CurrentKey]))
				if err != nil {
					return err
				}
				if err := installPEM(ctx, file, pair, process); err != nil {
					return err
				}
			}
			logins.current = nil
			for _, name := range contract.KeyNames {
				username, password := greeting.Login(keys[name])
				logins.current = append(logins.current, credentials.Login{Username: username, Password: password})
			}
			return logins.write(process)
		},
	}
}

// selfSigned returns a key in PEM, with a certificate that only carries it.
func selfSigned(key ed25519.PrivateKey) ([]byte, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "member"}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), err
}
