package controller_test

import (
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

// byChance matches what two installs of one spec never share: identities, counters, times, cluster IPs,
// random keys, and the digest that covers those.
var byChance = regexp.MustCompile(`(?m)(uid|resourceVersion|[gG]eneration|creationTimestamp|lastTransitionTime|` +
	`cache\.example\.com/(applied|renewed)|^  (previous|current|next)): .*$|10\.96\.\d+\.\d+`)

// snapshot is the status of a namespace's cache and all that it owns, as text that is the same for
// every install of its spec.
func snapshot(namespace string) string {
	cache := Get(Cache(namespace, "cache", "{}"))
	var text strings.Builder
	write := func(object any) {
		encoded, err := yaml.Marshal(object)
		Expect(err).NotTo(HaveOccurred())
		fmt.Fprintf(&text, "---\n%s", encoded)
	}
	write(cache.Finalizers)
	write(cache.Status)
	for _, object := range ObjectsOf(cache) {
		if secret, ok := object.(*corev1.Secret); ok && len(secret.Data["servers"]) > 0 {
			// These hold the namespace, which base64 would hide.
			secret.StringData = map[string]string{"servers": string(secret.Data["servers"]), "host": string(secret.Data["host"])}
			delete(secret.Data, "servers")
			delete(secret.Data, "host")
		}
		object.SetManagedFields(nil)
		write(object)
	}
	return byChance.ReplaceAllString(strings.ReplaceAll(text.String(), namespace, "NAMESPACE"), "...")
}

var sharedSecrets map[string]map[string][]byte

// namespaceWithSecrets has the same Secrets each time: server, clients and login.
func namespaceWithSecrets() string {
	if sharedSecrets == nil {
		authority := pki.NewAuthority()
		sharedSecrets = map[string]map[string][]byte{
			"server": authority.Issue("cache").Secret(), "clients": pki.Bundle(authority), "login": pki.Login("app", "secret"),
		}
	}
	namespace := NewNamespace()
	for name, data := range sharedSecrets {
		SetSecret(namespace, name, data)
	}
	return namespace
}

// freshInstall returns the snapshot of a spec in a new namespace, which a running operator must serve.
func freshInstall(namespace string, spec cachev1alpha1.MemcachedSpec) string {
	cache := &cachev1alpha1.Memcached{ObjectMeta: Named(namespace, "cache"), Spec: spec}
	Create(cache)
	Eventually(Live(cache)).Should(BeApplied())
	return snapshot(namespace)
}

func expectSnapshot(namespace, expected string) {
	// The lines of a difference are easier to find in a list.
	EventuallyWithOffset(1, func() []string { return strings.Split(snapshot(namespace), "\n") }).Should(BeComparableTo(strings.Split(expected, "\n")))
}
