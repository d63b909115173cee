package controller_test

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/resources"
	. "github.com/example/memcached-operator/test/support/harness"
)

var alwaysWatched = []string{"deployments", "memcacheds", "networkpolicies", "poddisruptionbudgets", "pods", "services"}

// watched names each resource that the operator has asked to watch, once. A watch of one name only tests a right.
func (r *runningOperator) watched() (names []string) {
	for _, request := range r.sent() {
		if location, query, _ := strings.Cut(request, "?"); strings.Contains(query, "watch=true") && !strings.Contains(query, "fieldSelector") {
			names = append(names, path.Base(location))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func uidOf(object client.Object) (types.UID, error) {
	err := API.Get(context.Background(), client.ObjectKeyFromObject(object), object)
	return object.GetUID(), err
}

// leftoversIn reads objects that a cache has with stable addresses and a NetworkPolicy, and not without.
func leftoversIn(namespace string) []client.Object {
	return []client.Object{
		Get(&discoveryv1.EndpointSlice{ObjectMeta: Named(namespace, "cache-members")}),
		Get(&resources.LegacyEndpoints{ObjectMeta: Named(namespace, "cache-members")}),
		Get(SecretNamed(namespace, "cache-binding")),
		Get(&networkingv1.NetworkPolicy{ObjectMeta: Named(namespace, "cache")}),
	}
}

func expectGone(objects []client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Eventually(func() error {
			_, err := uidOf(object)
			return err
		}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"), "%T", object)
	}
}

var _ = Describe("A kind that plain caches lack", func() {
	var namespace string
	var running *runningOperator

	BeforeEach(func() {
		namespace = NewNamespace()
		running = startOperator(namespace)
	})

	DescribeTable("is watched from when a cache needs it",
		func(spec, resource string, object client.Object) {
			plain := Cache(namespace, "plain", "{}")
			Create(plain)
			startPod(plain, "plain-pod")
			Eventually(Live(plain)).Should(HaveField("Status.Nodes", HaveLen(1)))
			Consistently(running.watched).Should(Equal(alwaysWatched))

			applied(namespace, spec)
			Expect(running.watched()).To(ContainElement(resource))
			// At rest, only the watch can tell of the deletion.
			running.expectRest()
			object.SetNamespace(namespace)
			deleted, err := uidOf(object)
			Expect(err).NotTo(HaveOccurred())
			Delete(object)
			Eventually(uidOf).WithArguments(object).ShouldNot(Equal(deleted))
		},
		Entry("EndpointSlice", "stableAddresses: true", "endpointslices", &discoveryv1.EndpointSlice{ObjectMeta: Named("", "cache-members")}),
		Entry("Endpoints", "stableAddresses: true", "endpoints", &resources.LegacyEndpoints{ObjectMeta: Named("", "cache-members")}),
		Entry("Secret", "stableAddresses: true", "secrets", SecretNamed("", "cache-binding")),
		Entry("ConfigMap", "router: {}", "configmaps", &corev1.ConfigMap{ObjectMeta: Named("", "cache-table")}),
	)

	It("frees its worker for other caches while it does not sync, and is taken up once it does", func() {
		running.stop()
		var failing atomic.Bool
		running = launch{
			namespaces: namespace, flags: []string{"--max-concurrent-reconciles=1"},
			intercept: func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if failing.Load() && path.Base(request.URL.Path) == "endpointslices" {
					return refuse(request, http.StatusInternalServerError, "InternalError")
				}
				return next.RoundTrip(request)
			},
		}.start()
		plain := applied(namespace, "{}")
		failing.Store(true)
		direct := Cache(namespace, "direct", "stableAddresses: true")
		Create(direct)
		Eventually(running.watched).Should(ContainElement("endpointslices"))
		PatchSpec(plain, "size: 2")
		Eventually(Live(plain), "1m").Should(BeApplied())

		failing.Store(false)
		// The informer's own pauses have grown meanwhile.
		Eventually(Live(direct), "2m").Should(BeApplied())
	})

	It("is pruned when the spec dropped it while no operator ran, and is not watched by the next", func() {
		cache := applied(namespace, "{stableAddresses: true, networkPolicy: {}}")
		leftovers := leftoversIn(namespace)
		running.stop()
		PatchSpec(cache, "{stableAddresses: false, networkPolicy: {enabled: false}}")
		running = startOperator(namespace)
		expectGone(leftovers)
		running.expectRest()
		Expect(expectQuietRestart(running, namespace).watched()).To(Equal(alwaysWatched))
	})

	It("is pruned when a restore brings it to a running operator", func() {
		backup := ObjectsOf(applied(namespace, "{stableAddresses: true, networkPolicy: {}}"))
		running.stop()
		namespace = NewNamespace()
		running = startOperator(namespace)
		Eventually(running.watched).Should(Equal(alwaysWatched))
		Restore(backup, namespace)
		leftovers := leftoversIn(namespace)
		applied(namespace, "networkPolicy: {enabled: false}")
		expectGone(leftovers)
	})
})
