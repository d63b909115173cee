package contract

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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
