package controller

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/resources"
)

const (
	// secretPoll is how often a cache's Secrets are read. Watching them would take every Secret of the
	// namespace, since they carry no label of ours.
	secretPoll = 20 * time.Second

	// secretsAnnotation, on a pod, is a digest of the versions of the Secrets that it mounts.
	secretsAnnotation = "cache.example.com/secrets" //nolint:gosec // It is a key, not a credential.
)

// readSecrets checks the Secrets that the spec names.
func (p *pass) readSecrets(ctx context.Context) error {
	found := map[string]*corev1.Secret{}
	for _, name := range p.desired.SecretNames() {
		p.recheckIn(secretPoll)
		secret := &corev1.Secret{}
		err := p.API.Get(ctx, client.ObjectKey{Namespace: p.owner.Namespace, Name: name}, secret)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return fmt.Errorf("reading Secret %s: %w", name, err)
		}
		found[name] = secret
		p.secretVersions = append(p.secretVersions, secret.ResourceVersion)
	}
	if err := p.desired.UseSecrets(found, time.Now()); err != nil {
		return &obstacle{cachev1alpha1.ReasonInvalidSecret, err.Error()}
	}
	return nil
}

// followLogin keeps the binding's login current while the rest is held back. The pods take a new
// password whatever the spec's state, and the old one soon stops working.
func (p *pass) followLogin(ctx context.Context) error {
	if p.owner.Status.Binding == nil || p.seen.Obstacle == nil && !p.seen.HeldBack {
		return nil
	}
	binding, source := &corev1.Secret{}, &corev1.Secret{}
	found, err := p.find(ctx, p.owner.Status.Binding.Name, binding)
	sourceName := binding.Annotations[resources.LoginSourceAnnotation]
	if !found || !p.controls(binding) || sourceName == "" || binding.Data == nil {
		return err
	}
	p.recheckIn(secretPoll)
	if err := p.API.Get(ctx, client.ObjectKey{Namespace: p.owner.Namespace, Name: sourceName}, source); err != nil {
		return client.IgnoreNotFound(err)
	}
	login, invalid := credentials.Data(source.Data).Login()
	if bound, _ := credentials.Data(binding.Data).Login(); invalid == nil && login != bound {
		patch := client.MergeFromWithOptions(binding.DeepCopy(), client.MergeFromWithOptimisticLock{})
		binding.Data[credentials.UsernameKey], binding.Data[credentials.PasswordKey] = []byte(login.Username), []byte(login.Password)
		return p.log.record(binding, p.API.Patch(ctx, binding, patch, client.FieldOwner(fieldManager)))
	}
	return nil
}

// nudgePods makes a new version of a Secret reach the pods now. The kubelet refreshes a pod's volumes
// when the pod changes, and otherwise only every minute or so.
func (p *pass) nudgePods(ctx context.Context) error {
	if len(p.secretVersions) == 0 {
		return nil
	}
	digest := resources.Digest(p.secretVersions)
	for i := range p.seen.Pods {
		pod := &p.seen.Pods[i]
		if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning || pod.Annotations[secretsAnnotation] == digest {
			continue
		}
		patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, secretsAnnotation, digest)
		// A pod that has changed meanwhile brings another pass.
		if err := p.API.Patch(ctx, pod, patch); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return writeError(pod, err)
		}
	}
	return nil
}
