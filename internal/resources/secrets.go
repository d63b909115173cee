package resources

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// The volumes of the user's Secrets.
const (
	certificateVolume = "tls"
	clientCAVolume    = "client-ca"
	loginVolume       = "auth"
)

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

// mountedBy differs from the spec's references while that is held back. deployment may be nil.
func mountedBy(deployment *appsv1.Deployment) secretReferences {
	if deployment == nil {
		return secretReferences{}
	}
	names := secretVolumes(&deployment.Spec.Template.Spec)
	name := func(volume string) cachev1alpha1.SecretName { return cachev1alpha1.SecretName(names[volume]) }
	return secretReferences{name(certificateVolume), name(clientCAVolume), name(loginVolume)}
}

// SecretNames are the user's Secrets that the spec names, or that the live pods use.
func SecretNames(owner *cachev1alpha1.Memcached, live Live) []string {
	names := sets.New[string]()
	for _, references := range []secretReferences{referencesOf(&owner.Spec), mountedBy(cmp.Or(live.RouterWorkload(), live.Deployment))} {
		names.Insert(string(references.certificate), string(references.clientCA), string(references.login))
	}
	for _, user := range slices.Concat(usersOf(&owner.Spec), UsersIn(live.Keys)) {
		names.Insert(user.Name)
	}
	old := importReferencesOf(owner.Spec.Import, conversionOf(owner, live))
	names.Insert(string(old.login), string(old.authorities), string(old.certificate), string(old.pinned))
	return sets.List(names.Delete(""))
}

// secretFacts are what the objects need to know of the Secrets. Those of one that cannot be used are empty.
type secretFacts struct {
	// keyKind has the algorithm of the server's key.
	keyKind  []string
	serverCA []byte
	// authorities has a digest of each client CA.
	authorities []string
	login       credentials.Login
}

// read takes the facts from every good Secret, and returns the fault of the first that is not.
func (r secretReferences) read(found map[string]*corev1.Secret, now time.Time) (facts secretFacts, fault error) {
	fault = cmp.Or(
		readSecret(found, r.certificate, "spec.tls.secretName", "tls.crt and tls.key", func(data credentials.Data) error { return facts.readCertificate(data, now) }),
		readSecret(found, r.clientCA, "spec.tls.clientCASecretName", "ca.crt", facts.readAuthorities),
		readSecret(found, r.login, "spec.auth.secretName", "username and password", facts.readLogin),
	)
	return facts, fault
}

// readSecret does nothing where there is no name. Its error names the field and the fix.
func readSecret(found map[string]*corev1.Secret, name cachev1alpha1.SecretName, field, keys string, read func(credentials.Data) error) error {
	switch secret, exists := found[string(name)]; {
	case name == "":
	case !exists:
		return fmt.Errorf("%s: Secret %s does not exist: create it, with %s", field, name, keys)
	default:
		if err := read(secret.Data); err != nil {
			return fmt.Errorf("%s: in Secret %s, %w", field, name, err)
		}
	}
	return nil
}

func (f *secretFacts) readCertificate(data credentials.Data, now time.Time) error {
	certificate, err := data.Certificate()
	if err == nil {
		err = credentials.CheckExpiry(certificate, now)
	}
	if err == nil {
		f.keyKind, f.serverCA = []string{certificate.PublicKeyAlgorithm.String()}, data[credentials.CAKey]
	}
	return err
}

func (f *secretFacts) readAuthorities(data credentials.Data) error {
	authorities, err := data.Authorities()
	for _, authority := range authorities {
		// A CA that is renewed with the same name and key is the same CA.
		f.authorities = append(f.authorities, Digest([][]byte{authority.RawSubject, authority.RawSubjectPublicKeyInfo}))
	}
	return err
}

func (f *secretFacts) readLogin(data credentials.Data) (err error) {
	f.login, err = data.Login()
	return err
}

// FollowSecrets returns copies of the live Deployment and binding, which may be nil, that are up to date
// with the Secrets that the pods mount. Pods take a new version whatever the state of the spec, so this
// is for when Build's objects are held back.
func FollowSecrets(live Live, binding *corev1.Secret) (*appsv1.Deployment, *corev1.Secret) {
	deployment, binding := live.Deployment.DeepCopy(), binding.DeepCopy()
	if deployment == nil {
		return nil, binding
	}
	references := mountedBy(cmp.Or(live.RouterWorkload(), deployment))
	// Build reports the fault.
	facts, _ := references.read(live.Secrets, live.Now)
	// A router can forget a CA.
	if live.RouterWorkload() == nil {
		markWithdrawals(deployment, references, facts, recordsOf(live.Deployment))
	}
	if binding != nil && binding.Data != nil {
		bindCredentials(binding.Data, references, facts)
	}
	return deployment, binding
}
