package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

const (
	// secretPoll is how often a cache's Secrets are read. Watching them would take every Secret of the
	// namespace, since they carry no label of ours.
	secretPoll = 20 * time.Second

	// secretsAnnotation, on a pod, is a digest of the versions of the Secrets that it mounts.
	secretsAnnotation = "cache.example.com/secrets" //nolint:gosec // It is a key, not a credential.
)

// readSecrets returns those of the named Secrets that exist. With no name, that is nil.
func (s *shared) readSecrets(ctx context.Context, namespace string, names []string) (map[string]*corev1.Secret, error) {
	if len(names) == 0 {
		return nil, nil
	}
	found := map[string]*corev1.Secret{}
	for _, name := range names {
		secret := &corev1.Secret{}
		if err := s.api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret); err == nil {
			found[name] = secret
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading Secret %s: %w", name, err)
		}
	}
	return found, nil
}

// followSecrets keeps the binding's credentials and the users' logins current, and withdraws a removed CA, while the spec is held back.
func (s *shared) followSecrets(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached, live resources.Live) (err error) {
	var binding *corev1.Secret
	if cache.Status.Binding != nil {
		if binding, err = owned.Find[corev1.Secret](ctx, objects, cache.Status.Binding.Name); err != nil {
			return err
		}
	}
	nextDeployment, nextBinding := resources.FollowSecrets(live, binding)
	return errors.Join(objects.Patch(ctx, live.Deployment, nextDeployment), objects.Patch(ctx, binding, nextBinding),
		objects.Patch(ctx, live.Keys, resources.FollowUsers(cache, live)))
}

// refreshVolumes makes a new version of a Secret reach the pods now. The kubelet refreshes a pod's volumes
// when the pod changes, and otherwise only every minute or so.
func (s *shared) refreshVolumes(ctx context.Context, seen observation) error {
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(seen.Secrets)) {
		versions = append(versions, seen.Secrets[name].ResourceVersion)
	}
	if seen.Keys != nil {
		versions = append(versions, seen.Keys.ResourceVersion)
	}
	if len(versions) == 0 {
		return nil
	}
	digest := resources.Digest(versions)
	pods := slices.Concat(seen.Pods, seen.RouterPods)
	for i := range pods {
		pod := &pods[i]
		if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning || pod.Annotations[secretsAnnotation] == digest {
			continue
		}
		patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, secretsAnnotation, digest)
		// A pod that has changed meanwhile brings another reconciliation.
		if err := s.api.Patch(ctx, pod, patch); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return &owned.WriteError{Object: pod, Err: err}
		}
	}
	return nil
}
