package main

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
)

// derivedRules are the spec's rules whose constants the operator has too. A marker could only repeat those.
func derivedRules() []apiextensionsv1.ValidationRule {
	connections := fmt.Sprintf("(has(self.maxConnections) ? self.maxConnections : %d)", memcached.DefaultMaxConnections)
	threads := fmt.Sprintf("(has(self.threads) ? self.threads : %d)", memcached.DefaultThreads)
	return []apiextensionsv1.ValidationRule{
		{
			FieldPath: ".maxConnections",
			Rule:      fmt.Sprintf("%s >= %d * %s + %d", connections, memcached.ConnectionsPerThread, threads, memcached.BaseConnections),
			Message: fmt.Sprintf("must be at least %d for each thread plus %d, since memcached counts its own descriptors: raise it, or lower spec.threads",
				memcached.ConnectionsPerThread, memcached.BaseConnections),
		},
		memoryLimitRule(connections),
	}
}

// memoryLimitRule leaves extstore and unusual slab classes, which need more, to the operator.
func memoryLimitRule(connections string) apiextensionsv1.ValidationRule {
	const handoverMiB = contract.AgentMiB + memcached.SlabClasses
	inMiB := func(quantity string) string {
		return fmt.Sprintf("int(quantity(string(%s)).asApproximateFloat() / %d.0)", quantity, memcached.MiB)
	}
	enabled := func(block string) string {
		return fmt.Sprintf("has(self.%[1]s) && has(self.%[1]s.enabled) && self.%[1]s.enabled", block)
	}
	items := fmt.Sprintf("(has(self.memory) ? %s : %d)", inMiB("self.memory"), memcached.Settings{}.MinMemoryMiB())
	need := fmt.Sprintf("(%s * %d + %d) / %d + %d + (%s * %d + 1023) / 1024 + (%s ? %d : has(self.tls) || has(self.auth) || has(self.router) || (%s) ? %d : 0)",
		items, memcached.ItemsFactor, memcached.ItemsDivisor-1, memcached.ItemsDivisor, memcached.BaseMiB,
		connections, memcached.ConnectionKiB, enabled("handover"), handoverMiB, enabled("metrics"), contract.AgentMiB)
	return apiextensionsv1.ValidationRule{
		FieldPath: ".resources.limits",
		Rule: "!has(self.resources) || !has(self.resources.limits) || !('memory' in self.resources.limits) || " +
			inMiB("self.resources.limits['memory']") + " >= " + need,
		Message: fmt.Sprintf("the memory limit is too small: it must cover memory x %d/%d + %dMi + maxConnections x %dKi, "+
			"and %dMi more with tls, auth, metrics or router, or %dMi more with handover. "+
			"Raise it, lower spec.memory or spec.maxConnections, or leave the limit out to have it derived",
			memcached.ItemsFactor, memcached.ItemsDivisor, memcached.BaseMiB, memcached.ConnectionKiB, contract.AgentMiB, handoverMiB),
	}
}
