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
	limit, hasLimit := b.spec.Resources.Limits[corev1.ResourceMemory]
	if errs := checkMaxLimit(b.spec.Resources, specPath.Child("resources")); errs != nil {
		return errs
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
	var errs field.ErrorList
	b.resources, errs = withMemory(b.spec.Resources, specPath.Child("resources"), needMiB,
		"%dMi of items and %d connections", settings.MemoryMiB, settings.MaxConnections)
	return errs
}

func checkMaxLimit(given corev1.ResourceRequirements, path *field.Path) field.ErrorList {
	if limit := given.Limits.Memory(); limit.Cmp(maxLimit) > 0 {
		return invalid(path.Child("limits", "memory"), limit.String(), "may be %s at most: lower it", &maxLimit)
	}
	return nil
}

// withMemory derives the memory request and limit that given leaves out. The format says what needMiB is for.
func withMemory(given corev1.ResourceRequirements, path *field.Path, needMiB int64, format string, args ...any) (corev1.ResourceRequirements, field.ErrorList) {
	limit, hasLimit := given.Limits[corev1.ResourceMemory]
	request, hasRequest := given.Requests[corev1.ResourceMemory]
	switch errs := checkMaxLimit(given, path); {
	case errs != nil:
		return given, errs
	case !hasLimit:
		limit = *bytesQuantity(needMiB * memcached.MiB)
		if request.Cmp(limit) > 0 {
			limit = request
		}
	case limit.Value()/memcached.MiB < needMiB:
		return given, invalid(path.Child("limits", "memory"), limit.String(),
			"is too small for %s: raise it to %dMi, or leave it out to have it derived", fmt.Sprintf(format, args...), needMiB)
	case request.Cmp(limit) > 0:
		return given, invalid(path.Child("requests", "memory"), request.String(),
			"is above the limit (%s): lower it, or leave it out to have it derived", &limit)
	}
	// A cache fills by design, so it should be scheduled for all that it may use.
	if !hasRequest {
		request = limit
	}
	// The same amount in other units must give the same pods.
	limit, request = *bytesQuantity(limit.Value()), *bytesQuantity(request.Value())
	return corev1.ResourceRequirements{
		Limits:   merged(given.Limits, corev1.ResourceList{corev1.ResourceMemory: limit}),
		Requests: merged(given.Requests, corev1.ResourceList{corev1.ResourceMemory: request}),
	}, nil
}

func bytesQuantity(bytes int64) *resource.Quantity {
	return resource.NewQuantity(bytes, resource.BinarySI)
}

func invalid(path *field.Path, value, format string, args ...any) field.ErrorList {
	return field.ErrorList{field.Invalid(path, value, fmt.Sprintf(format, args...))}
}
