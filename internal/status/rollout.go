package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
)

// availability asks for as many ready pods, or members, as a rollout keeps, and for at least one.
func availability(deployment *appsv1.Deployment, serving counts) (bool, Cause) {
	if deployment == nil {
		return false, Cause{cachev1alpha1.ReasonWaitingForPods, "The cache has no Deployment"}
	}
	size := resources.RunningSize(deployment)
	if size == 0 {
		return true, Cause{cachev1alpha1.ReasonScaledToZero, "The size is 0"}
	}
	needed := size
	if rolling := deployment.Spec.Strategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable != nil {
		needed = max(1, size-rolling.MaxUnavailable.IntVal)
	}
	message := fmt.Sprintf("%d of %d %s are ready", min(serving.ready, size), size, serving.noun)
	if serving.ready < needed {
		return false, Cause{cachev1alpha1.ReasonWaitingForPods, message}
	}
	return true, Cause{cachev1alpha1.ReasonPodsReady, message}
}

// motionOf returns what the pods still have to do to match the Deployment, or nil.
func motionOf(deployment *appsv1.Deployment, pods, ready int32) *Cause {
	if deployment == nil {
		return nil
	}
	size, rollout := ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status
	switch {
	case rollout.ObservedGeneration < deployment.Generation:
		return &Cause{cachev1alpha1.ReasonRollingOut, "The Deployment has a change to act on"}
	case rollout.UpdatedReplicas < rollout.Replicas:
		return &Cause{cachev1alpha1.ReasonRollingOut,
			fmt.Sprintf("%d old pods are still to be replaced", rollout.Replicas-rollout.UpdatedReplicas)}
	case pods != size || rollout.Replicas != size:
		if pods == size {
			pods = rollout.Replicas
		}
		return &Cause{cachev1alpha1.ReasonScaling, fmt.Sprintf("Going from %d pods to %d", pods, size)}
	case ready < size || rollout.AvailableReplicas < size:
		return &Cause{cachev1alpha1.ReasonWaitingForPods,
			fmt.Sprintf("%d of %d pods are available", min(ready, rollout.AvailableReplicas), size)}
	}
	return nil
}

func pauseOf(seen Observation) *Cause {
	switch {
	case seen.HeldBack:
		return &Cause{cachev1alpha1.ReasonPaused, "Changes are held back: clear spec.paused to apply them"}
	case seen.Deployment != nil && seen.Deployment.Spec.Paused:
		return &Cause{cachev1alpha1.ReasonPaused, "The Deployment is paused: resume it with kubectl rollout resume"}
	}
	return nil
}

// ErrorAllowance is how long the API server may fail before the cache is Degraded.
const ErrorAllowance = time.Minute

// deploymentFaults are what the Deployment controller reports as wrong.
func deploymentFaults(deployment *appsv1.Deployment) (faults []Fault) {
	if deployment == nil || deployment.Status.ObservedGeneration < deployment.Generation {
		return nil
	}
	for _, condition := range deployment.Status.Conditions {
		switch {
		case condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue:
			faults = slices.Insert(faults, 0, podCreationFault(condition))
		case condition.Type == appsv1.DeploymentProgressing && condition.Status == corev1.ConditionFalse:
			faults = append(faults, lasting(cachev1alpha1.ReasonRolloutStalled, condition.Message))
		}
	}
	return faults
}

func podCreationFault(condition appsv1.DeploymentCondition) Fault {
	refused := "The API server refuses a pod: " + condition.Message
	switch {
	case strings.Contains(condition.Message, " quota: "):
		return lasting(cachev1alpha1.ReasonQuotaExceeded, "A quota refuses a pod: "+condition.Message)
	case strings.Contains(condition.Message, " is forbidden: ") || strings.Contains(condition.Message, " is invalid: "):
		return lasting(cachev1alpha1.ReasonPodsRefused, refused)
	}
	return passing(cachev1alpha1.ReasonPodsRefused, refused, condition.LastTransitionTime.Add(ErrorAllowance))
}
