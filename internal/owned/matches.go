package owned

import "crypto/sha256"

// maxMatches bounds what is remembered. An owner's events come in bursts, so the latest matches are enough.
const maxMatches = 1024

// match names an intent, and an entry of managedFields that has every field of it. Comparing the two
// is the largest part of a reconciliation that writes nothing, and most events change neither.
type match struct {
	digest string
	fields [sha256.Size]byte
}

// matchOf fails where live has no entry of this manager's, as behind a webhook that strips managedFields.
// An edit would leave no trace there.
func (m *Manager) matchOf(live Object, digest string) (match, bool) {
	applied := m.appliedFields(live)
	return match{digest, sha256.Sum256(withoutController(applied, live))}, applied != nil
}

func (m *Manager) rememberMatch(live Object, digest string) {
	if key, ok := m.matchOf(live, digest); ok {
		m.matches.Add(key, nil)
	}
}

func (m *Manager) isKnownMatch(live Object, digest string) (known bool) {
	if key, ok := m.matchOf(live, digest); ok {
		_, known = m.matches.Get(key)
	}
	return known
}
