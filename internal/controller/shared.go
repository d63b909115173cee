package controller

import (
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/controller/podlinks"
	"github.com/example/memcached-operator/internal/controller/scope"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

const (
	fieldManager = "memcached-operator"
	// appliedAnnotation is a digest of what was last applied to an object.
	appliedAnnotation = "cache.example.com/applied"
)

var exclusiveFields = regexp.MustCompile(`^\.spec\.(ports|type|externalName|minAvailable|strategy|updateStrategy|` +
	`template\.spec\.(volumes\[[^]]*\]\.|containers\[name="(memcached|router)"\]\.(ports|volumeMounts|resources|\w+Probe)))`)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// shared is what both controllers work with.
type shared struct {
	// api and watcher are not cached.
	api         client.Client
	watcher     client.WithWatch
	informers   *scope.Informers
	nodes       *nodeWatch
	objects     *owned.Manager
	links       *podlinks.Links
	events      events.EventRecorder
	environment resources.Environment

	memcachedQueue, membersQueue  queue
	syncFailures, pairingFailures failures
	// writtenEpochs has that of each routed cache's last table.
	writtenEpochs byCache[int64]
	// ansibleChecked has the UID of each Memcached that is known to have no Ansible operator's Deployment.
	ansibleChecked byCache[types.UID]
}

func newObjectManager(api client.Client) *owned.Manager {
	return owned.NewManager(owned.Settings{
		API:   api,
		Name:  fieldManager,
		Label: cachev1alpha1.CacheLabel,
		CouldBeOf: func(owner, object owned.Object) bool {
			return resources.CouldBeOf(owner.(*cachev1alpha1.Memcached), object)
		},
		DigestAnnotation: appliedAnnotation,
		Digest:           resources.Digest[owned.Object],
		ExclusiveFields:  exclusiveFields,
	})
}

// byCache is a map for concurrent use, which stores no zero value.
type byCache[V comparable] struct {
	values sync.Map
}

func (b *byCache[V]) get(key client.ObjectKey) V {
	stored, _ := b.values.Load(key)
	value, _ := stored.(V)
	return value
}

func (b *byCache[V]) set(key client.ObjectKey, value V) {
	if value == *new(V) {
		b.values.Delete(key)
	} else {
		b.values.Store(key, value)
	}
}
