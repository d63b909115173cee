package controller

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// refusal returns the error with which the API server forbids a list or a watch of a kind, since an informer may
// need both. It asks for one name, whichever it is, from the server's own cache, so that nothing is sent and etcd
// is not read. Any other failure is left to the kind's informer, which retries.
func (s *shared) refusal(ctx context.Context, namespace string, kind client.Object) error {
	list, err := s.metadataList(kind)
	if err != nil {
		return err
	}
	options := []client.ListOption{
		ownIn(namespace, kind), client.MatchingFields{metav1.ObjectNameField: fieldManager},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}},
	}
	// The list must come first: Watch turns the options that they share into a watch.
	if err := s.api.List(ctx, list.DeepCopy(), options...); apierrors.IsForbidden(err) {
		return err
	}
	opened, err := s.watcher.Watch(ctx, list, options...)
	if err == nil {
		opened.Stop()
	} else if apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// isUnused reports that the operator has no object of a kind. A failed list is left to the kind's informer, which retries.
func (s *shared) isUnused(ctx context.Context, namespace string, kind client.Object) bool {
	list, err := s.metadataList(kind)
	if err == nil {
		err = s.api.List(ctx, list, ownIn(namespace, kind), client.Limit(1))
	}
	return err == nil && len(list.Items) == 0 && list.Continue == ""
}

func ownIn(namespace string, kind client.Object) client.ListOption {
	return &client.ListOptions{Namespace: namespace, LabelSelector: ownSelector(kind)}
}

func (s *shared) metadataList(kind client.Object) (*metav1.PartialObjectMetadataList, error) {
	name, err := s.api.GroupVersionKindFor(kind)
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(name)
	return list, err
}
