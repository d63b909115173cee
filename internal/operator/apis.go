package operator

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// optionalAPIs are those that only some clusters have.
type optionalAPIs struct {
	openShift bool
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

func discoverAPIs(ctx context.Context, client *discovery.DiscoveryClient) (optionalAPIs, error) {
	security, err := kindsOf(ctx, client, "security.openshift.io/v1")
	return optionalAPIs{openShift: slices.Contains(security, "SecurityContextConstraints")}, err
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
