package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

const cacheResource = "memcacheds"

// cluster is one namespace of the user's cluster.
type cluster struct {
	namespace string
	config    *rest.Config
	core      corev1client.CoreV1Interface
	caches    rest.Interface
}

func (o *options) connect() (c *cluster, err error) {
	c = &cluster{}
	if c.namespace, _, err = o.kubeconfig.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, err
	}
	if c.config, err = o.kubeconfig.ToRESTConfig(); err != nil {
		return nil, err
	}
	// maxVisits bounds the load. The default of 5 requests a second would slow a large cache's status.
	c.config.QPS = -1
	if c.core, err = corev1client.NewForConfig(c.config); err != nil {
		return nil, err
	}
	scheme, config := runtime.NewScheme(), rest.CopyConfig(c.config)
	if err := cachev1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath, config.GroupVersion = "/apis", &cachev1alpha1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	c.caches, err = rest.RESTClientFor(config)
	return c, err
}

// missingRightError names what the user must be granted.
type missingRightError struct {
	verb, resource, namespace string
}

func (e missingRightError) Error() string {
	text := fmt.Sprintf("you lack the right to %s %s", e.verb, e.resource)
	if e.namespace != "" {
		text += " in namespace " + e.namespace
	}
	return text
}

// needs turns the refusal of a read into the right that is missing.
func (c *cluster) needs(verb, resource string, err error) error {
	if apierrors.IsForbidden(err) {
		return missingRightError{verb, resource, c.namespace}
	}
	return err
}

func (c *cluster) listCaches(ctx context.Context) ([]cachev1alpha1.Memcached, error) {
	var list cachev1alpha1.MemcachedList
	err := c.caches.Get().Namespace(c.namespace).Resource(cacheResource).Do(ctx).Into(&list)
	return list.Items, err
}

// snapshot is a cache, and its pods that have not ended, by name.
type snapshot struct {
	*cachev1alpha1.Memcached
	servers, routers []corev1.Pod
}

func (c *cluster) read(ctx context.Context, name string) (snapshot, error) {
	s := snapshot{Memcached: &cachev1alpha1.Memcached{}}
	err := c.caches.Get().Namespace(c.namespace).Resource(cacheResource).Name(name).Do(ctx).Into(s.Memcached)
	if apierrors.IsNotFound(err) {
		return s, fmt.Errorf("in namespace %s: %w", c.namespace, err)
	} else if err != nil {
		return s, c.needs("get", cacheResource+"."+cachev1alpha1.GroupVersion.Group, err)
	}
	list, err := c.core.Pods(c.namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(resources.Selector(s.Memcached)).String()})
	if err != nil {
		return s, c.needs("list", "pods", err)
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return podstate.HasEnded(&pod) })
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	s.servers, s.routers = resources.PodsOf(s.Memcached, pods)
	return s, nil
}

func (c *cluster) secret(ctx context.Context, name string) (map[string][]byte, error) {
	secret, err := c.core.Secrets(c.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, c.needs("get", "secrets/"+name, err)
	}
	return secret.Data, nil
}

func (c *cluster) zoneOf(ctx context.Context, name string) (string, error) {
	node, err := c.core.Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		return "", missingRightError{verb: "get", resource: "nodes"}
	} else if err != nil {
		return "", err
	}
	return node.Labels[corev1.LabelTopologyZone], nil
}
