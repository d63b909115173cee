package resources

import (
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/table"
)

// What the table takes from the spec is on the members' Deployment, and not in its pods. So a change replaces no
// pod, comes in one write with the number of pods, and is held back whenever that is.
const (
	copiesAnnotation  = "cache.example.com/copies"
	timeoutAnnotation = "cache.example.com/timeout"

	optionalLoginAnnotation = "cache.example.com/optional-login"
	optionalTLSAnnotation   = "cache.example.com/optional-tls"
)

func (b *builder) recordSettings(deployment *appsv1.Deployment) {
	if copies := b.copies(); copies > 1 {
		*deployment.Spec.Replicas *= copies
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, copiesAnnotation, strconv.Itoa(int(copies)))
	}
	if b.isPerNode() {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, perNodeAnnotation, "true")
	}
	if timeout := b.spec.Router.Timeout; timeout != nil {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, timeoutAnnotation, timeout.Duration.String())
	}
	mounted := mountedBy(b.live.RouterWorkload())
	if HasOptionalLogin(b.spec) || b.spec.Auth == nil && b.staysOptional(optionalLoginAnnotation, mounted.login != "") {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, optionalLoginAnnotation, "true")
	}
	if HasOptionalTLS(b.spec) || b.spec.TLS == nil && b.staysOptional(optionalTLSAnnotation, mounted.certificate != "") {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, optionalTLSAnnotation, "true")
	}
	if goal := b.importGoal(); goal != nil {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, importAnnotation, string(mustMarshal(goal)))
	}
	b.recordConversion(deployment)
}

// HasOptionalLogin is true of a spec that has a login, and also admits clients without.
func HasOptionalLogin(spec *cachev1alpha1.MemcachedSpec) bool {
	return spec.Auth != nil && spec.Auth.Optional
}

// HasOptionalTLS is the same for TLS.
func HasOptionalTLS(spec *cachev1alpha1.MemcachedSpec) bool {
	return spec.TLS != nil && spec.TLS.Optional
}

// RunningSettings are those of a live Deployment, which may be nil.
func RunningSettings(live *appsv1.Deployment) table.Settings {
	if live == nil {
		return table.Settings{Copies: 1}
	}
	copies, _ := strconv.Atoi(live.Annotations[copiesAnnotation])
	timeout, _ := time.ParseDuration(live.Annotations[timeoutAnnotation])
	return table.Settings{
		Copies: max(1, copies), Timeout: max(0, timeout),
		OptionalLogin: live.Annotations[optionalLoginAnnotation] != "", OptionalTLS: live.Annotations[optionalTLSAnnotation] != "",
	}
}
