package owned

import (
	"crypto/sha256"
	"slices"
)

// maxHeld bounds the memory for heldIntents. Events come in bursts for one owner, so the latest are enough.
const maxHeld = 1024

// heldIntent names an intent, and an entry of managedFields that has every field of it. Comparing the two
// is the largest part of a reconciliation that writes nothing, and most events change neither.
type heldIntent struct {
	digest string
	fields [sha256.Size]byte
}

func (m *Manager) heldIntentOf(live Object, digest string) heldIntent {
	held, entries := heldIntent{digest: digest}, live.GetManagedFields()
	if index := slices.IndexFunc(entries, m.isApplyEntry); index >= 0 && entries[index].FieldsV1 != nil {
		held.fields = sha256.Sum256(entries[index].FieldsV1.GetRawBytes())
	}
	return held
}

// rememberHeld notes that this manager's entry on live has every field of the intent with this digest.
func (m *Manager) rememberHeld(live Object, digest string) {
	m.held.Add(m.heldIntentOf(live, digest), nil)
}

func (m *Manager) isKnownToHold(live Object, digest string) bool {
	_, known := m.held.Get(m.heldIntentOf(live, digest))
	return known
}
