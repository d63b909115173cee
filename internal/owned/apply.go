package owned

import (
	"context"
	"encoding/json"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// createOnly is a resourceVersion that no object has. An apply that names it creates the object
// or fails with a conflict, so it cannot overwrite a stranger's.
const createOnly = "1"

// skipDuplicateCheck spares the API server a second parse of an apply, which only looks for keys that
// are given twice. A body made from a map has none, and an unknown field fails an apply all the same.
const skipDuplicateCheck = client.FieldValidation(metav1.FieldValidationIgnore)

// write is an apply that is due.
type write struct {
	id     objectID
	action Action
	// intent is unstructured since a typed object cannot leave out its status, or send an empty list.
	intent *unstructured.Unstructured
	digest string
	// version is that of the object which the write was planned from.
	version string
}

// plan returns nil unless the digest has changed, or a field has left this manager's hands: whoever
// edits or removes a field takes it from its manager, and whoever adds one does not.
func (s *Set) plan(ctx context.Context, desired Object) (*write, error) {
	m, id := s.manager, idOf(desired)
	live, err := s.find(ctx, id)
	if err != nil {
		return nil, err
	}
	w := &write{id: id, digest: m.Digest(desired), version: createOnly}
	switch {
	case live == nil:
		w.action = Created
	case !s.owns(live):
		return nil, &NameTakenError{Object: live, IsLeftover: s.isLeftover(live)}
	case live.GetDeletionTimestamp() != nil:
		return nil, nil
	case !m.WasApplied(live) || !metav1.IsControlledBy(live, s.owner):
		w.action = Adopted
	case live.GetAnnotations()[m.DigestAnnotation] != w.digest, m.wasPatched(live):
		w.action = Updated
	case m.isKnownMatch(live, w.digest):
		return nil, nil
	default:
		w.action = Repaired
	}
	if w.intent, err = m.intentFor(desired, w.digest); err != nil {
		return nil, err
	}
	if w.action == Repaired && m.holdsFields(live, w.intent) {
		m.rememberMatch(live, w.digest)
		return nil, nil
	}
	if live != nil {
		w.version = live.GetResourceVersion()
	}
	return w, nil
}

// isLeftover is true of an object of a deleted owner of the same name, which the garbage collector is about to remove.
func (s *Set) isLeftover(live Object) bool {
	controller := metav1.GetControllerOfNoCopy(live)
	return controller != nil && controller.Kind == Kind(s.owner) && controller.Name == s.key.Name && s.manager.WasApplied(live)
}

// WasApplied is false for an object that another program made for the owner.
func (m *Manager) WasApplied(live Object) bool {
	return live.GetAnnotations()[m.DigestAnnotation] != "" || live.GetLabels()[m.Label] != ""
}

func (s *Set) apply(ctx context.Context, w *write) (Object, error) {
	if w.action != Created {
		if err := s.confirmOwner(ctx); err != nil {
			return nil, err
		}
	}
	if w.action == Adopted || w.action == Updated && s.manager.wasPatched(s.seen[w.id]) {
		return s.reclaimAndSend(ctx, w, s.manager.takeEarlierFields)
	}
	applied, err := s.send(ctx, w)
	if apierrors.IsInvalid(err) && w.action != Created {
		return s.reclaimAndSend(ctx, w, s.manager.takeExclusiveFields)
	}
	return applied, err
}

// intentFor returns what to send for an object: its fields without status, and their digest.
func (m *Manager) intentFor(desired Object, digest string) (*unstructured.Unstructured, error) {
	kind, err := m.API.GroupVersionKindFor(desired)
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
	return intent, unstructured.SetNestedField(fields, digest, "metadata", "annotations", m.DigestAnnotation)
}

// send applies the intent, provided that the object is still at the write's version.
func (s *Set) send(ctx context.Context, w *write) (Object, error) {
	w.intent.SetResourceVersion(w.version)
	body, err := json.Marshal(w.intent.Object)
	if err != nil {
		return nil, err
	}
	applied := w.id.newObject()
	applied.SetNamespace(s.key.Namespace)
	applied.SetName(w.id.name)
	// Patch decodes the answer straight into its type. Apply would go by way of a map, which slows a large fleet.
	err = s.manager.API.Patch(ctx, applied, client.RawPatch(types.ApplyPatchType, body),
		client.FieldOwner(s.manager.Name), client.ForceOwnership, skipDuplicateCheck)
	if err == nil {
		// A forced apply takes every field, so the reconciliation that its event brings has nothing to compare.
		s.manager.rememberMatch(applied, w.digest)
	}
	return applied, s.Record(applied, err)
}

// reclaimAndSend first takes some of other managers' fields, so that the apply removes those that it lacks.
func (s *Set) reclaimAndSend(ctx context.Context, w *write, take func(live Object, apiVersion string) error) (Object, error) {
	// The informers drop other managers' entries.
	live := w.id.newObject()
	s.forget(w.id)
	if err := s.manager.API.Get(ctx, client.ObjectKey{Namespace: s.key.Namespace, Name: w.id.name}, live); err != nil {
		return nil, err
	}
	live.SetResourceVersion(w.version)
	before := live.DeepCopyObject().(Object)
	if err := take(live, w.intent.GetAPIVersion()); err != nil {
		return nil, err
	}
	if err := s.manager.API.Patch(ctx, live, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return nil, err
	}
	w.version = live.GetResourceVersion()
	return s.send(ctx, w)
}
