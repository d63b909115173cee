// Package election makes one manager the leader.
package election

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/operator-framework/operator-lib/leader"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/example/memcached-operator/internal/podstate"
)

// LockName names the ConfigMap of leader-for-life, and the Lease of the other mode.
const LockName = "memcached-operator-lock"

const (
	pollPeriod = time.Second
	// attemptTimeout bounds one request, and one call of leader.Become.
	attemptTimeout = 5 * time.Second
	// unconfirmedLimit is how long a leader goes on without seeing its lock. It is less than the 40 s
	// after which a silent node becomes NotReady and a standby takes the lock.
	unconfirmedLimit = 25 * time.Second
)

// ErrLockLost ends a leader that no longer holds the lock.
var ErrLockLost = errors.New("lost the leader lock")

// ForLife is operator-lib's leader-for-life, with what that leaves out: it outlasts API errors,
// replaces every kind of dead holder, and stops a leader whose lock is gone.
type ForLife struct {
	// Client must not be cached.
	Client client.Client
	Pod    client.ObjectKey
	// Become takes the lock, blocking while another pod has it.
	Become func(ctx context.Context) error
}

// NewForLife returns the election for a pod.
func NewForLife(api client.Client, pod client.ObjectKey) *ForLife {
	return &ForLife{Client: api, Pod: pod, Become: func(ctx context.Context) error {
		return leader.Become(ctx, LockName, leader.WithClient(api), func(config *leader.Config) error {
			config.MaxBackoffInterval = pollPeriod
			return nil
		})
	}}
}

// Lead waits for the lock, and then runs work for as long as it holds it.
func (f *ForLife) Lead(ctx context.Context, work func(context.Context) error) error {
	logger := log.FromContext(ctx).WithName("election")
	logger.Info("Standing by for the leader lock")
	for {
		won, err := f.campaign(ctx)
		if won {
			break
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
			logger.Error(err, "Cannot take the leader lock; trying again")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait.Jitter(pollPeriod, 0.1)):
		}
	}

	leading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(f.guard(leading)) }()
	err := work(leading)
	if cause := context.Cause(leading); errors.Is(cause, ErrLockLost) {
		return cause
	}
	return err
}

// campaign makes one try for the lock. It writes nothing while a healthy pod holds it.
func (f *ForLife) campaign(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	lock, owner, err := f.readLock(ctx)
	if client.IgnoreNotFound(err) != nil {
		return false, err
	}
	if err == nil {
		holder := &corev1.Pod{}
		if owner.Name != "" {
			if err := f.Client.Get(ctx, client.ObjectKey{Namespace: f.Pod.Namespace, Name: owner.Name}, holder); client.IgnoreNotFound(err) != nil {
				return false, err
			}
		}
		switch {
		case owner.Name == f.Pod.Name && holder.UID == owner.UID:
		case owner.Name == "" || holder.UID != owner.UID || hasEnded(holder):
			log.FromContext(ctx).Info("Removing the lock of a leader that has ended", "pod", owner.Name)
			if err := f.Client.Delete(ctx, lock, client.Preconditions{UID: &lock.UID}); client.IgnoreNotFound(err) != nil {
				return false, err
			}
		case podstate.Is(holder, corev1.PodReady):
			return false, nil
		}
	}
	// A holder that is not ready may be on a dead node, which Become looks into.
	err = f.Become(ctx)
	return err == nil, err
}

// guard returns once the lock is not, or may not be, this pod's.
func (f *ForLife) guard(ctx context.Context) error {
	confirmed := time.Now()
	return wait.PollUntilContextCancel(ctx, pollPeriod, false, func(ctx context.Context) (bool, error) {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		_, owner, err := f.readLock(attempt)
		switch {
		case apierrors.IsNotFound(err):
			return false, fmt.Errorf("%w: it was deleted", ErrLockLost)
		case err == nil && owner.Name != f.Pod.Name:
			return false, fmt.Errorf("%w: pod %q has it", ErrLockLost, owner.Name)
		case err == nil:
			confirmed = time.Now()
		case time.Since(confirmed) > unconfirmedLimit:
			return false, fmt.Errorf("%w: could not read it for %s: %w", ErrLockLost, unconfirmedLimit, err)
		}
		return false, nil
	})
}

func (f *ForLife) readLock(ctx context.Context) (*corev1.ConfigMap, metav1.OwnerReference, error) {
	lock := &corev1.ConfigMap{}
	err := f.Client.Get(ctx, client.ObjectKey{Namespace: f.Pod.Namespace, Name: LockName}, lock)
	if err != nil || len(lock.OwnerReferences) == 0 {
		return lock, metav1.OwnerReference{}, err
	}
	return lock, lock.OwnerReferences[0], nil
}

// hasEnded includes a pod whose node is silent, or that is well past its grace period: it was killed, or
// is cut off and has stopped leading.
func hasEnded(pod *corev1.Pod) bool {
	_, silent := podstate.NodeSilentSince(pod)
	return podstate.HasEnded(pod) || silent ||
		pod.DeletionTimestamp != nil && time.Since(pod.DeletionTimestamp.Time) > unconfirmedLimit+attemptTimeout
}
