package resources

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// progressDeadlineSeconds is how long one pod's replacement may take, beyond minReadySeconds.
const progressDeadlineSeconds = 600

// Deployment is the cache's workload. live is the one that runs now, or nil: it has a selector that
// cannot change, and default images to keep.
func (c *Cache) Deployment(live *appsv1.Deployment) *appsv1.Deployment {
	selector := c.labelSelector()
	if live != nil {
		selector = live.Spec.Selector.DeepCopy()
	}
	surge, unavailable := intstr.FromInt32(1), intstr.FromInt32(0)
	if !c.surges() {
		surge, unavailable = unavailable, surge
	}
	deployment := &appsv1.Deployment{
		ObjectMeta: c.objectMeta(c.owner.Name, cachev1alpha1.Metadata{}),
		Spec: appsv1.DeploymentSpec{
			Replicas:                new(Size(c.owner)),
			Selector:                selector,
			Template:                c.podTemplate(selector.MatchLabels),
			MinReadySeconds:         c.spec.Rollout.MinReadySeconds,
			ProgressDeadlineSeconds: new(progressDeadlineSeconds + c.spec.Rollout.MinReadySeconds),
			RevisionHistoryLimit:    new(int32(3)),
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable},
			},
		},
	}
	if c.spec.Handover.Enabled {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, cachev1alpha1.HandoverAnnotation, "true")
		deployment.Spec.Template.Annotations[cachev1alpha1.HandoverAnnotation] = "true"
		// A replacement may use all of its grace period, which is no stall.
		*deployment.Spec.ProgressDeadlineSeconds += int32(2 * c.handoverTimeout().Seconds())
	}
	c.markWithdrawals(deployment, live)
	c.fillImages(deployment, live)
	return deployment
}

func (c *Cache) surges() bool {
	return ptr.Deref(c.spec.Rollout.Surge, true)
}
