package controller

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/resources"
)

// refusalMemory is how long the operator goes by a refusal to list nodes.
const refusalMemory = time.Minute

// nodeWatch starts with the first cache that has members, so an operator of plain caches watches no node.
type nodeWatch struct {
	lifetime context.Context
	config   *rest.Config
	options  ctrlcache.Options
	api      client.Reader
	// changed is called when a node has come, or its labels or taints have changed.
	changed func()

	mutex    sync.Mutex
	informer ctrlcache.Informer
	cache    ctrlcache.Cache
	refused  time.Time
}

// list returns none to an operator that has only Roles. The nodes must not be changed.
func (w *nodeWatch) list(ctx context.Context) ([]corev1.Node, error) {
	ctx, cancel := context.WithTimeout(ctx, wakeTimeout)
	defer cancel()
	isWatching, err := w.start(ctx)
	if err != nil || !isWatching {
		return nil, err
	}
	select {
	case <-w.informer.HasSyncedChecker().Done():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var nodes corev1.NodeList
	err = w.cache.List(ctx, &nodes, client.UnsafeDisableDeepCopy)
	return nodes.Items, err
}

func (w *nodeWatch) start(ctx context.Context) (isWatching bool, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.informer != nil || time.Since(w.refused) < refusalMemory {
		return w.informer != nil, nil
	}
	if err := w.api.List(ctx, &corev1.NodeList{}, client.Limit(1)); apierrors.IsForbidden(err) {
		w.refused = time.Now()
		return false, nil
	} else if err != nil {
		return false, err
	}
	w.options.DefaultTransform = trimNode
	if w.cache, err = ctrlcache.New(w.config, w.options); err != nil {
		return false, err
	}
	informer, err := w.cache.GetInformer(ctx, &corev1.Node{})
	if err == nil {
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{AddFunc: w.added, UpdateFunc: w.updated})
	}
	if err != nil {
		return false, err
	}
	w.informer = informer
	go func() { _ = w.cache.Start(w.lifetime) }()
	return true, nil
}

func (w *nodeWatch) added(_ any, isInFirstList bool) {
	if !isInFirstList {
		w.changed()
	}
}

func (w *nodeWatch) updated(before, after any) {
	old, now := before.(*corev1.Node), after.(*corev1.Node)
	if !equality.Semantic.DeepEqual(old.Spec, now.Spec) || !equality.Semantic.DeepEqual(old.Labels, now.Labels) {
		w.changed()
	}
}

func trimNode(item any) (any, error) {
	if node, ok := item.(*corev1.Node); ok {
		*node = corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: node.Labels},
			Spec:       corev1.NodeSpec{Taints: node.Spec.Taints, Unschedulable: node.Spec.Unschedulable},
		}
	}
	return item, nil
}

// addNodes tells a State where its pods are, and where they could be.
func (s *shared) addNodes(ctx context.Context, cache *cachev1alpha1.Memcached, deployment *appsv1.Deployment, state *members.State) error {
	if len(state.Pods) == 0 || !state.Routed && len(state.Services) == 0 {
		return nil
	}
	nodes, err := s.nodes.list(ctx)
	if err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	state.Zones = map[string]string{}
	for _, pod := range state.Pods {
		state.Zones[pod.Spec.NodeName] = ""
	}
	for i := range nodes {
		if _, hasPod := state.Zones[nodes[i].Name]; hasPod {
			state.Zones[nodes[i].Name] = nodes[i].Labels[corev1.LabelTopologyZone]
		}
	}
	if mayBeSpread(cache) && hasRolledOut(deployment) {
		state.Nodes = openNodes(cache.Spec.PodTemplate, nodes)
	}
	return nil
}

// mayBeSpread is false where the user wants the pods left alone or together, or a member would have no pod meanwhile.
func mayBeSpread(cache *cachev1alpha1.Memcached) bool {
	spec := &cache.Spec
	return spec.Router != nil && !spec.Paused && ptr.Deref(spec.PodTemplate.Affinity, corev1.Affinity{}).PodAffinity == nil &&
		(ptr.Deref(spec.Rollout.Surge, true) || resources.Copies(cache) > 1)
}

// hasRolledOut is false while the pods are being replaced anyway.
func hasRolledOut(deployment *appsv1.Deployment) bool {
	return deployment != nil && !deployment.Spec.Paused &&
		deployment.Status.ObservedGeneration == deployment.Generation && deployment.Status.UpdatedReplicas == deployment.Status.Replicas
}

// openNodes go by labels and taints. Whether a node has room, only the scheduler can tell.
func openNodes(template cachev1alpha1.PodTemplate, nodes []corev1.Node) (open []routed.Place) {
	required := nodeaffinity.NewRequiredNodeAffinity(template.NodeSelector, template.Affinity)
	repels := func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeUnreachable || taint.Key == corev1.TaintNodeNotReady ||
			!slices.ContainsFunc(template.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), &taint, true) })
	}
	for i := range nodes {
		node := &nodes[i]
		if matches, _ := required.Match(node); matches && !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, repels) {
			open = append(open, routed.Place{Node: node.Name, Zone: node.Labels[corev1.LabelTopologyZone]})
		}
	}
	return open
}
