package resources

import (
	"cmp"
	"slices"
	"strconv"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
)

// validate finds what the CRD's rules cannot express, before any object is written.
func (b *builder) validate() field.ErrorList {
	errs := slices.Concat(
		validateMetadata(b.spec.PodTemplate.Metadata, specPath.Child("podTemplate")),
		validateMetadata(b.spec.Service, specPath.Child("service")),
		metavalidation.ValidateLabels(b.spec.PodTemplate.NodeSelector, specPath.Child("podTemplate", "nodeSelector")),
		metavalidation.ValidateLabels(b.spec.Metrics.Labels, specPath.Child("metrics", "labels")),
		b.validateSidecars(b.spec.PodTemplate, specPath.Child("podTemplate")),
		b.validateSettings(),
		b.validateAgent(),
		b.validateExtstore(),
		b.validateRouter(),
	)
	// Maps are walked in random order, and a message that changes would be a write at rest.
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errs
}

func validateMetadata(metadata cachev1alpha1.Metadata, path *field.Path) field.ErrorList {
	return append(
		metavalidation.ValidateLabels(metadata.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(metadata.Annotations, path.Child("annotations"))...)
}

func (b *builder) validateSettings() field.ErrorList {
	var errs field.ErrorList
	if err := memcached.CheckExtraArgs(b.spec.ExtraArgs); err != nil {
		errs = invalid(specPath.Child("extraArgs").Index(err.Index), b.spec.ExtraArgs[err.Index], "%s", err.Reason)
	}
	if least := memcached.MinConnections(b.settings.Threads); b.settings.MaxConnections < least {
		errs = append(errs, invalid(specPath.Child("maxConnections"), strconv.Itoa(int(b.settings.MaxConnections)),
			"is too low for %d threads: raise it to %d, or lower spec.threads", b.settings.Threads, least)...)
	}
	return errs
}

func (b *builder) validateAgent() field.ErrorList {
	if !b.hasAgent() {
		return nil
	}
	var errs field.ErrorList
	if b.env.AgentImage == "" {
		errs = append(errs, field.Forbidden(specPath, "this spec needs the agent, whose image the operator does not know: set RELATED_IMAGE_AGENT to the operator's own"))
	}
	if !b.settings.SpeaksText() {
		errs = append(errs, field.Forbidden(specPath.Child("extraArgs"), "the agent needs the text protocol: remove -B binary"))
	}
	for path, port := range map[string]int32{"containerPort": b.settings.Port, "tls.plaintextPort": b.plaintextPort()} {
		if port == metricsPort && b.spec.Metrics.Enabled || port == contract.ControlPort && HasKeys(b.owner) || port == readyPort && b.isRouted() {
			errs = append(errs, invalid(specPath.Child(path), strconv.Itoa(int(port)), "is a port of the agent: choose another")...)
		}
	}
	return errs
}

func (b *builder) validateRouter() field.ErrorList {
	if !b.isRouted() {
		return nil
	}
	router, path := b.spec.Router, specPath.Child("router")
	_, errs := b.routerMemory()
	if err := memcached.CheckBehindRouter(b.spec.ExtraArgs); err != nil {
		errs = append(errs, invalid(specPath.Child("extraArgs").Index(err.Index), b.spec.ExtraArgs[err.Index], "%s", err.Reason)...)
	}
	return slices.Concat(
		validateMetadata(router.PodTemplate.Metadata, path.Child("podTemplate")),
		validateMetadata(router.Service.Metadata, path.Child("service")),
		metavalidation.ValidateLabels(router.PodTemplate.NodeSelector, path.Child("podTemplate", "nodeSelector")),
		b.validateSidecars(router.PodTemplate, path.Child("podTemplate")),
		b.validateCopies(),
		b.validateConversion(),
		b.validateImport(),
		errs,
	)
}
