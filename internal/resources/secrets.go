package resources

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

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

// secretReferences name the user's Secrets that pods mount. A name is empty where there is none.
type secretReferences struct {
	certificate, clientCA, login cachev1alpha1.SecretName
}

func referencesOf(spec *cachev1alpha1.MemcachedSpec) (references secretReferences) {
	if spec.TLS != nil {
		references.certificate, references.clientCA = spec.TLS.SecretName, spec.TLS.ClientCASecretName
	}
	if spec.Auth != nil {
		references.login = spec.Auth.SecretName
	}
	return references
}

// SecretNames are the user's Secrets that Build needs.
func SecretNames(owner *cachev1alpha1.Memcached) []string {
	references := referencesOf(&owner.Spec)
	names := sets.New(string(references.certificate), string(references.clientCA), string(references.login))
	return sets.List(names.Delete(""))
}

// read checks the Secrets, given those that exist.
func (r secretReferences) read(found map[string]*corev1.Secret, now time.Time) (facts secretFacts, _ error) {
	for _, reference := range []struct {
		name        cachev1alpha1.SecretName
		field, keys string
		read        func(credentials.Data, time.Time) error
	}{
		{r.certificate, "spec.tls.secretName", "tls.crt and tls.key", facts.readCertificate},
		{r.clientCA, "spec.tls.clientCASecretName", "ca.crt", facts.readAuthorities},
		{r.login, "spec.auth.secretName", "username and password", facts.readLogin},
	} {
		if reference.name == "" {
			continue
		}
		secret, exists := found[string(reference.name)]
		if !exists {
			return facts, fmt.Errorf("%s: Secret %s does not exist: create it, with %s", reference.field, reference.name, reference.keys)
		}
		if err := reference.read(secret.Data, now); err != nil {
			return facts, fmt.Errorf("%s: in Secret %s, %w", reference.field, reference.name, err)
		}
	}
	return facts, nil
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

// markWithdrawals changes the pod template when the live pods may have loaded what the Secrets no longer hold.
func (b *builder) markWithdrawals(deployment *appsv1.Deployment) {
	live := b.live.Deployment
	if b.spec.TLS == nil {
		return
	}
	sources := Digest([]cachev1alpha1.SecretName{b.spec.TLS.SecretName, b.spec.TLS.ClientCASecretName})
	loaded := append([]string{sources}, slices.Compact(slices.Sorted(slices.Values(b.secrets.loaded)))...)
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
