// Package pki makes certificates for tests.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	. "github.com/onsi/gomega"
)

// Identity is a certificate with its key.
type Identity struct {
	Certificate *x509.Certificate
	key         crypto.Signer
	issuer      *Identity
}

// NewAuthority returns a CA.
func NewAuthority() *Identity {
	template := newTemplate()
	template.IsCA, template.BasicConstraintsValid, template.KeyUsage = true, true, x509.KeyUsageCertSign
	authority := &Identity{Certificate: template, key: newKey()}
	return authority.Sign(template, authority.key)
}

// Issue returns a certificate for a server with these names, or for a client.
func (i *Identity) Issue(names ...string) *Identity {
	template := newTemplate()
	template.DNSNames = names
	return i.Sign(template, newKey())
}

// IssueExpired returns a certificate that is no longer valid.
func (i *Identity) IssueExpired(names ...string) *Identity {
	template := newTemplate()
	template.DNSNames, template.NotAfter = names, time.Now().Add(-time.Minute)
	return i.Sign(template, newKey())
}

// IssueFor returns a certificate for a key of the caller's choice.
func (i *Identity) IssueFor(key crypto.Signer, names ...string) *Identity {
	template := newTemplate()
	template.DNSNames = names
	return i.Sign(template, key)
}

// Sign issues a certificate from a template.
func (i *Identity) Sign(template *x509.Certificate, key crypto.Signer) *Identity {
	der, err := x509.CreateCertificate(rand.Reader, template, i.Certificate, key.Public(), i.key)
	Expect(err).NotTo(HaveOccurred())
	certificate, err := x509.ParseCertificate(der)
	Expect(err).NotTo(HaveOccurred())
	return &Identity{Certificate: certificate, key: key, issuer: i}
}

func newTemplate() *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour)}
}

func newKey() crypto.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Expect(err).NotTo(HaveOccurred())
	return key
}

// PEM is the certificate alone.
func (i *Identity) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Certificate.Raw})
}

// Secret is the data of a kubernetes.io/tls Secret, as cert-manager writes it.
func (i *Identity) Secret() map[string][]byte {
	key, err := x509.MarshalPKCS8PrivateKey(i.key)
	Expect(err).NotTo(HaveOccurred())
	return map[string][]byte{"tls.crt": i.PEM(), "tls.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), "ca.crt": i.issuer.PEM()}
}

// Bundle is the data of a Secret that holds these CAs.
func Bundle(authorities ...*Identity) map[string][]byte {
	var bundle []byte
	for _, authority := range authorities {
		bundle = append(bundle, authority.PEM()...)
	}
	return map[string][]byte{"ca.crt": bundle}
}

// Login is the data of a kubernetes.io/basic-auth Secret.
func Login(username, password string) map[string][]byte {
	return map[string][]byte{"username": []byte(username), "password": []byte(password)}
}

// ClientConfig trusts this CA, and presents client, if that is not nil, whatever CAs the server asks for.
func (i *Identity) ClientConfig(serverName string, client *Identity) *tls.Config {
	config := &tls.Config{ServerName: serverName, RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	config.RootCAs.AddCert(i.Certificate)
	if client != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &tls.Certificate{Certificate: [][]byte{client.Certificate.Raw}, PrivateKey: client.key}, nil
		}
	}
	return config
}
