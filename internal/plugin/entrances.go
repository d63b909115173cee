package plugin

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

// holders are the pods that may have items. A terminating one may be about to hand them over.
func (s snapshot) holders() []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.servers), func(pod corev1.Pod) bool { return !mayHoldItems(&pod) })
}

// entrances are the pods through which all items can be reached: one router, or else each pod that may hold some.
func (s snapshot) entrances() ([]corev1.Pod, error) {
	if s.Spec.Router == nil {
		return s.holders(), nil
	}
	at := slices.IndexFunc(s.routers, func(pod corev1.Pod) bool { return podstate.IsLive(&pod) && podstate.Is(&pod, corev1.PodReady) })
	if at < 0 {
		return nil, fmt.Errorf("no router of %s is ready", s.Name)
	}
	return s.routers[at : at+1], nil
}

// enter reads a cache, and finds its entrances.
func (o *options) enter(ctx context.Context, name string, flags certificateFlags) (*visitor, snapshot, []corev1.Pod, error) {
	c, err := o.connect()
	if err != nil {
		return nil, snapshot{}, nil, err
	}
	cache, err := c.read(ctx, name)
	if err != nil {
		return nil, cache, nil, err
	}
	o.warnUnlessReady(cache)
	pods, err := cache.entrances()
	return &visitor{cluster: c, flags: flags}, cache, pods, err
}

// warnUnlessReady keeps a cache that lacks a pod from looking whole.
func (o *options) warnUnlessReady(cache snapshot) {
	if ready := meta.FindStatusCondition(cache.Status.Conditions, cachev1alpha1.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
		say(o.ErrOut, fmt.Sprintf("Warning: %s is not ready, and %d of %d members serve: %s", cache.Name, cache.Status.ReadyReplicas, resources.Size(cache.Memcached), ready.Message))
	} else if resources.Size(cache.Memcached) == 0 {
		say(o.ErrOut, "Warning: "+cache.Name+" has size 0")
	}
}
