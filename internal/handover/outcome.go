package handover

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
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

func emptyOutcome(why string) Outcome {
	return Outcome{Result: Empty, Path: NoPath, Why: why}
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

func (o Outcome) log(log *slog.Logger, message string) {
	log.Info(message, "member", o.Member, "result", o.Result, "path", o.Path, "why", o.Why,
		"items", o.Items, "bytes", o.Bytes, "pauseSeconds", o.Pause.Seconds())
}

// publish may be called once: a pod takes a member over once in its life.
func (o Outcome) publish(registry prometheus.Registerer) {
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: "memcached_agent_handover_" + name, Help: help, ConstLabels: labels}).Set(value)
	}
	gauge("info", "How this pod took its member over.", prometheus.Labels{"result": string(o.Result), "path": string(o.Path), "why": o.Why}, 1)
	gauge("items", "How many items this pod took over.", nil, float64(o.Items))
	gauge("bytes", "How many bytes this pod took over.", nil, float64(o.Bytes))
	gauge("pause_seconds", "How long the member was paused for that.", nil, o.Pause.Seconds())
}
