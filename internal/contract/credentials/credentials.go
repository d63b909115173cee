// Package credentials checks what a cache's Secrets hold, for the operator and the agent alike.
// Its errors name a key, and never quote a value.
package credentials

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"time"
	"unicode"
)

// The keys of the Secrets, which are also the names of their files in a pod.
const (
	CertificateKey = "tls.crt"
	PrivateKeyKey  = "tls.key"
	CAKey          = "ca.crt"
	UsernameKey    = "username"
	PasswordKey    = "password"
)

// maxLoginBytes is what fits in a line of memcached's authentication file, beside the colon and the newline.
const maxLoginBytes = 253

// Data is the content of a Secret.
type Data map[string][]byte

func (d Data) require(keys ...string) error {
	for _, key := range keys {
		if len(d[key]) == 0 {
			return fmt.Errorf("key %s is missing or empty: add it", key)
		}
	}
	return nil
}

// Certificate returns the server's certificate, once it is known to match its private key.
func (d Data) Certificate() (*x509.Certificate, error) {
	if err := d.require(CertificateKey, PrivateKeyKey); err != nil {
		return nil, err
	}
	chain, err := d.certificates(CertificateKey)
	if err != nil {
		return nil, err
	}
	if _, err := tls.X509KeyPair(d[CertificateKey], d[PrivateKeyKey]); err != nil {
		return nil, fmt.Errorf("key %s is not the private key of %s, in unencrypted PEM: replace the pair", PrivateKeyKey, CertificateKey)
	}
	return chain[0], nil
}

// CheckExpiry fails for a server's certificate that has expired.
func CheckExpiry(certificate *x509.Certificate, now time.Time) error {
	if now.After(certificate.NotAfter) {
		return fmt.Errorf("key %s expired at %s: renew it", CertificateKey, certificate.NotAfter.UTC().Format(time.RFC3339))
	}
	return nil
}

// Authorities returns the CAs that clients' certificates must come from.
func (d Data) Authorities() ([]*x509.Certificate, error) {
	if err := d.require(CAKey); err != nil {
		return nil, err
	}
	return d.certificates(CAKey)
}

func (d Data) certificates(key string) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(d[key]); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	// pem.Decode passes over a damaged block, where OpenSSL fails.
	if len(certificates) == 0 || len(certificates) != bytes.Count(d[key], []byte("-----BEGIN CERTIFICATE-----")) {
		return nil, fmt.Errorf("key %s must hold whole certificates in PEM: replace it", key)
	}
	return certificates, nil
}

// Login is a user of memcached's text-protocol authentication.
type Login struct {
	Username, Password string
}

// Login returns the user, once it is known that memcached can accept it.
func (d Data) Login() (Login, error) {
	if err := d.require(UsernameKey, PasswordKey); err != nil {
		return Login{}, err
	}
	for _, key := range []string{UsernameKey, PasswordKey} {
		if bytes.ContainsFunc(d[key], func(r rune) bool { return r == ' ' || unicode.IsControl(r) }) {
			return Login{}, fmt.Errorf("key %s has a space, a newline or a control character, which memcached cannot take: remove it", key)
		}
	}
	if bytes.ContainsRune(d[UsernameKey], ':') {
		return Login{}, errors.New("key username has a colon, which memcached cannot take: remove it")
	}
	if len(d[UsernameKey])+len(d[PasswordKey]) > maxLoginBytes {
		return Login{}, fmt.Errorf("keys username and password may have %d bytes together: shorten them", maxLoginBytes)
	}
	return Login{string(d[UsernameKey]), string(d[PasswordKey])}, nil
}
