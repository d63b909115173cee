package contract

import (
	"flag"
	"time"
)

// DefaultPasswordOverlap is how long a replaced login still works.
const DefaultPasswordOverlap = 90 * time.Second

// Serving is how a member or a router faces its clients.
type Serving struct {
	Host          string
	Port          int
	PlaintextPort int
	MetricsPort   int

	TLSDir      string
	ClientCADir string
	AuthDir     string
	// PasswordOverlap is how long a replaced password still works, so that clients can catch up.
	PasswordOverlap time.Duration
}

func (s *Serving) bind(flags *flag.FlagSet) {
	flags.StringVar(&s.Host, "host", s.Host, "The address to listen on, if not all.")
	flags.IntVar(&s.Port, "port", s.Port, "The cache port.")
	flags.IntVar(&s.PlaintextPort, "plaintext-port", s.PlaintextPort, "A port without TLS, beside a cache port that has it.")
	flags.IntVar(&s.MetricsPort, "metrics-port", s.MetricsPort, "The port of /metrics.")
	flags.StringVar(&s.TLSDir, "tls-dir", s.TLSDir, "The directory of tls.crt and tls.key.")
	flags.StringVar(&s.ClientCADir, "client-ca-dir", s.ClientCADir, "The directory of ca.crt, which clients' certificates must come from.")
	flags.StringVar(&s.AuthDir, "auth-dir", s.AuthDir, "The directory of username and password.")
	flags.DurationVar(&s.PasswordOverlap, "password-overlap", s.PasswordOverlap, "How long a replaced password still works.")
}
