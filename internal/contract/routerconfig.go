package contract

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"time"
)

// RouterGracePeriod covers a router's end, with the default DrainDelay and Linger.
const RouterGracePeriod = 45 * time.Second

// NodeRouterHold is the Hold of a router that runs on every node. No drain waits for one.
const NodeRouterHold = 24 * time.Hour

// ReadyPath is what a probe asks for on the ReadyPort.
const ReadyPath = "/readyz"

const (
	defaultBufferMiB = 64
	// bufferedValues is how many of the largest values fit a router's buffers.
	bufferedValues = 8
)

// RouterConfig is the router's command line. It says nothing of the members, so that no change to
// them replaces a router.
//
// A router has started once ControlPort accepts a connection, and is ready once Port does, which
// opens when it has a table.
type RouterConfig struct {
	Serving
	// ReadyPort, unless it is 0, tells over HTTP whether Port is open.
	ReadyPort int

	MaxConnections int
	// BufferMiB bounds the requests and replies that are on their way. See RouterBufferMiB.
	BufferMiB int64

	PodDirs

	// DrainDelay is how long after SIGTERM, and after its last new client, the router still serves.
	// New clients can stretch that to three times as long.
	DrainDelay time.Duration
	// Hold is how long it then goes on serving its open connections, unless it is dismissed.
	Hold time.Duration
	// Linger is how long it waits for clients to leave, once it has closed their connections for writing.
	Linger time.Duration
}

// PodDirs are the volumes of a pod that follows a table.
type PodDirs struct {
	// PodDir has UIDFile.
	PodDir string
	// KeysDir has the cache's Keys.
	KeysDir string
	// StateDir lasts as long as the pod. It takes the table, and in a router the last good Secrets.
	StateDir string
}

func (d *PodDirs) bind(flags *flag.FlagSet, prefix string) {
	flags.StringVar(&d.PodDir, prefix+"pod-dir", d.PodDir, "The directory of the pod's uid.")
	flags.StringVar(&d.KeysDir, prefix+"keys-dir", d.KeysDir, "The directory of the keys that the cache's pods share.")
	flags.StringVar(&d.StateDir, prefix+"state-dir", d.StateDir, "A private directory that lasts as long as the pod.")
}

func (d PodDirs) complete() bool {
	return d.PodDir != "" && d.KeysDir != "" && d.StateDir != ""
}

// DefaultRouterConfig has the default of every flag.
func DefaultRouterConfig() RouterConfig {
	return RouterConfig{
		Serving: Serving{PasswordOverlap: DefaultPasswordOverlap}, MaxConnections: 10000, BufferMiB: defaultBufferMiB,
		DrainDelay: 5 * time.Second, Linger: 20 * time.Second,
	}
}

// RouterBufferMiB is the BufferMiB that passes items of a size. It is the default up to 8 MiB, so only
// a change of the limit above that replaces the routers.
func RouterBufferMiB(maxItemBytes int64) int64 {
	return max(defaultBufferMiB, (bufferedValues*maxItemBytes+1<<20-1)>>20)
}

// MaxValueBytes is the size of the largest value that the router passes on.
func (c RouterConfig) MaxValueBytes() int {
	return int(c.BufferMiB << 20 / bufferedValues)
}

// MemoryMiB is the memory that the router's container needs. The kernel's socket buffers come on top.
func (c RouterConfig) MemoryMiB() int64 {
	connectionKiB := int64(2)
	if c.TLSDir != "" {
		connectionKiB = 48
	}
	return 48 + c.BufferMiB*3/2 + (int64(c.MaxConnections)*connectionKiB+1023)/1024
}

// flags binds each field, with its present value as the default.
func (c *RouterConfig) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("router", flag.ContinueOnError)
	c.Serving.bind(flags)
	flags.IntVar(&c.ReadyPort, "ready-port", c.ReadyPort, "The port of "+ReadyPath+".")
	flags.IntVar(&c.MaxConnections, "max-connections", c.MaxConnections, "How many clients may be connected.")
	flags.Int64Var(&c.BufferMiB, "buffer-mib", c.BufferMiB, "The memory for requests and replies. A value may take an eighth.")
	flags.DurationVar(&c.DrainDelay, "drain-delay", c.DrainDelay, "How long to serve after SIGTERM, and after the last new client.")
	flags.DurationVar(&c.Hold, "hold", c.Hold, "How long to serve open connections after that.")
	flags.DurationVar(&c.Linger, "linger", c.Linger, "How long to wait after that for clients to close their connections.")
	c.PodDirs.bind(flags, "")
	return flags
}

// Args returns the router's arguments, which ParseRouterArgs reads back. It leaves out what is at its
// default, so an old router never meets a new flag.
func (c RouterConfig) Args() []string {
	defaults := DefaultRouterConfig()
	return changedFlags(c.flags(), defaults.flags())
}

// ParseRouterArgs reads the router's arguments, and writes help to usage.
func ParseRouterArgs(args []string, usage io.Writer) (RouterConfig, error) {
	config := DefaultRouterConfig()
	flags := config.flags()
	flags.SetOutput(usage)
	if err := flags.Parse(args); err != nil {
		return config, err
	}
	switch {
	case flags.NArg() > 0:
		return config, fmt.Errorf("%q is not a flag: remove it", flags.Arg(0))
	case config.Port == 0 || !config.complete():
		return config, errors.New("give --port, --pod-dir, --keys-dir and --state-dir")
	case config.TLSDir == "" && (config.ClientCADir != "" || config.PlaintextPort != 0):
		return config, errors.New("--client-ca-dir and --plaintext-port need --tls-dir")
	case config.MaxConnections < 1 || config.BufferMiB < 1:
		return config, errors.New("--max-connections and --buffer-mib must be 1 or more")
	}
	return config, nil
}
