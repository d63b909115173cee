package resources

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	// renewedAnnotation, on the keys' Secret, is when they were last rotated.
	renewedAnnotation = "cache.example.com/renewed"
	// issuedForAnnotation is the namespace that they were made for.
	issuedForAnnotation = "cache.example.com/issued-for"
	keyLifetime         = 30 * 24 * time.Hour
)

// HasKeys is true of a cache whose pods call each other.
func HasKeys(owner *cachev1alpha1.Memcached) bool {
	return owner.Spec.Handover.Enabled || owner.Spec.Router != nil
}

// KeysName names the Secret of the agents' keys.
func KeysName(owner *cachev1alpha1.Memcached) string {
	if owner.Spec.Router != nil {
		return objectName(owner.Name, "-keys")
	}
	return HandoverKeysName(owner)
}

// HandoverKeysName is KeysName for the pods with handover, also once their cache has a router.
func HandoverKeysName(owner *cachev1alpha1.Memcached) string {
	return objectName(owner.Name, "-handover")
}

// keysSecret holds the pods' keys, and is nil where they need none. It keeps the live ones, and rotates
// them by one place when they are due. It also returns how soon it next changes.
func (b *builder) keysSecret() (*corev1.Secret, time.Duration) {
	if !HasKeys(b.owner) {
		return nil, 0
	}
	live, now := cmp.Or(b.live.Keys, &corev1.Secret{}), b.live.Now
	// A copy that was restored elsewhere must not hold the keys of the original cache.
	if cmp.Or(live.Annotations[issuedForAnnotation], b.owner.Namespace) != b.owner.Namespace {
		live = &corev1.Secret{}
	}
	kept := func(name string) []byte {
		if key := live.Data[name]; len(key) == contract.KeyBytes {
			return key
		}
		return b.live.NewKey()
	}
	previous, current, next := kept(contract.PreviousKey), kept(contract.CurrentKey), kept(contract.NextKey)
	renewed, err := time.Parse(time.RFC3339, live.Annotations[renewedAnnotation])
	if err != nil || now.Sub(renewed) >= keyLifetime {
		previous, current, next, renewed = current, next, b.live.NewKey(), now
	}
	secret := &corev1.Secret{
		ObjectMeta: b.objectMeta(KeysName(b.owner), cachev1alpha1.Metadata{
			Annotations: map[string]string{renewedAnnotation: renewed.UTC().Format(time.RFC3339), issuedForAnnotation: b.owner.Namespace},
		}),
		Data: map[string][]byte{contract.PreviousKey: previous, contract.CurrentKey: current, contract.NextKey: next},
	}
	if b.oldAccess != nil {
		secret.Data[oldAccessKey] = mustMarshal(b.oldAccess)
	}
	if len(b.users) > 0 {
		secret.Data[usersKey] = mustMarshal(b.users)
	}
	logins, holdsFor := b.overlappingLogins()
	if len(logins) > 0 {
		secret.Data[loginsKey] = mustMarshal(logins)
	}
	return secret, cmp.Or(holdsFor, renewed.Add(keyLifetime).Sub(now))
}

// keysInUse names the keys' Secret until the last pod with handover is gone, since one of those may
// be replaced by its like, which mounts it.
func (b *builder) keysInUse() *corev1.Secret {
	if !slices.ContainsFunc(b.live.Pods, func(pod corev1.Pod) bool { return pod.Annotations[cachev1alpha1.HandoverAnnotation] != "" }) {
		return nil
	}
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: HandoverKeysName(b.owner)}}
}
