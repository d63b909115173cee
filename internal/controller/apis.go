package controller

import (
	"context"
	"slices"
	"time"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/example/memcached-operator/internal/resources"
)

// optionalAPIs are those that only some clusters have.
type optionalAPIs struct {
	openShift, prefersSameNode bool
	monitoring                 resources.Monitoring
}

// awaitAPIs asks until the API server answers. It fails only when ctx ends.
func awaitAPIs(ctx context.Context, client *discovery.DiscoveryClient) (apis optionalAPIs, ok bool) {
	err := wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(ctx context.Context) (bool, error) {
		var err error
		if apis, err = discoverAPIs(ctx, client); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot learn which APIs the cluster has; trying again")
		}
		return err == nil, nil
	})
	return apis, err == nil
}

// awaitChange returns when the cluster's APIs are no longer these, or ctx ends. Polling needs no right
// to watch CRDs, which is cluster-wide.
func awaitChange(ctx context.Context, client *discovery.DiscoveryClient, known optionalAPIs) {
	_ = wait.PollUntilContextCancel(ctx, 10*time.Second, false, func(ctx context.Context) (bool, error) {
		apis, err := discoverAPIs(ctx, client)
		return err == nil && apis != known, nil
	})
}

func discoverAPIs(ctx context.Context, client *discovery.DiscoveryClient) (optionalAPIs, error) {
	security, err := kindsOf(ctx, client, "security.openshift.io/v1")
	if err != nil {
		return optionalAPIs{}, err
	}
	server, err := client.ServerVersionWithContext(ctx)
	if err != nil {
		return optionalAPIs{}, err
	}
	release, err := version.ParseGeneric(server.GitVersion)
	if err != nil {
		return optionalAPIs{}, err
	}
	monitoring, err := kindsOf(ctx, client, monitoringv1.SchemeGroupVersion.String())
	return optionalAPIs{
		openShift:       slices.Contains(security, "SecurityContextConstraints"),
		prefersSameNode: release.AtLeast(version.MajorMinor(1, 34)),
		monitoring: resources.Monitoring{
			ServiceMonitors: slices.Contains(monitoring, monitoringv1.ServiceMonitorsKind),
			PrometheusRules: slices.Contains(monitoring, monitoringv1.PrometheusRuleKind),
		},
	}, err
}

func kindsOf(ctx context.Context, client *discovery.DiscoveryClient, groupVersion string) ([]string, error) {
	var list metav1.APIResourceList
	err := client.RESTClient().Get().AbsPath("/apis", groupVersion).Do(ctx).Into(&list)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	kinds := make([]string, len(list.APIResources))
	for i, resource := range list.APIResources {
		kinds[i] = resource.Kind
	}
	return kinds, err
}
