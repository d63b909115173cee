package handover

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A cache's agents share three keys, in the files of a Secret. Each shows the current one and accepts
// all three, so two agents agree even when one has not seen the latest renewal. The certificates only
// carry a key: they have no authority to forge and no dates for clocks to differ on.
const (
	PreviousKey = "previous"
	CurrentKey  = "current"
	NextKey     = "next"
	// KeyBytes is the size of each.
	KeyBytes = ed25519.SeedSize
)

// protocol names the version of what follows the handshake. Agents of two releases use the latest
// that they share, and with none they get no further.
const protocol = "memcached-handover/1"

// tlsConfig reads the keys afresh, and serves either end of a connection.
func tlsConfig(dir string) (*tls.Config, error) {
	keys := map[string]ed25519.PrivateKey{}
	var accepted []ed25519.PublicKey
	for _, name := range []string{PreviousKey, CurrentKey, NextKey} {
		seed, err := os.ReadFile(filepath.Clean(filepath.Join(dir, name)))
		if err != nil {
			return nil, err
		}
		if len(seed) != KeyBytes {
			return nil, fmt.Errorf("the handover key %q is damaged", name)
		}
		keys[name] = ed25519.NewKeyFromSeed(seed)
		accepted = append(accepted, ed25519.PublicKey(keys[name][ed25519.SeedSize:]))
	}
	current, template := keys[CurrentKey], &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, current.Public(), current)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		NextProtos:                  []string{protocol},
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: current}},
		ClientAuth:                  tls.RequireAnyClientCert,
		InsecureSkipVerify:          true, //nolint:gosec // VerifyConnection pins the peer's key.
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 ||
				!slices.ContainsFunc(accepted, func(key ed25519.PublicKey) bool { return key.Equal(state.PeerCertificates[0].PublicKey) }) {
				return errors.New("the peer is not a pod of this cache")
			}
			if state.NegotiatedProtocol != protocol {
				return errors.New("the peer speaks no protocol in common")
			}
			return nil
		},
	}, nil
}
