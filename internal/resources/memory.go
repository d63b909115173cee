package resources

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
)

// maxLimit keeps the arithmetic on a limit far from overflow.
var maxLimit = resource.MustParse("2Ti")

// deriveMemory settles the item memory and the container's request and limit, each from whichever is given.
func (b *builder) deriveMemory() field.ErrorList {
	limitPath := specPath.Child("resources", "limits", "memory")
	limit, hasLimit := b.spec.Resources.Limits[corev1.ResourceMemory]
	request, hasRequest := b.spec.Resources.Requests[corev1.ResourceMemory]
	if limit.Cmp(maxLimit) > 0 {
		return invalid(limitPath, limit.String(), "may be %s at most: lower it", &maxLimit)
	}
	limitMiB := limit.Value() / memcached.MiB

	settings := &b.settings
	var agentMiB int64
	if b.hasAgent() {
		agentMiB = contract.AgentMiB
	}
	switch {
	case b.spec.Memory != nil:
		settings.MemoryMiB = b.spec.Memory.Value() / memcached.MiB
	case hasLimit:
		settings.MemoryMiB = max(settings.MemoryThatFitsMiB(limitMiB-agentMiB), settings.MinMemoryMiB())
	default:
		settings.MemoryMiB = memcached.DefaultMemoryMiB
	}
	if settings.MemoryMiB < settings.MinMemoryMiB() {
		return invalid(specPath.Child("maxItemSize"), bytesQuantity(settings.MaxItemBytes).String(),
			"may be half of the item memory (%dMi) at most: lower it, or set spec.memory to %dMi or more",
			settings.MemoryMiB, settings.MinMemoryMiB())
	}

	needMiB := settings.FootprintMiB() + agentMiB
	b.memoryNeed = bytesQuantity(needMiB * memcached.MiB)
	switch {
	case !hasLimit:
		limit = *b.memoryNeed
		if request.Cmp(limit) > 0 {
			limit = request
		}
	case limitMiB < needMiB:
		return invalid(limitPath, limit.String(),
			"is too small for %dMi of items and %d connections: raise it to %dMi, or leave it out to have it derived",
			settings.MemoryMiB, settings.MaxConnections, needMiB)
	case request.Cmp(limit) > 0:
		return invalid(specPath.Child("resources", "requests", "memory"), request.String(),
			"is above the limit (%s): lower it, or leave it out to have it derived", &limit)
	}
	// A cache fills by design, so it should be scheduled for all that it may use.
	if !hasRequest {
		request = limit
	}
	// The same amount in other units must give the same pods.
	limit, request = *bytesQuantity(limit.Value()), *bytesQuantity(request.Value())
	b.resources = corev1.ResourceRequirements{
		Limits:   merged(b.spec.Resources.Limits, corev1.ResourceList{corev1.ResourceMemory: limit}),
		Requests: merged(b.spec.Resources.Requests, corev1.ResourceList{corev1.ResourceMemory: request}),
	}
	return nil
}

func bytesQuantity(bytes int64) *resource.Quantity {
	return resource.NewQuantity(bytes, resource.BinarySI)
}

func invalid(path *field.Path, value, format string, args ...any) field.ErrorList {
	return field.ErrorList{field.Invalid(path, value, fmt.Sprintf(format, args...))}
}
