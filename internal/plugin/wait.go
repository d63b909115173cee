package plugin

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var errInterrupted = errors.New("interrupted")

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// isLasting tells the errors that end a long watch from those that it rides out, such as a lost connection.
func isLasting(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsUnauthorized(err) || errors.As(err, new(missingRightError))
}
