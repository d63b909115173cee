package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// progressingIndex has one key, its own name, for the resources that are progressing.
const progressingIndex = "progressing"

func indexProgressing(object client.Object) []string {
	owner, ok := object.(*cachev1alpha1.Memcached)
	if ok && meta.IsStatusConditionTrue(owner.Status.Conditions, cachev1alpha1.ConditionProgressing) {
		return []string{progressingIndex}
	}
	return nil
}

// Fleet answers for all the resources that are served, from their cached status.
type Fleet struct {
	Caches func() []cache.Cache
}

// Progressing names the resources whose pods are moving toward their spec.
func (f Fleet) Progressing(ctx context.Context) ([]string, error) {
	var names []string
	err := f.visit(ctx, func(owner *cachev1alpha1.Memcached) {
		names = append(names, client.ObjectKeyFromObject(owner).String())
	}, client.MatchingFields{progressingIndex: progressingIndex})
	return names, err
}

// visit shares the cache's memory with see, which must change nothing.
func (f Fleet) visit(ctx context.Context, see func(*cachev1alpha1.Memcached), filters ...client.ListOption) error {
	for _, reader := range f.Caches() {
		var list cachev1alpha1.MemcachedList
		if err := reader.List(ctx, &list, append(filters, client.UnsafeDisableDeepCopy)...); err != nil {
			return err
		}
		for i := range list.Items {
			see(&list.Items[i])
		}
	}
	return nil
}
