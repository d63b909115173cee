package resources

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// memcached can load a CA while it runs but never forget one, and it keeps one certificate for each
// kind of key. So the pods are replaced when something that they may have loaded is withdrawn.
const (
	// loadedAnnotation, on the Deployment, lists what the pods may have loaded.
	loadedAnnotation = "cache.example.com/tls-loaded"
	// withdrawalAnnotation, on the Deployment and its pods, changes with each withdrawal.
	withdrawalAnnotation = "cache.example.com/tls-withdrawal"
)

// secretFacts are what the objects need to know of the Secrets that the spec names.
type secretFacts struct {
	// loaded has the kind of the server's key, and a digest of each client CA.
	loaded   []string
	serverCA []byte
	login    credentials.Login
}

type secretReference struct {
	field string
	name  cachev1alpha1.SecretName
	keys  string
	read  func(credentials.Data, time.Time) error
}

func (c *Cache) secretReferences() []secretReference {
	var references []secretReference
	if tls := c.spec.TLS; tls != nil {
		references = append(references, secretReference{"spec.tls.secretName", tls.SecretName, "tls.crt and tls.key", c.secrets.readCertificate})
		if tls.ClientCASecretName != "" {
			references = append(references, secretReference{"spec.tls.clientCASecretName", tls.ClientCASecretName, "ca.crt", c.secrets.readAuthorities})
		}
	}
	if auth := c.spec.Auth; auth != nil {
		references = append(references, secretReference{"spec.auth.secretName", auth.SecretName, "username and password", c.secrets.readLogin})
	}
	return references
}

// SecretNames are the Secrets that UseSecrets needs.
func (c *Cache) SecretNames() []string {
	var names []string
	for _, reference := range c.secretReferences() {
		names = append(names, string(reference.name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// UseSecrets checks the Secrets that the spec names, given those that exist. It must succeed before
// any object is built.
func (c *Cache) UseSecrets(found map[string]*corev1.Secret, now time.Time) error {
	for _, reference := range c.secretReferences() {
		secret, exists := found[string(reference.name)]
		if !exists {
			return fmt.Errorf("%s: Secret %s does not exist: create it, with %s", reference.field, reference.name, reference.keys)
		}
		if err := reference.read(secret.Data, now); err != nil {
			return fmt.Errorf("%s: in Secret %s, %w", reference.field, reference.name, err)
		}
	}
	return nil
}

func (f *secretFacts) readCertificate(data credentials.Data, now time.Time) error {
	certificate, err := data.Certificate()
	if err != nil {
		return err
	}
	f.loaded, f.serverCA = append(f.loaded, certificate.PublicKeyAlgorithm.String()), data[credentials.CAKey]
	return credentials.CheckExpiry(certificate, now)
}

func (f *secretFacts) readAuthorities(data credentials.Data, _ time.Time) error {
	authorities, err := data.Authorities()
	for _, authority := range authorities {
		// A CA that is renewed with the same name and key is the same CA.
		f.loaded = append(f.loaded, Digest([][]byte{authority.RawSubject, authority.RawSubjectPublicKeyInfo}))
	}
	return err
}

func (f *secretFacts) readLogin(data credentials.Data, _ time.Time) (err error) {
	f.login, err = data.Login()
	return err
}

// markWithdrawals changes the pod template when live's pods may have loaded what the Secrets no longer hold.
func (c *Cache) markWithdrawals(deployment, live *appsv1.Deployment) {
	if c.spec.TLS == nil {
		return
	}
	sources := Digest([]cachev1alpha1.SecretName{c.spec.TLS.SecretName, c.spec.TLS.ClientCASecretName})
	loaded := append([]string{sources}, slices.Compact(slices.Sorted(slices.Values(c.secrets.loaded)))...)
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, loadedAnnotation, strings.Join(loaded, ","))
	if live == nil {
		return
	}
	before := strings.Split(live.Annotations[loadedAnnotation], ",")
	if before[0] != sources {
		// Other Secrets mean other pods already.
		return
	}
	withdrawal := live.Annotations[withdrawalAnnotation]
	if slices.ContainsFunc(before, func(entry string) bool { return !slices.Contains(loaded, entry) }) {
		withdrawal = Digest(append(before, withdrawal))
	}
	if withdrawal != "" {
		deployment.Annotations[withdrawalAnnotation] = withdrawal
		deployment.Spec.Template.Annotations[withdrawalAnnotation] = withdrawal
	}
}
