package agent

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/pod"
)

func certificateSecret(config contract.AgentConfig, metrics *pod.SecretMetrics) *mountedSecret {
	// One file holds the chain and the key, so that they are replaced together.
	file := filepath.Join(config.RunDir, "server.pem")
	return &mountedSecret{
		Secret: pod.Secret{Name: "tls", Dir: config.TLSDir, Keys: []string{credentials.CertificateKey, credentials.PrivateKeyKey}},
		args:   certificateArgs(file),
		install: func(ctx context.Context, data credentials.Data, process *child.Process) error {
			certificate, err := data.Certificate()
			if err != nil {
				return err
			}
			// At the start, an expired certificate is better than none.
			if err := credentials.CheckExpiry(certificate, time.Now()); err != nil && process != nil {
				return err
			}
			pair := bytes.Join([][]byte{data[credentials.CertificateKey], data[credentials.PrivateKeyKey]}, []byte("\n"))
			if err := installPEM(ctx, file, pair, process); err != nil {
				return err
			}
			metrics.Serves(certificate)
			return nil
		},
	}
}

func certificateArgs(file string) []string {
	return []string{"--enable-ssl", "--extended=ssl_chain_cert=" + file + ",ssl_key=" + file}
}

// authoritySecret can only add CAs to a running memcached. The operator replaces the pods when one is removed.
func authoritySecret(config contract.AgentConfig) *mountedSecret {
	file := filepath.Join(config.RunDir, "client-ca.pem")
	return &mountedSecret{
		Secret: pod.Secret{Name: "client-ca", Dir: config.ClientCADir, Keys: []string{credentials.CAKey}},
		args:   []string{"--extended=ssl_verify_mode=2,ssl_ca_cert=" + file},
		install: func(ctx context.Context, data credentials.Data, process *child.Process) error {
			if _, err := data.Authorities(); err != nil {
				return err
			}
			return installPEM(ctx, file, data[credentials.CAKey], process)
		},
	}
}

// installPEM has memcached load a file, and puts the old one back if it will not: OpenSSL refuses
// some keys that Go accepts. SIGHUP would not do, since it reloads certificates only from 1.6.40.
func installPEM(ctx context.Context, file string, content []byte, process *child.Process) error {
	if process == nil {
		return pod.ReplaceFile(file, content)
	}
	old, err := os.ReadFile(filepath.Clean(file))
	if err != nil {
		return err
	}
	load := func(content []byte) error {
		if err := pod.ReplaceFile(file, content); err != nil {
			return err
		}
		return process.Admin.Command(ctx, "refresh_certs")
	}
	if err := load(content); err != nil {
		// OpenSSL's error may have run over several lines.
		process.Admin.Close()
		return errors.Join(err, load(old))
	}
	return nil
}
