package controller

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/controller/scope"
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

// fleet answers for all the resources that are served, from their status in the informers.
type fleet struct {
	informers *scope.Informers
}

// progressing names the resources whose pods are moving toward their spec.
func (f fleet) progressing(ctx context.Context) ([]string, error) {
	var names []string
	err := f.visit(ctx, func(owner *cachev1alpha1.Memcached) {
		names = append(names, client.ObjectKeyFromObject(owner).String())
	}, client.MatchingFields{progressingIndex: progressingIndex})
	return names, err
}

// visit shares the informers' memory with see, which must change nothing.
func (f fleet) visit(ctx context.Context, see func(*cachev1alpha1.Memcached), filters ...client.ListOption) error {
	for _, reader := range f.informers.Synced() {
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

var readyDesc = prometheus.NewDesc("memcached_operator_cache_ready",
	"Whether a Memcached runs as specified, as its Ready condition has it.", []string{"namespace", "name"}, nil)

// Describe implements prometheus.Collector.
func (fleet) Describe(descs chan<- *prometheus.Desc) {
	descs <- readyDesc
}

// Collect implements prometheus.Collector.
func (f fleet) Collect(metrics chan<- prometheus.Metric) {
	err := f.visit(context.Background(), func(owner *cachev1alpha1.Memcached) {
		ready := 0.0
		if meta.IsStatusConditionTrue(owner.Status.Conditions, cachev1alpha1.ConditionReady) {
			ready = 1
		}
		metrics <- prometheus.MustNewConstMetric(readyDesc, prometheus.GaugeValue, ready, owner.Namespace, owner.Name)
	})
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(readyDesc, err)
	}
}
