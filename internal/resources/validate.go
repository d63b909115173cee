package resources

import (
	"cmp"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"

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
		b.validateNetworkPolicy(),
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

func (b *builder) validateNetworkPolicy() (errs field.ErrorList) {
	if policy := policyOf(b.owner); policy != nil {
		for name, list := range map[string]peers{"allowFrom": policy.AllowFrom, "allowMetricsFrom": policy.AllowMetricsFrom} {
			for i, peer := range list {
				errs = append(errs, validatePeer(peer, specPath.Child("networkPolicy", name).Index(i))...)
			}
		}
	}
	return errs
}

// validatePeer has the API server's rules, whose own errors would name the fields of the generated policy.
func validatePeer(peer networkingv1.NetworkPolicyPeer, path *field.Path) field.ErrorList {
	if hasSelector := peer.PodSelector != nil || peer.NamespaceSelector != nil; hasSelector == (peer.IPBlock != nil) {
		return field.ErrorList{field.Required(path, "give it either selectors or an ipBlock. For the cache's own namespace, write podSelector: {}")}
	}
	errs := append(
		metavalidation.ValidateLabelSelector(peer.PodSelector, metavalidation.LabelSelectorValidationOptions{}, path.Child("podSelector")),
		metavalidation.ValidateLabelSelector(peer.NamespaceSelector, metavalidation.LabelSelectorValidationOptions{}, path.Child("namespaceSelector"))...)
	if peer.IPBlock == nil {
		return errs
	}
	_, block, err := netutils.ParseCIDRSloppy(peer.IPBlock.CIDR)
	if err != nil {
		return invalid(path.Child("ipBlock", "cidr"), peer.IPBlock.CIDR, "write a range such as 10.0.0.0/24, or 10.0.0.1/32 for one address")
	}
	bits, _ := block.Mask.Size()
	for i, except := range peer.IPBlock.Except {
		if _, hole, err := netutils.ParseCIDRSloppy(except); err == nil && block.Contains(hole.IP) {
			if holeBits, _ := hole.Mask.Size(); holeBits > bits {
				continue
			}
		}
		errs = append(errs, invalid(path.Child("ipBlock", "except").Index(i), except, "write a smaller range within %s", block)...)
	}
	return errs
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
