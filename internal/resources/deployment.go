package resources

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// progressDeadlineSeconds is how long one pod's replacement may take, beyond minReadySeconds.
const progressDeadlineSeconds = 600

// deployment is the cache's workload. It keeps the live one's selector, which cannot change, and as
// long as the pods stay the same also its revision and its default images.
func (b *builder) deployment() *appsv1.Deployment {
	records := recordsOf(b.live.Deployment)
	if records != nil {
		for _, revision := range []revision{revisionOf(records), newestRevision} {
			kept := b.deploymentAt(revision, records)
			if digest := kept.Annotations[templateAnnotation]; cmp.Or(records[templateAnnotation], digest) == digest {
				b.fillImages(kept, records)
				return kept
			}
		}
	}
	newest := b.deploymentAt(newestRevision, records)
	b.fillImages(newest, nil)
	return newest
}

// deploymentAt leaves default images blank.
func (b *builder) deploymentAt(revision revision, records map[string]string) *appsv1.Deployment {
	live := b.live.Deployment
	selector := b.labelSelector()
	if live != nil {
		selector = live.Spec.Selector.DeepCopy()
	}
	surge, unavailable := intstr.FromInt32(1), intstr.FromInt32(0)
	if !b.surges() {
		surge, unavailable = unavailable, surge
	}
	deployment := &appsv1.Deployment{
		ObjectMeta: b.objectMeta(b.owner.Name, cachev1alpha1.Metadata{}),
		Spec: appsv1.DeploymentSpec{
			Replicas:                new(Size(b.owner)),
			Selector:                selector,
			Template:                b.podTemplate(selector.MatchLabels),
			MinReadySeconds:         b.spec.Rollout.MinReadySeconds,
			ProgressDeadlineSeconds: new(progressDeadlineSeconds + b.spec.Rollout.MinReadySeconds),
			RevisionHistoryLimit:    new(int32(3)),
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable},
			},
		},
	}
	if b.spec.Handover.Enabled {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, cachev1alpha1.HandoverAnnotation, "true")
		deployment.Spec.Template.Annotations[cachev1alpha1.HandoverAnnotation] = "true"
		// A replacement may use all of its grace period, which is no stall.
		*deployment.Spec.ProgressDeadlineSeconds += int32(2 * b.handoverTimeout().Seconds())
	}
	markWithdrawals(deployment, referencesOf(b.spec), b.secrets, records)
	b.revise(deployment, revision)
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, templateAnnotation, Digest(deployment.Spec.Template))
	return deployment
}

func (b *builder) surges() bool {
	return ptr.Deref(b.spec.Rollout.Surge, true)
}
