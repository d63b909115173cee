//go:build bench

package bench_test

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/status"
	. "github.com/example/memcached-operator/test/support/harness"
)

// writeAsBareClient makes the operator's seven writes for each resource, with no watch, queue or check.
func (f *fleet) writeAsBareClient(ctx context.Context) {
	var list cachev1alpha1.MemcachedList
	Expect(API.List(ctx, &list)).To(Succeed())
	apply := func(object client.Object) error {
		kind, kindErr := API.GroupVersionKindFor(object)
		object.GetObjectKind().SetGroupVersionKind(kind)
		body, err := json.Marshal(object)
		return errors.Join(kindErr, err, API.Patch(ctx, object, client.RawPatch(types.ApplyPatchType, body),
			client.ForceOwnership, client.FieldValidation(metav1.FieldValidationIgnore)))
	}
	inParallel(len(list.Items), func(i int) error {
		owner := &list.Items[i]
		unmarked := client.MergeFrom(owner.DeepCopy())
		metav1.SetMetaDataAnnotation(&owner.ObjectMeta, cachev1alpha1.DefaultAccessAnnotation, cachev1alpha1.NamespaceAccess)
		if err := API.Patch(ctx, owner, unmarked); err != nil {
			return err
		}
		desired, err := resources.Build(owner, resources.Environment{MemcachedImage: resources.DefaultImage, ClusterDomain: "cluster.local"}, resources.Live{})
		if err != nil {
			return err
		}
		var deployment *appsv1.Deployment
		for _, object := range desired.Objects {
			err = errors.Join(err, apply(object))
			if applied, ok := object.(*appsv1.Deployment); ok {
				deployment = applied
			}
		}
		err = errors.Join(err, API.Create(ctx, &eventsv1.Event{
			ObjectMeta: Named(owner.Namespace, owner.Name), EventTime: metav1.NowMicro(), Type: corev1.EventTypeNormal,
			Regarding:           corev1.ObjectReference{Kind: cachev1alpha1.Kind, Namespace: owner.Namespace, Name: owner.Name, UID: owner.UID},
			ReportingController: "floor", ReportingInstance: "floor", Action: "Apply", Reason: "Created", Note: "The Deployment has been created",
		}))
		owner.Status.Discovery, owner.ManagedFields = desired.Addresses.Discovery, nil
		status.Update(owner, status.Observation{Now: time.Now(), Deployment: deployment})
		return errors.Join(err, API.Status().Update(ctx, owner))
	})
}
