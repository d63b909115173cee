package contract

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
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

// HandoverProtocol names what two agents say after the handshake. Agents of two releases use the latest
// version that they share, and with none they get no further.
const HandoverProtocol = "memcached-handover/1"

// KeyNames are the keys of the Secret, and the names of its files.
var KeyNames = []string{PreviousKey, CurrentKey, NextKey}

// Keys are the content of a cache's Secret of keys.
type Keys map[string][]byte

// TLSConfig serves either end of a connection that speaks one of the protocols.
func (k Keys) TLSConfig(protocols ...string) (*tls.Config, error) {
	keys := map[string]ed25519.PrivateKey{}
	var accepted []ed25519.PublicKey
	for _, name := range KeyNames {
		if len(k[name]) != KeyBytes {
			return nil, fmt.Errorf("the handover key %q is damaged", name)
		}
		keys[name] = ed25519.NewKeyFromSeed(k[name])
		accepted = append(accepted, ed25519.PublicKey(keys[name][ed25519.SeedSize:]))
	}
	current, template := keys[CurrentKey], &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, current.Public(), current)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		NextProtos:                  protocols,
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
			if !slices.Contains(protocols, state.NegotiatedProtocol) {
				return errors.New("the peer speaks no protocol in common")
			}
			return nil
		},
	}, nil
}
