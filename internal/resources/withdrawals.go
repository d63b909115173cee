package resources

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// memcached can load a CA while it runs but never forget one, and it keeps one certificate for each
// kind of key. So the pods are replaced when something that they may have loaded is withdrawn.
const (
	// loadedAnnotation, on the Deployment, has a digest of the Secrets' names, and then what the pods may
	// have loaded from them.
	loadedAnnotation = "cache.example.com/tls-loaded"
	// withdrawalAnnotation, on the Deployment and its pods, changes with each withdrawal.
	withdrawalAnnotation = "cache.example.com/tls-withdrawal"
)

// markWithdrawals records what is loaded now, and changes the pod template if the earlier records had more.
func markWithdrawals(deployment *appsv1.Deployment, references secretReferences, facts secretFacts, records map[string]string) {
	if references.certificate == "" {
		return
	}
	sources := Digest([]cachev1alpha1.SecretName{references.certificate, references.clientCA})
	before, withdrawal := strings.Split(records[loadedAnnotation], ","), records[withdrawalAnnotation]
	if before[0] != sources && before[0] != "" {
		// Other Secrets mean other pods already.
		before, withdrawal = []string{sources}, ""
	}
	// The pods keep the last good version of a Secret that cannot be used.
	loaded := slices.Concat(facts.keyKind, facts.authorities, slices.DeleteFunc(slices.Clone(before[1:]), func(entry string) bool {
		isAuthority := len(entry) == len(sources)
		return isAuthority && len(facts.authorities) > 0 || !isAuthority && len(facts.keyKind) > 0
	}))
	slices.Sort(loaded)
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, loadedAnnotation, strings.Join(append([]string{sources}, slices.Compact(loaded)...), ","))

	if slices.ContainsFunc(before[1:], func(entry string) bool { return !slices.Contains(loaded, entry) }) {
		withdrawal = Digest(append(before, withdrawal))
	}
	if withdrawal != "" {
		deployment.Annotations[withdrawalAnnotation] = withdrawal
		metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, withdrawalAnnotation, withdrawal)
	}
}
