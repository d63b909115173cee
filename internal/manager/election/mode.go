package election

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Mode is a way to elect the leader. It is a flag.Value.
type Mode string

const (
	// ModeForLife ties the lock to the leader's pod, so it is free the moment that the pod is gone.
	ModeForLife Mode = "for-life"
	// ModeLease has the leader renew a Lease, so a hung leader is replaced too.
	ModeLease Mode = "lease"
)

func (m *Mode) String() string { return string(*m) }

// Set implements flag.Value.
func (m *Mode) Set(value string) error {
	switch mode := Mode(value); mode {
	case ModeForLife, ModeLease:
		*m = mode
		return nil
	default:
		return fmt.Errorf("use %s or %s", ModeForLife, ModeLease)
	}
}

// namespaceFile is where operator-lib looks for the lock's namespace.
const namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// PodNamespace returns the namespace of the pod that this process runs in, or "" outside a cluster.
func PodNamespace() (string, error) {
	content, err := os.ReadFile(namespaceFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}
