package owned

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// takeEarlierFields takes what this manager patched, and all that the object's creator set. That is
// whoever holds the digest, in a restored copy, or else a workload's selector, which nobody can change.
func (m *Manager) takeEarlierFields(live Object, _ string) error {
	mark := fieldpath.MakePathOrDie("spec", "selector")
	if m.WasApplied(live) {
		mark = fieldpath.MakePathOrDie("metadata", "annotations", m.DigestAnnotation)
	}
	managers := sets.New(m.Name)
	for _, entry := range csaupgrade.FindFieldsOwners(live.GetManagedFields(), metav1.ManagedFieldsOperationUpdate, fieldpath.NewSet(mark)) {
		managers.Insert(entry.Manager)
	}
	return csaupgrade.UpgradeManagedFields(live, managers, m.Name)
}

// takeExclusiveFields leaves other managers the rest of their fields, which csaupgrade cannot do.
func (m *Manager) takeExclusiveFields(live Object, apiVersion string) error {
	ours := &fieldpath.Set{}
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range live.GetManagedFields() {
		fields, err := fieldsOf(entry)
		if err != nil {
			return fmt.Errorf("reading the fields of manager %s: %w", entry.Manager, err)
		}
		kept := &fieldpath.Set{}
		fields.Iterate(func(path fieldpath.Path) {
			if m.isApplyEntry(entry) || m.ExclusiveFields.MatchString(path.String()) {
				ours.Insert(path.Copy())
			} else {
				kept.Insert(path.Copy())
			}
		})
		if !kept.Empty() {
			if entries, err = appendEntry(entries, entry, kept); err != nil {
				return err
			}
		}
	}
	entries, err := appendEntry(entries, metav1.ManagedFieldsEntry{
		Manager: m.Name, Operation: metav1.ManagedFieldsOperationApply, APIVersion: apiVersion, FieldsType: "FieldsV1",
	}, ours)
	live.SetManagedFields(entries)
	return err
}

func appendEntry(entries []metav1.ManagedFieldsEntry, entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	encoded, err := fields.ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return append(entries, entry), err
}
