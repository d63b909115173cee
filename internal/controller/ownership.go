package controller

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

func isOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
}

// wasApplied is false for an object that a tutorial operator left.
func wasApplied(live client.Object) bool {
	return live.GetAnnotations()[appliedAnnotation] != "" || live.GetLabels()[cachev1alpha1.CacheLabel] != ""
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := &fieldpath.Set{}
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	return fields, fields.FromJSON(entry.FieldsV1.GetRawReader())
}

// unmanagedFields identify an object, and have no manager.
var unmanagedFields = fieldpath.NewSet(
	fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"),
	fieldpath.MakePathOrDie("metadata", "name"), fieldpath.MakePathOrDie("metadata", "namespace"))

// holdsFields reports whether this operator still manages every field of intent.
func holdsFields(live client.Object, intent *unstructured.Unstructured) bool {
	index := slices.IndexFunc(live.GetManagedFields(), isOurs)
	if index < 0 {
		return false
	}
	managed, err := fieldsOf(live.GetManagedFields()[index])
	return err == nil && covers(managed.Union(unmanagedFields), value.NewValueInterface(intent.Object))
}

// covers reports whether a set has every field and list item of a map or list.
func covers(set *fieldpath.Set, content value.Value) bool {
	if content.IsMap() {
		return content.AsMap().Iterate(func(name string, field value.Value) bool {
			return coversElement(set, fieldpath.PathElement{FieldName: &name}, field)
		})
	}
	if !content.IsList() {
		return false
	}
	for i, list := 0, content.AsList(); i < list.Length(); i++ {
		item, found := list.At(i), false
		look := func(element fieldpath.PathElement) {
			found = found || identifies(element, item) && coversElement(set, element, item)
		}
		set.Members.Iterate(look)
		set.Children.Iterate(look)
		if !found {
			return false
		}
	}
	return true
}

func coversElement(set *fieldpath.Set, element fieldpath.PathElement, content value.Value) bool {
	if children, ok := set.Children.Get(element); ok {
		return covers(children, content)
	}
	// A member with no children is a scalar, or a map or list that is managed as a whole.
	return set.Members.Has(element) || content.IsNull() || content.IsMap() && content.AsMap().Empty()
}

// identifies reports whether a path element names a list item, by its keys or its value.
func identifies(element fieldpath.PathElement, item value.Value) bool {
	if element.Value != nil {
		return value.Equals(*element.Value, item)
	}
	if element.Key == nil || !item.IsMap() {
		return false
	}
	for _, key := range *element.Key {
		if field, ok := item.AsMap().Get(key.Name); ok && !value.Equals(field, key.Value) {
			return false
		}
	}
	return true
}

// fieldPicker chooses which of another manager's fields to take.
type fieldPicker func(fields *fieldpath.Set) *fieldpath.Set

// creatorsFields picks all that the creator of a Deployment set: only it can hold the selector.
func creatorsFields(fields *fieldpath.Set) *fieldpath.Set {
	if fields.Has(fieldpath.MakePathOrDie("spec", "selector")) {
		return fields
	}
	return &fieldpath.Set{}
}

var exclusivePath = regexp.MustCompile(`^\.spec\.(ports|type|externalName|minAvailable|strategy|` +
	`template\.spec\.(volumes\[[^]]*\]\.|containers\[name="memcached"\]\.(ports|volumeMounts|resources|\w+Probe)))`)

// exclusiveFields picks the fields where an edit can leave something that is invalid beside the
// operator's own value: a second port of the same name, or a second handler in a probe.
func exclusiveFields(fields *fieldpath.Set) *fieldpath.Set {
	picked := &fieldpath.Set{}
	fields.Iterate(func(path fieldpath.Path) {
		if exclusivePath.MatchString(path.String()) {
			picked.Insert(path.Copy())
		}
	})
	return picked
}

// reclaimPatch moves the picked fields from other managers to this one. It is nil if there are none.
func reclaimPatch(live client.Object, apiVersion string, pick fieldPicker) (client.Patch, error) {
	ours, moved := &fieldpath.Set{}, &fieldpath.Set{}
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range live.GetManagedFields() {
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, fmt.Errorf("reading the fields of manager %s: %w", entry.Manager, err)
		}
		if isOurs(entry) {
			ours = fields
			continue
		}
		picked := pick(fields)
		moved = moved.Union(picked)
		if kept := fields.Difference(picked); !kept.Empty() {
			if entries, err = appendEntry(entries, entry, kept); err != nil {
				return nil, err
			}
		}
	}
	if moved.Empty() {
		return nil, nil
	}
	entries, err := appendEntry(entries, metav1.ManagedFieldsEntry{
		Manager: fieldManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: apiVersion, FieldsType: "FieldsV1",
	}, ours.Union(moved))
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: live.GetResourceVersion(), ManagedFields: entries},
	})
	return client.RawPatch(types.MergePatchType, body), err
}

func appendEntry(entries []metav1.ManagedFieldsEntry, entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	encoded, err := fields.ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return append(entries, entry), err
}
