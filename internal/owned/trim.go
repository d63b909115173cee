package owned

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxSharedFields bounds the different lists of fields that are kept for sharing. They name fields and not their
// values, so a fleet has few.
const maxSharedFields = 256

// controllerMark stands in a trimmed list of fields for the UID of the object's controller.
// It is random so that no user's text contains it, and plain text so that the object still encodes for a patch.
var controllerMark = []byte(rand.Text())

// TrimManagedFields drops the entries that a Set does not read, for an informer's transform. The fields of an
// apply are a quarter of what an informer holds, and apart from the owner's UID they are the same for most
// objects of a kind. So those objects share one copy, which must never be sent to the API server.
func (m *Manager) TrimManagedFields(object Object) {
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range object.GetManagedFields() {
		if m.isApplyEntry(entry) && entry.FieldsV1 != nil {
			entry.FieldsV1 = m.share(withoutController(entry.FieldsV1.GetRawBytes(), object))
		}
		if entry.Manager == m.Name {
			kept = append(kept, entry)
		}
	}
	object.SetManagedFields(kept)
}

func (m *Manager) share(text []byte) *metav1.FieldsV1 {
	key := sha256.Sum256(text)
	if shared, ok := m.sharedFields.Get(key); ok {
		return shared.(*metav1.FieldsV1)
	}
	fields := metav1.NewFieldsV1(string(text))
	m.sharedFields.Add(key, fields)
	return fields
}

// withoutController and withController take a list of fields in either form.
func withoutController(fields []byte, object Object) []byte {
	return bytes.ReplaceAll(fields, controllerUID(object), controllerMark)
}

func withController(fields []byte, object Object) []byte {
	return bytes.ReplaceAll(fields, controllerMark, controllerUID(object))
}

// controllerUID is the mark itself for an object that has no controller, so that nothing is replaced.
func controllerUID(object Object) []byte {
	if controller := metav1.GetControllerOfNoCopy(object); controller != nil {
		return []byte(controller.UID)
	}
	return controllerMark
}
