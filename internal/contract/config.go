// Package contract is what the manager and the pods say to each other: the agent's command line, a pod's
// assignment, the keys, and a handover's outcome. Both sides may be of different releases.
package contract

import (
	"errors"
	"flag"
	"io"
	"slices"
	"time"
)

// AgentMiB is the memory that a pod sets aside for the agent.
const AgentMiB = 32

// AgentConfig is the agent's command line. A cache keeps the agent's image that it has when the operator
// is upgraded, and Args leaves out what is at its default, so an old agent never meets a new flag.
type AgentConfig struct {
	// Command runs memcached. The agent adds its listeners and credentials.
	Command []string

	Serving
	// RunDir is private to the pod, and in memory.
	RunDir string

	Handover HandoverConfig
	Routed   RoutedConfig
}

// RoutedConfig makes the pod a member behind routers. It is on where its directories are set, and goes
// with neither handover nor the user's Secrets. Both ControlPort and the cache port accept a probe
// once memcached runs.
type RoutedConfig struct {
	PodDirs
	// TLS encrypts what routers and memcached say to each other.
	TLS bool
	// MoveTimeout is how long the member copies items in one move.
	MoveTimeout time.Duration
}

// On reports whether the pod is behind routers.
func (c RoutedConfig) On() bool {
	return c.PodDirs != PodDirs{} || c.TLS
}

// DefaultAgentConfig has the default of every flag.
func DefaultAgentConfig() AgentConfig {
	return AgentConfig{
		Serving: Serving{PasswordOverlap: DefaultPasswordOverlap}, Handover: DefaultHandoverConfig(), Routed: RoutedConfig{MoveTimeout: DefaultMoveTimeout},
	}
}

// flags binds each field, with its present value as the default.
func (c *AgentConfig) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("agent run", flag.ContinueOnError)
	c.bind(flags)
	flags.StringVar(&c.RunDir, "run-dir", c.RunDir, "A private directory in memory.")

	h := &c.Handover
	flags.IntVar(&h.Port, "handover-port", h.Port, "The port on which agents call each other. It turns handover on.")
	flags.DurationVar(&h.Timeout, "handover-timeout", h.Timeout, "How long to wait for a successor, and then how long a transfer may take.")
	flags.StringVar(&h.PodDir, "pod-dir", h.PodDir, "The directory of the pod's uid and assignment.")
	flags.StringVar(&h.KeysDir, "keys-dir", h.KeysDir, "The directory of the keys that the cache's agents share.")
	flags.StringVar(&h.MemoryDir, "memory-dir", h.MemoryDir, "A directory in memory, for memcached's items.")
	flags.StringVar(&h.StateDir, "state-dir", h.StateDir, "A directory that lasts as long as the pod.")
	flags.StringVar(&h.TerminationLog, "termination-log", h.TerminationLog, "Where to leave a handover's outcome.")

	c.Routed.bind(flags, "routed-")
	flags.BoolVar(&c.Routed.TLS, "routed-tls", c.Routed.TLS, "Whether routers must use TLS.")
	flags.DurationVar(&c.Routed.MoveTimeout, "move-timeout", c.Routed.MoveTimeout, "How long to copy items in a move, before dropping the rest.")
	return flags
}

// Args returns the arguments of "agent run" that ParseAgentArgs reads back.
func (c AgentConfig) Args() []string {
	defaults := DefaultAgentConfig()
	return slices.Concat(changedFlags(c.flags(), defaults.flags()), []string{"--"}, c.Command)
}

func changedFlags(flags, defaultFlags *flag.FlagSet) []string {
	var args []string
	flags.VisitAll(func(f *flag.Flag) {
		if f.Value.String() != defaultFlags.Lookup(f.Name).DefValue {
			args = append(args, "--"+f.Name+"="+f.Value.String())
		}
	})
	return args
}

// ParseAgentArgs reads the arguments of "agent run", and writes help to usage.
func ParseAgentArgs(args []string, usage io.Writer) (AgentConfig, error) {
	config := DefaultAgentConfig()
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
	case config.Routed.On() && !config.Routed.complete():
		return config, errors.New("give --routed-pod-dir, --routed-keys-dir and --routed-state-dir together")
	case config.Routed.On() && (h.Port != 0 || config.TLSDir != "" || config.AuthDir != ""):
		return config, errors.New("a member behind routers takes no --handover-port, --tls-dir or --auth-dir")
	}
	return config, nil
}

// HandoverConfig is the handover's part of the agent's command line.
type HandoverConfig struct {
	// Port is where agents call each other. Handover is off where it is 0.
	Port int
	// Timeout bounds the wait for a successor, and then the transfer.
	Timeout time.Duration
	// PodDir has UIDFile and AssignmentFile.
	PodDir  string
	KeysDir string
	// MemoryDir is in memory, with room for all of memcached's.
	MemoryDir string
	// StateDir lasts as long as the pod.
	StateDir       string
	TerminationLog string
}

// The files that the downward API keeps.
const (
	UIDFile        = "uid"
	AssignmentFile = "assignment"
)

// DefaultHandoverConfig has the default of every flag.
func DefaultHandoverConfig() HandoverConfig {
	return HandoverConfig{TerminationLog: "/dev/termination-log"}
}
