package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/status"
)

const (
	// refusalRetry is how often to look at what no watch reports: a stranger's object, or a refused write.
	refusalRetry = 10 * time.Second
	// conflictAllowance is how long conflicts stay out of the status. Most are over in milliseconds.
	conflictAllowance = 2 * time.Second
)

// failure is a controller's latest error with one cache.
type failure struct {
	err error
	// since is when its reconciliations began to fail.
	since time.Time
}

// failures has nil for a cache whose last reconciliation succeeded.
type failures struct {
	byCache[*failure]
}

func (f *failures) record(key client.ObjectKey, err error) (latest *failure) {
	if err != nil {
		latest = &failure{err, time.Now()}
		if earlier := f.get(key); earlier != nil && refusal(earlier.err) == nil {
			latest.since = earlier.since
		}
	}
	f.set(key, latest)
	return latest
}

func (f *failure) isFreshConflict() bool {
	return f != nil && apierrors.IsConflict(f.err) && time.Since(f.since) < conflictAllowance
}

func (f *failure) faults() []status.Fault {
	if f == nil || f.isFreshConflict() {
		return nil
	}
	if cause := refusal(f.err); cause != nil {
		return []status.Fault{{Cause: *cause}}
	}
	return []status.Fault{{
		Cause:      status.Cause{Reason: cachev1alpha1.ReasonWriteRefused, Message: "For over a minute, every try has failed: " + f.err.Error()},
		DegradesAt: f.since.Add(status.ErrorAllowance),
		Meanwhile:  &status.Cause{Reason: cachev1alpha1.ReasonRetrying, Message: "Trying again: " + f.err.Error()},
	}}
}

// result looks at a refusal again after a while, and backs off from any other failure.
func (f *failure) result(recheck time.Duration) (reconcile.Result, error) {
	switch {
	case f == nil:
		return reconcile.Result{RequeueAfter: recheck}, nil
	case refusal(f.err) != nil:
		return reconcile.Result{RequeueAfter: soonest(recheck, refusalRetry)}, nil
	}
	return reconcile.Result{}, f.err
}

// refusal describes an error that a person must fix, and is nil for one that may pass.
func refusal(err error) *status.Cause {
	if invalid, ok := errors.AsType[*resources.InvalidError](err); ok {
		return &status.Cause{Reason: invalid.Reason, Message: invalid.Error()}
	}
	if taken, ok := errors.AsType[*owned.NameTakenError](err); ok && !taken.IsLeftover {
		return &status.Cause{Reason: cachev1alpha1.ReasonNameConflict, Message: taken.Error() + ": delete it, or give this Memcached another name"}
	}
	if write, ok := errors.AsType[*owned.WriteError](err); ok && write.IsRefusal() {
		return &status.Cause{Reason: cachev1alpha1.ReasonWriteRefused, Message: fmt.Sprintf(
			"The API server refuses %s %s: %s", owned.Kind(write.Object), write.Object.GetName(), specTerms.Replace(write.Err.Error()))}
	}
	return nil
}

// specTerms names a Deployment's fields as the Memcached does, where the user can fix them.
var specTerms = strings.NewReplacer(
	"spec.template.spec.containers[0].resources", "spec.resources",
	"spec.template.spec.containers[0].securityContext", "spec.podTemplate.containerSecurityContext",
	"spec.template.spec.containers[0].", "spec.",
	"spec.template.spec.", "spec.podTemplate.",
	"spec.template.", "spec.podTemplate.",
)

func newBackoff() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, 15*time.Second)
}

// quietConflicts backs off from a conflict as from any error, but does not log or count it as one: it
// only means that a read was stale.
func quietConflicts(reconciler reconcile.Reconciler) reconcile.Reconciler {
	backoff := newBackoff()
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		result, err := reconciler.Reconcile(ctx, request)
		if apierrors.IsConflict(err) {
			return reconcile.Result{RequeueAfter: backoff.When(request)}, nil
		}
		backoff.Forget(request)
		return result, err
	})
}
