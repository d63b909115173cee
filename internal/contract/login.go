package contract

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

// Login is one that a router admits.
type Login struct {
	Digest string `json:"digest"`
	// Until is in milliseconds since 1970, or 0 for no limit.
	Until int64 `json:"until,omitempty"`
}

// DigestOfLogin makes logins of any length take the same time to compare.
func DigestOfLogin(username, password []byte) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s%s", len(username), username, password))
	return hex.EncodeToString(sum[:])
}

// HasExpired reports whether it is past its limit.
func (l Login) HasExpired(now time.Time) bool {
	return l.Until != 0 && now.UnixMilli() >= l.Until
}

// Admits reports whether a digest is that of a login which still works.
func Admits(logins []Login, digest string) bool {
	return slices.ContainsFunc(logins, func(known Login) bool {
		return subtle.ConstantTimeCompare([]byte(digest), []byte(known.Digest)) == 1 && !known.HasExpired(time.Now())
	})
}

// Users are the logins of a routed cache that have rights of their own.
type Users []User

// User is one of them.
type User struct {
	// Name is that of its Secret, and stays the same through a change of its login.
	Name     string `json:"name"`
	Username string `json:"username"`
	// Logins end with the present one.
	Logins      []Login  `json:"logins"`
	ReadOnly    bool     `json:"readOnly,omitempty"`
	KeyPrefixes []string `json:"keyPrefixes,omitempty"`
}

// Find returns the user of a name, or nil.
func (u Users) Find(name string) *User {
	if at := slices.IndexFunc(u, func(user User) bool { return user.Name == name }); at >= 0 {
		return &u[at]
	}
	return nil
}

// ReplaceLogin returns the logins that are admitted once digest is the present one. The one before lasts for overlap.
func ReplaceLogin(logins []Login, digest string, now time.Time, overlap time.Duration) []Login {
	logins = slices.DeleteFunc(slices.Clone(logins), func(known Login) bool { return known.HasExpired(now) || known.Digest == digest })
	for i := range logins {
		logins[i].Until = cmp.Or(logins[i].Until, now.Add(overlap).UnixMilli())
	}
	return append(logins, Login{Digest: digest})
}
