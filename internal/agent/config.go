// Package agent runs memcached as its child in a pod, and adds what memcached lacks: live credentials,
// metrics and handover. It is never between a client and memcached.
package agent

import (
	"errors"
	"flag"
	"io"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/handover"
)

// FootprintMiB is the memory that a pod sets aside for the agent.
const FootprintMiB = 32

// Config is the agent's command line. A cache keeps the agent's image that it has when the operator
// is upgraded, and Args leaves out what is at its default, so an old agent never meets a new flag.
type Config struct {
	// Command runs memcached. The agent adds its listeners and credentials.
	Command []string

	Host          string
	Port          int
	PlaintextPort int
	MetricsPort   int

	// RunDir is private to the pod, and in memory.
	RunDir      string
	TLSDir      string
	ClientCADir string
	AuthDir     string
	// PasswordOverlap is how long a replaced password still works, so that clients can catch up.
	PasswordOverlap time.Duration

	Handover handover.Config
}

// DefaultConfig has the default of every flag.
func DefaultConfig() Config {
	return Config{PasswordOverlap: 90 * time.Second, Handover: handover.DefaultConfig()}
}

// flags binds each field, with its present value as the default.
func (c *Config) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("agent run", flag.ContinueOnError)
	flags.StringVar(&c.Host, "host", c.Host, "The address to listen on, if not all.")
	flags.IntVar(&c.Port, "port", c.Port, "The cache port.")
	flags.IntVar(&c.PlaintextPort, "plaintext-port", c.PlaintextPort, "A port without TLS, beside a cache port that has it.")
	flags.IntVar(&c.MetricsPort, "metrics-port", c.MetricsPort, "The port of /metrics.")
	flags.StringVar(&c.RunDir, "run-dir", c.RunDir, "A private directory in memory.")
	flags.StringVar(&c.TLSDir, "tls-dir", c.TLSDir, "The directory of tls.crt and tls.key.")
	flags.StringVar(&c.ClientCADir, "client-ca-dir", c.ClientCADir, "The directory of ca.crt, which clients' certificates must come from.")
	flags.StringVar(&c.AuthDir, "auth-dir", c.AuthDir, "The directory of username and password.")
	flags.DurationVar(&c.PasswordOverlap, "password-overlap", c.PasswordOverlap, "How long a replaced password still works.")

	h := &c.Handover
	flags.IntVar(&h.Port, "handover-port", h.Port, "The port on which agents call each other. It turns handover on.")
	flags.DurationVar(&h.Timeout, "handover-timeout", h.Timeout, "How long to wait for a successor, and then how long a transfer may take.")
	flags.StringVar(&h.PodDir, "pod-dir", h.PodDir, "The directory of the pod's uid and assignment.")
	flags.StringVar(&h.KeysDir, "keys-dir", h.KeysDir, "The directory of the keys that the cache's agents share.")
	flags.StringVar(&h.MemoryDir, "memory-dir", h.MemoryDir, "A directory in memory, for memcached's items.")
	flags.StringVar(&h.StateDir, "state-dir", h.StateDir, "A directory that lasts as long as the pod.")
	flags.StringVar(&h.TerminationLog, "termination-log", h.TerminationLog, "Where to leave a handover's outcome.")
	return flags
}

// Args returns the arguments of "agent run" that ParseArgs reads back.
func (c Config) Args() []string {
	defaults := DefaultConfig()
	defaultFlags := defaults.flags()
	var args []string
	c.flags().VisitAll(func(f *flag.Flag) {
		if f.Value.String() != defaultFlags.Lookup(f.Name).DefValue {
			args = append(args, "--"+f.Name+"="+f.Value.String())
		}
	})
	return append(append(args, "--"), c.Command...)
}

// ParseArgs reads the arguments of "agent run", and writes help to usage.
func ParseArgs(args []string, usage io.Writer) (Config, error) {
	config := DefaultConfig()
	flags := config.flags()
	flags.SetOutput(usage)
	if err := flags.Parse(args); err != nil {
		return config, err
	}
	config.Command = flags.Args()
	switch h := config.Handover; {
	case len(config.Command) == 0:
		return config, errors.New("give memcached's command line after --")
	case config.Port == 0 || config.RunDir == "":
		return config, errors.New("give --port and --run-dir")
	case config.TLSDir == "" && (config.ClientCADir != "" || config.PlaintextPort != 0):
		return config, errors.New("--client-ca-dir and --plaintext-port need --tls-dir")
	case h.Port != 0 && (h.Timeout <= 0 || slices.Contains([]string{h.PodDir, h.KeysDir, h.MemoryDir, h.StateDir}, "")):
		return config, errors.New("--handover-port needs --handover-timeout, --pod-dir, --keys-dir, --memory-dir and --state-dir")
	}
	return config, nil
}
