package status

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
)

var whyOpen = map[string]string{
	cachev1alpha1.ReasonExistingCache: "since it may have had clients there before caches were closed by default. " +
		"To admit only its own namespace, set spec.networkPolicy.enabled to true",
	cachev1alpha1.ReasonPolicyDisabled: "since spec.networkPolicy.enabled is false",
	cachev1alpha1.ReasonServiceExposed: "since spec.router.service.type opens it to clients outside the cluster. " +
		"To admit only some, list them in spec.networkPolicy.allowFrom",
}

// opennessOf is nil for a cache that is closed, whatever a spec says that has not been applied.
func opennessOf(cache *cachev1alpha1.Memcached, isOpen bool) *Cause {
	if !isOpen {
		return nil
	}
	if reason := resources.WhyOpen(cache); reason != "" {
		return &Cause{reason, "Pods of any namespace can reach the cache, " + whyOpen[reason]}
	}
	if last := meta.FindStatusCondition(cache.Status.Conditions, cachev1alpha1.ConditionOpen); last != nil {
		return &Cause{last.Reason, "Pods of any namespace can reach the cache, until its spec has been applied"}
	}
	return nil
}

const clientsWait = "New clients are admitted once the pods that lack the login or TLS have ended"

// withClientsWait tells a refused client's owner why, whatever else keeps the cache from being ready.
func withClientsWait(unready Cause) *Cause {
	if unready.Message != clientsWait {
		unready.Message = strings.TrimSuffix(Shorten(unready.Message, MaxMessageBytes-len(". "+clientsWait)), ".") + ". " + clientsWait
	}
	return &unready
}
