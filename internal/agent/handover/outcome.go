package handover

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/example/memcached-operator/internal/contract"
)

func emptyOutcome(why string) contract.Outcome {
	return contract.Outcome{Result: contract.Empty, Path: contract.NoPath, Why: why}
}

func logOutcome(o contract.Outcome, log *slog.Logger, message string) {
	log.Info(message, "member", o.Member, "result", o.Result, "path", o.Path, "why", o.Why,
		"items", o.Items, "bytes", o.Bytes, "pauseSeconds", o.Pause.Seconds())
}

// publishOutcome may be called once: a pod takes a member over once in its life.
func publishOutcome(o contract.Outcome, registry prometheus.Registerer) {
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: "memcached_agent_handover_" + name, Help: help, ConstLabels: labels}).Set(value)
	}
	gauge("info", "How this pod took its member over.", prometheus.Labels{"result": string(o.Result), "path": string(o.Path), "why": o.Why}, 1)
	gauge("items", "How many items this pod took over.", nil, float64(o.Items))
	gauge("bytes", "How many bytes this pod took over.", nil, float64(o.Bytes))
	gauge("pause_seconds", "How long the member was paused for that.", nil, o.Pause.Seconds())
}
