package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
)

const (
	fieldManager = "memcached-operator"

	// appliedAnnotation is a digest of what was last applied to an object.
	appliedAnnotation = "cache.example.com/applied"

	// createOnly is a resourceVersion that no object has. An apply that names it creates the object
	// or fails with a conflict, so it cannot overwrite a stranger's.
	createOnly = "1"
)

var errChangedHands = errors.New("it has changed hands")

type object[T any] interface {
	*T
	client.Object
}

// apply makes an owned object match desired, by server-side apply, and returns it. While the
// resource is paused it returns the object as it is, which may be nil. A nil desired is left to prune.
//
// It writes only if the digest has changed, or if a field has left this manager's hands: whoever
// edits or removes a field takes it from its manager, and whoever adds one does not.
func apply[T any, P object[T]](ctx context.Context, p *pass, desired P) (P, error) {
	if desired == nil {
		return nil, nil
	}
	p.wanted[idOf(desired)] = true
	live := P(new(T))
	found, err := p.find(ctx, desired.GetName(), live)
	if err != nil {
		return nil, err
	}
	if found && !p.controls(live) {
		return nil, &obstacle{cachev1alpha1.ReasonNameConflict, fmt.Sprintf(
			"%s %s belongs to someone else: delete it, or give this Memcached another name", kindOf(live), live.GetName())}
	}
	intent, err := p.intentFor(desired)
	if err != nil {
		return nil, err
	}
	sameIntent := found && live.GetAnnotations()[appliedAnnotation] == intent.GetAnnotations()[appliedAnnotation]
	switch {
	case live.GetDeletionTimestamp() != nil, sameIntent && holdsFields(live, intent):
		return live, nil
	case p.owner.Spec.Paused && found:
		p.seen.HeldBack = true
		return live, nil
	case p.owner.Spec.Paused:
		p.seen.HeldBack = true
		return nil, nil
	}

	applied := P(new(T))
	applied.SetNamespace(desired.GetNamespace())
	applied.SetName(desired.GetName())
	var change change
	switch {
	case !found:
		change, err = created, p.send(ctx, intent, createOnly, applied)
	case !wasApplied(live):
		change, err = adopted, p.reclaimAndSend(ctx, intent, applied, creatorsFields)
	default:
		change, err = updated, p.send(ctx, intent, live.GetResourceVersion(), applied)
		if apierrors.IsInvalid(err) {
			err = p.reclaimAndSend(ctx, intent, applied, exclusiveFields)
		}
		if sameIntent {
			change = repaired
		}
	}
	if err != nil {
		return nil, writeError(desired, err)
	}
	p.announceChange(change, applied)
	return applied, nil
}

// intentFor returns what to send for an object: its fields without status, and their digest.
func (p *pass) intentFor(desired client.Object) (*unstructured.Unstructured, error) {
	kind, err := p.API.GroupVersionKindFor(desired)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(desired)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	// A policy that admits nobody has no rule. Its empty list must be sent, or there would be no field
	// to lose to someone who adds one.
	if policy, ok := desired.(*networkingv1.NetworkPolicy); ok && len(policy.Spec.Ingress) == 0 {
		if err := unstructured.SetNestedSlice(fields, []any{}, "spec", "ingress"); err != nil {
			return nil, err
		}
	}
	intent := &unstructured.Unstructured{Object: fields}
	intent.SetGroupVersionKind(kind)
	err = unstructured.SetNestedField(fields, resources.Digest(desired), "metadata", "annotations", appliedAnnotation)
	return intent, err
}

// send applies intent, provided that the object is still at version.
func (p *pass) send(ctx context.Context, intent *unstructured.Unstructured, version string, into client.Object) error {
	intent.SetResourceVersion(version)
	body, err := json.Marshal(intent.Object)
	if err != nil {
		return err
	}
	return p.log.record(into, p.API.Patch(ctx, into, client.RawPatch(types.ApplyPatchType, body),
		client.FieldOwner(fieldManager), client.ForceOwnership))
}

// reclaimAndSend first takes some of other managers' fields, so that the apply removes those that it lacks.
func (p *pass) reclaimAndSend(ctx context.Context, intent *unstructured.Unstructured, into client.Object, pick fieldPicker) error {
	// The cache drops other managers' entries.
	if err := p.API.Get(ctx, client.ObjectKeyFromObject(into), into); err != nil {
		return err
	}
	if !p.controls(into) {
		return p.log.record(into, apierrors.NewConflict(corev1.Resource(kindOf(into)), into.GetName(), errChangedHands))
	}
	patch, err := reclaimPatch(into, intent.GetAPIVersion(), pick)
	if err != nil {
		return err
	}
	if patch != nil {
		if err := p.log.record(into, p.API.Patch(ctx, into, patch)); err != nil {
			return err
		}
	}
	return p.send(ctx, intent, into.GetResourceVersion(), into)
}

// writeError tells a refusal, which a person must mend, from a passing failure.
func writeError(object client.Object, err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsInternalError(err) {
		return &obstacle{cachev1alpha1.ReasonWriteRefused,
			fmt.Sprintf("The API server refuses %s %s: %s", kindOf(object), object.GetName(), inSpecTerms(err))}
	}
	return fmt.Errorf("writing %s %s: %w", kindOf(object), object.GetName(), err)
}

var specTerms = strings.NewReplacer(
	"spec.template.spec.containers[0].resources", "spec.resources",
	"spec.template.spec.containers[0].securityContext", "spec.podTemplate.containerSecurityContext",
	"spec.template.spec.containers[0].", "spec.",
	"spec.template.spec.", "spec.podTemplate.",
	"spec.template.", "spec.podTemplate.",
)

// inSpecTerms names a Deployment's fields as the Memcached does, where the user can mend them.
func inSpecTerms(err error) string {
	return specTerms.Replace(err.Error())
}
