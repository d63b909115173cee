package contract

import (
	"encoding/json"
	"fmt"
	"time"
)

// Result is how much of a member's items its new pod has.
type Result string

// The results.
const (
	Warm    Result = "warm"
	Partial Result = "partial"
	Empty   Result = "empty"
)

// Path is the way that items take.
type Path string

// The paths.
const (
	// ByFile copies memcached's memory as it is.
	ByFile Path = "file"
	// ByItems copies one item at a time, the most recently used first.
	ByItems Path = "items"
	// NoPath carries nothing.
	NoPath Path = "none"
)

// Outcome tells how a handover went. The old pod leaves it as its termination message, in JSON.
type Outcome struct {
	Member int    `json:"member"`
	Result Result `json:"result"`
	Path   Path   `json:"path"`
	// Why is empty for a warm result.
	Why   string `json:"why,omitempty"`
	Items int64  `json:"items"`
	Bytes int64  `json:"bytes"`
	// Pause runs from the order to stop the old memcached to the first answer of the new.
	Pause time.Duration `json:"pauseNanoseconds"`
}

// ParseOutcome reads a termination message, which may be something else.
func ParseOutcome(message string) (Outcome, bool) {
	var outcome Outcome
	err := json.Unmarshal([]byte(message), &outcome)
	return outcome, err == nil && (outcome.Result == Warm || outcome.Result == Partial || outcome.Result == Empty)
}

func (o Outcome) String() string {
	text := fmt.Sprintf("Member %d is %s", o.Member, o.Result)
	if o.Why != "" {
		text += ": " + o.Why
	}
	if o.Path != NoPath {
		text += fmt.Sprintf(". %d items, %.1f MiB by %s, with a pause of %s", o.Items, float64(o.Bytes)/(1<<20), o.Path, o.Pause.Round(time.Millisecond))
	}
	return text
}
