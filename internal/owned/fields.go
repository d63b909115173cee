package owned

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

func (m *Manager) isApplyEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == m.Name && entry.Operation == metav1.ManagedFieldsOperationApply
}

// appliedFields is nil where live has no entry of this manager's applies. It must not be changed.
func (m *Manager) appliedFields(live Object) []byte {
	entries := live.GetManagedFields()
	if index := slices.IndexFunc(entries, m.isApplyEntry); index >= 0 {
		return entries[index].FieldsV1.GetRawBytes()
	}
	return nil
}

// wasPatched is true after a Patch. An apply would never remove the fields that it wrote.
func (m *Manager) wasPatched(live Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == m.Name && entry.Operation == metav1.ManagedFieldsOperationUpdate
	})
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

// holdsFields reports whether this manager still manages every field of intent.
func (m *Manager) holdsFields(live Object, intent *unstructured.Unstructured) bool {
	applied := m.appliedFields(live)
	if applied == nil {
		return false
	}
	managed := &fieldpath.Set{}
	err := managed.FromJSON(bytes.NewReader(withController(applied, live)))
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
