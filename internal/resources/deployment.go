package resources

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
)

// progressDeadlineSeconds is how long one pod's replacement may take, beyond minReadySeconds.
const progressDeadlineSeconds = 600

// deployment is the cache's workload. It keeps the live one's selector, which cannot change.
func (b *builder) deployment() *appsv1.Deployment {
	deployment := b.keepingPods(tier{b.live.Deployment, b.deploymentAt})
	b.repeatDefaultAccess(deployment)
	if b.isUpdating() || b.conversion != nil {
		// The new pods serve from the old ones, so none of those can end before all of these run.
		deployment.Spec.Strategy = oneAtATime(true)
		deployment.Spec.Strategy.RollingUpdate.MaxSurge = new(intstr.FromString("100%"))
	}
	return deployment
}

// deploymentAt leaves default images blank.
func (b *builder) deploymentAt(revision revision, records map[string]string) *appsv1.Deployment {
	live := b.live.Deployment
	selector := ServerSelector(b.owner)
	if live != nil {
		selector = live.Spec.Selector.DeepCopy()
	}
	deployment := &appsv1.Deployment{
		ObjectMeta: b.objectMeta(b.owner.Name, cachev1alpha1.Metadata{}),
		Spec: appsv1.DeploymentSpec{
			Replicas:                new(Size(b.owner)),
			Selector:                selector,
			Template:                b.podTemplate(selector.MatchLabels, revision),
			MinReadySeconds:         b.spec.Rollout.MinReadySeconds,
			ProgressDeadlineSeconds: new(progressDeadlineSeconds + b.spec.Rollout.MinReadySeconds),
			RevisionHistoryLimit:    new(int32(3)),
			Strategy:                oneAtATime(b.surges()),
		},
	}
	if b.spec.Handover.Enabled {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, cachev1alpha1.HandoverAnnotation, "true")
		deployment.Spec.Template.Annotations[cachev1alpha1.HandoverAnnotation] = "true"
		// A replacement may use all of its grace period, which is no stall.
		*deployment.Spec.ProgressDeadlineSeconds += int32(2 * b.handoverTimeout().Seconds())
	}
	if b.isRouted() {
		*deployment.Spec.ProgressDeadlineSeconds += int32((contract.SuccessorTimeout + b.moveTimeout(revision)).Seconds())
		b.recordSettings(deployment)
	} else {
		markWithdrawals(deployment, referencesOf(b.spec), b.secrets, records)
	}
	b.revise(deployment, revision)
	return deployment
}

func (b *builder) surges() bool {
	return ptr.Deref(b.spec.Rollout.Surge, true)
}

func oneAtATime(surges bool) appsv1.DeploymentStrategy {
	surge, unavailable := intstr.FromInt32(1), intstr.FromInt32(0)
	if !surges {
		surge, unavailable = unavailable, surge
	}
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable},
	}
}
