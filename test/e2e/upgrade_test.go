//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// manifestsOf names the file that hack/cluster.sh rendered for a release, or for "current".
func manifestsOf(build string) string {
	return filepath.Join(os.Getenv("MANIFESTS_DIR"), build+".yaml")
}

// installOperator returns once only that build of the operator runs.
func installOperator(build string) {
	GinkgoHelper()
	kubectl("apply", "--server-side", "--force-conflicts", "--filename", manifestsOf(build))
	kubectl("wait", "--for", "condition=Established", "crd/memcacheds.cache.example.com")
	kubectl("set", "env", "--namespace", OperatorNamespace, "deployment/"+OperatorName, "RELATED_IMAGE_MEMCACHED="+newImage)
	awaitOperatorRollout()
}

// footprint is what an upgrade must leave as it is, for one cache.
type footprint struct {
	Template   corev1.PodTemplateSpec
	Restarts   map[types.UID]int32
	ClusterIPs map[string]string
	Endpoints  []string
}

func footprintOf(cache *cachev1alpha1.Memcached) footprint {
	GinkgoHelper()
	found := footprint{Get(DeploymentOf(cache)).Spec.Template, map[types.UID]int32{}, map[string]string{}, Get(cache).Status.Endpoints}
	var pods corev1.PodList
	Expect(API.List(context.Background(), &pods, client.InNamespace(cache.Namespace))).To(Succeed())
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			found.Restarts[pod.UID] += container.RestartCount
		}
	}
	var services corev1.ServiceList
	Expect(API.List(context.Background(), &services, client.InNamespace(cache.Namespace))).To(Succeed())
	for _, service := range services.Items {
		found.ClusterIPs[service.Name] = service.Spec.ClusterIP
	}
	return found
}

func expectFootprints(before map[*cachev1alpha1.Memcached]footprint) {
	GinkgoHelper()
	Consistently(func(g Gomega) {
		for cache, was := range before {
			now := footprintOf(cache)
			g.Expect(now.Template).To(BeComparableTo(was.Template))
			g.Expect(now.Restarts).To(Equal(was.Restarts))
			g.Expect(now.Endpoints).To(Equal(was.Endpoints))
			// An upgrade may add Services.
			for name, address := range was.ClusterIPs {
				g.Expect(now.ClusterIPs).To(HaveKeyWithValue(name, address))
			}
		}
	}).Should(Succeed())
}

func agentImageOf(pod *corev1.Pod) string {
	return pod.Spec.InitContainers[0].Image
}

func newRoutedCache(size int, isSecured bool) *warmCache {
	GinkgoHelper()
	namespace, cache, more := newNamespace(), &warmCache{}, "networkPolicy: {}"
	if isSecured {
		// This one is open, and stays so for this suite with no policy's help.
		namespace = NewNamespace()
		cache.access, more = secure(namespace).access(), securedSpec
	}
	cache.Memcached = ready(namespace, fmt.Sprintf("{size: %d, router: {}, %s}", size, more))
	cache.addresses = servers(cache.Memcached, cache.access)
	cache.access.Fill(cache.addresses[0], "bulk", bulkItems, bulkBytes)
	return cache
}

// expectWarmUpdate has clients use old and new routers side by side, through the cache's one address.
func (c *warmCache) expectWarmUpdate(spec string) {
	GinkgoHelper()
	address, began := Get(ServiceOf(c.Memcached)).Spec.ClusterIP, time.Now()
	recording := history.Workload{Access: c.access, Routed: true, Roams: true, Address: func() string { return c.addresses[0] }}.Start()
	change(c.Memcached, spec)
	AddReportEntry("updated in", time.Since(began))
	Expect(recording.Stop().CheckNothingStale()).To(Succeed())
	Expect(c.access.Count(c.addresses[0], "bulk", 0, bulkItems, bulkBytes)).To(Equal(bulkItems))
	Expect(Get(ServiceOf(c.Memcached)).Spec.ClusterIP).To(Equal(address))
	Expect(podsOf(c.Memcached)).To(HaveEach(WithTransform(agentImageOf, Equal(os.Getenv("OPERATOR_IMAGE")))))
	Expect(Get(c.Memcached).Status).To(And(
		HaveField("Conditions", Not(ContainElement(HaveField("Type", "UpdateAvailable")))), HaveField("Router.LastMove.Result", "warm")))
	Expect(tableOf(c.Memcached).LastLoss).To(BeZero())
}

// With no release, this leaves one empty entry, whose specs fail.
var _ = Describe("An upgrade", Serial, Label("upgrade"), func() {
	for index, release := range strings.Split(os.Getenv("RELEASES"), ",") {
		// The first had no routers.
		hasRouters := index > 0
		Describe("from "+release, Ordered, func() {
			var warm, routed []*warmCache
			before := map[*cachev1alpha1.Memcached]footprint{}

			BeforeAll(func() {
				Expect(manifestsOf(release)).To(BeARegularFile())
				DeferCleanup(installOperator, "current")
				// The release must not find the later CRD or roles.
				kubectl("delete", "--filename", manifestsOf("current"))
				installOperator(release)

				caches := []*cachev1alpha1.Memcached{
					CreateCache(NewNamespace(), "size: 2"),
					CreateCache(NewNamespace(), "{size: 2, stableAddresses: true}"),
					CreateCache(secure(NewNamespace()).namespace, "{metrics: {enabled: true}, "+securedSpec+"}"),
					CreateCache(NewNamespace(), "extstore: {size: 1Gi}"),
					CreateCache(NewNamespace(), "networkPolicy: {allowFrom: [{podSelector: {}}]}"),
				}
				warm = []*warmCache{newWarmCache(2, false, "networkPolicy: {}"), newWarmCache(1, true, "networkPolicy: {}")}
				for _, cache := range append(caches, warm[0].Memcached, warm[1].Memcached) {
					Eventually(Live(cache)).Should(BeReady())
					before[cache] = footprintOf(cache)
					Expect(before[cache].Restarts).To(HaveLen(int(Get(cache).Status.ReadyReplicas)))
				}
				if hasRouters {
					routed = []*warmCache{newRoutedCache(3, false), newRoutedCache(1, true)}
				}
				for _, cache := range routed {
					before[cache.Memcached] = footprintOf(cache.Memcached)
				}
			})

			It("restarts no pod, and changes no address", func() {
				warm[0].expectWarmThrough(false, func() {
					installOperator("current")
					// The status of a new generation shows that the new operator has been through the cache.
					for cache := range before {
						change(cache, "service: {labels: {upgraded: 'yes'}}")
					}
				})
				expectFootprints(before)
			})

			It("leaves an open cache open, and says so", func() {
				for cache := range before {
					if cache.Spec.NetworkPolicy == nil {
						Expect(Get(cache)).To(HaveCondition("Open", "True", HaveField("Reason", "ExistingCache")))
						Expect(realmemcached.Connect(addressOf(podsOf(cache)[0]))).To(Succeed())
					}
				}
			})

			It("repairs drift with no restart", func() {
				const label = "app.kubernetes.io/name"
				for cache := range before {
					if cache.Spec.Router != nil {
						// Its Service would come back with another address.
						continue
					}
					service := Get(ServiceOf(cache))
					Delete(service)
					Edit(DeploymentOf(cache), func(deployment *appsv1.Deployment) { deployment.Labels[label] = "drifted" })
					Eventually(Live(service)).Should(HaveField("UID", Not(Equal(service.UID))))
					Eventually(Live(DeploymentOf(cache))).Should(HaveField("Labels", HaveKeyWithValue(label, Not(Equal("drifted")))))
					Eventually(Live(cache)).Should(BeReady())
				}
				expectFootprints(before)
			})

			if hasRouters {
				It("keeps a routed cache as it is through an eviction, and says that an update waits", func() {
					cache := routed[0]
					Expect(Get(cache.Memcached)).To(HaveCondition("UpdateAvailable", "True", HaveField("Message", ContainSubstring("pod revision 3"))))
					evicted := podOfMember(cache.Memcached, 1)
					evict(evicted)
					awaitReplaced(cache.Memcached, evicted)
					Expect(podsOf(cache.Memcached)).To(HaveEach(WithTransform(agentImageOf, Equal(agentImageOf(evicted)))))
					Expect(cache.access.Count(cache.addresses[0], "bulk", 0, bulkItems, bulkBytes)).To(Equal(bulkItems))
				})

				It("updates a routed cache warm, at the same address", func() {
					routed[0].expectWarmUpdate("podTemplate: {annotations: {update: now}}")
					routed[1].expectWarmUpdate("router: {podTemplate: {annotations: {update: now}}}")
				})
			}

			It("has the old agents hand over warm to the new, at the next change", func() {
				current := os.Getenv("OPERATOR_IMAGE")
				for _, cache := range warm {
					Expect(podsOf(cache.Memcached)).To(HaveEach(WithTransform(agentImageOf, Not(Equal(current)))))
					cache.expectWarmThrough(false, cache.changing("threads: 2"))
					Expect(podsOf(cache.Memcached)).To(HaveEach(WithTransform(agentImageOf, Equal(current))))
				}
			})
		})
	}
})
