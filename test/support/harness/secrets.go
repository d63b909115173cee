package harness

import (
	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/test/support/pki"
)

// SecretNamed names a Secret.
func SecretNamed(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: Named(namespace, name)}
}

// SetSecret creates a Secret, or replaces its data.
func SetSecret(namespace, name string, data map[string][]byte) {
	GinkgoHelper()
	secret := SecretNamed(namespace, name)
	if IsGone(secret)() {
		secret.Data = data
		Create(secret)
		return
	}
	Edit(secret, func(secret *corev1.Secret) { secret.Data = data })
}

// CreateWithSecrets creates a cache, and good Secrets under the names that it gives.
func CreateWithSecrets(cache *cachev1alpha1.Memcached) {
	GinkgoHelper()
	authority := pki.NewAuthority()
	if tls := cache.Spec.TLS; tls != nil {
		if tls.ClientCASecretName != "" {
			SetSecret(cache.Namespace, string(tls.ClientCASecretName), pki.Bundle(authority))
		}
		SetSecret(cache.Namespace, string(tls.SecretName), authority.Issue("cache").Secret())
	}
	if auth := cache.Spec.Auth; auth != nil {
		SetSecret(cache.Namespace, string(auth.SecretName), pki.Login("app", "secret"))
	}
	Create(cache)
}
