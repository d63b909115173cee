package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/status"
)

// classify tells what a person must fix from a failure that may pass. At most one of its results is set.
func classify(err error) (blocked *status.Cause, failure error) {
	if invalid, ok := errors.AsType[*resources.InvalidError](err); ok {
		return &status.Cause{Reason: invalid.Reason, Message: invalid.Error()}, nil
	}
	if taken, ok := errors.AsType[*owned.NameTakenError](err); ok {
		return &status.Cause{Reason: cachev1alpha1.ReasonNameConflict, Message: taken.Error() + ": delete it, or give this Memcached another name"}, nil
	}
	if write, ok := errors.AsType[*owned.WriteError](err); ok && write.IsRefusal() {
		return &status.Cause{Reason: cachev1alpha1.ReasonWriteRefused, Message: fmt.Sprintf(
			"The API server refuses %s %s: %s", owned.Kind(write.Object), write.Object.GetName(), specTerms.Replace(write.Err.Error()))}, nil
	}
	return nil, err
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
