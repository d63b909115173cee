// Package upgradeable tells OLM whether now is a good time to upgrade the operator.
package upgradeable

import (
	"context"
	"fmt"
	"slices"
	"time"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"github.com/operator-framework/operator-lib/conditions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	period = time.Second
	// errorDelay keeps a missing OperatorCondition from filling the log.
	errorDelay = 30 * time.Second
)

// Reporter keeps the Upgradeable condition of the operator's OperatorCondition.
type Reporter struct {
	Condition conditions.Condition
	// Progressing names the caches whose rollouts are making progress. One that is stuck must not be
	// among them: the upgrade may be its fix.
	Progressing func(ctx context.Context) ([]string, error)
}

// Condition returns the condition that OLM gave this pod. api must not be cached.
func Condition(api client.Client) (conditions.Condition, error) {
	return conditions.InClusterFactory{Client: api}.NewCondition(operatorsv2.ConditionType(operatorsv2.Upgradeable))
}

// Run reports until ctx ends. It writes only when the answer changes.
func (r *Reporter) Run(ctx context.Context) {
	var reported metav1.ConditionStatus
	var retryAt time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if time.Now().Before(retryAt) {
			return
		}
		var err error
		if reported, err = r.report(ctx, reported); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot tell OLM whether the operator may be upgraded")
			if !apierrors.IsConflict(err) {
				retryAt = time.Now().Add(errorDelay)
			}
		}
	}, period)
}

func (r *Reporter) report(ctx context.Context, reported metav1.ConditionStatus) (metav1.ConditionStatus, error) {
	progressing, err := r.Progressing(ctx)
	if err != nil {
		return reported, err
	}
	status, reason, message := metav1.ConditionTrue, "NoRollout", "No cache's rollout is making progress"
	if len(progressing) > 0 {
		status, reason = metav1.ConditionFalse, "RolloutInProgress"
		message = fmt.Sprintf("Waiting for rollouts to finish, starting with that of %s", slices.Min(progressing))
	}
	if status == reported {
		return status, nil
	}
	// Get also fails where the condition has never been set. Set then tells whether there is more to it.
	if stored, err := r.Condition.Get(ctx); err == nil && stored.Status == status {
		return status, nil
	}
	if err := r.Condition.Set(ctx, status, conditions.WithReason(reason), conditions.WithMessage(message)); err != nil {
		return "", err
	}
	return status, nil
}
