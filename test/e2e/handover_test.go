//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

const bulkItems, bulkBytes = 10_000, 1000

// tally is for the suite's last line.
var tally struct{ replacements, moves, operations int }

var _ = AfterSuite(func() {
	fmt.Printf("\n%d pods with handover were replaced under load, %d moves were made under load, and %d acknowledged operations checked\n",
		tally.replacements, tally.moves, tally.operations)
})

// warmCache is a cache with handover, and the way to its members.
type warmCache struct {
	*cachev1alpha1.Memcached
	access    realmemcached.Access
	addresses []string
}

func newWarmCache(size int, isSecured bool, more string) *warmCache {
	GinkgoHelper()
	namespace, cache := newNamespace(), &warmCache{}
	if isSecured {
		cache.access, more = secure(namespace).access(), more+", "+securedSpec
	}
	cache.Memcached = ready(namespace, fmt.Sprintf(
		"{size: %d, stableAddresses: true, metrics: {enabled: true}, handover: {enabled: true, timeout: 30s}, %s}", size, more))
	cache.addresses = servers(cache.Memcached, cache.access)
	return cache
}

// under fills each member, and runs clients against it while something happens. It returns their
// histories, and how many of the filled items are left.
func (c *warmCache) under(flushes bool, happen func()) (histories []history.History, kept int) {
	GinkgoHelper()
	prefix := fmt.Sprint("bulk", tally.replacements%2, ":")
	var recordings []*history.Recording
	for _, address := range c.addresses {
		Eventually(c.access.Ping).WithArguments(address).Should(Succeed())
		c.access.Fill(address, prefix, bulkItems, bulkBytes)
		recordings = append(recordings, history.Workload{
			Access: c.access, Address: func() string { return address }, Flushes: flushes, Seed: uint64(tally.replacements),
		}.Start())
	}
	before := Get(c.Memcached).Status.Nodes
	happen()
	tally.replacements += len(slices.DeleteFunc(before, func(pod string) bool { return slices.Contains(Get(c.Memcached).Status.Nodes, pod) }))
	for i, recording := range recordings {
		histories = append(histories, recording.Stop())
		tally.operations += histories[i].Acknowledged()
		// kube-proxy can lag the cache's status.
		Eventually(c.access.Ping).WithArguments(c.addresses[i]).Should(Succeed())
		kept += c.access.Count(c.addresses[i], prefix, 0, bulkItems, bulkBytes)
	}
	return histories, kept
}

func (c *warmCache) expectWarmThrough(flushes bool, happen func()) {
	GinkgoHelper()
	histories, kept := c.under(flushes, happen)
	for _, recorded := range histories {
		Expect(recorded.CheckNothingLost()).To(Succeed())
	}
	if !flushes {
		Expect(kept).To(Equal(bulkItems * len(c.addresses)))
	}
}

// rolling returns an action that starts a rollout and waits for its end.
func (c *warmCache) rolling(start func()) func() {
	return func() {
		pods := podsOf(c.Memcached)
		start()
		awaitReplaced(c.Memcached, pods...)
	}
}

func (c *warmCache) changing(spec string) func() {
	return c.rolling(func() { PatchSpec(c.Memcached, spec) })
}

func (c *warmCache) replacing(end func(*corev1.Pod)) func() {
	return func() {
		pod := podOfMember(c.Memcached, 0)
		end(pod)
		awaitReplaced(c.Memcached, pod)
	}
}

func (c *warmCache) kubectl(args ...string) {
	kubectl(append([]string{"--namespace", c.Namespace}, args...)...)
}

// replacements are every kind, in an order that ends with the spec that it began with.
var replacements = []struct {
	name   string
	action func(*warmCache) func()
}{
	{"an upgrade", func(c *warmCache) func() { return c.changing("image: " + newImage) }},
	{"a change of resources", func(c *warmCache) func() { return c.changing("resources: {requests: {cpu: 10m}}") }},
	{"a change of settings", func(c *warmCache) func() { return c.changing("threads: 2") }},
	{"a rollback", func(c *warmCache) func() { return c.changing("threads: null") }},
	{"more memory and larger items", func(c *warmCache) func() { return c.changing("{memory: 96Mi, maxItemSize: 2Mi}") }},
	{"kubectl rollout restart", func(c *warmCache) func() {
		return c.rolling(func() { c.kubectl("rollout", "restart", "deployment/cache") })
	}},
	{"an eviction", func(c *warmCache) func() { return c.replacing(evict) }},
	{"a downgrade, with less memory", func(c *warmCache) func() {
		return c.changing("{memory: null, maxItemSize: null, resources: null, image: " + oldImage + "}")
	}},
	{"kubectl delete pod", func(c *warmCache) func() {
		return c.replacing(func(pod *corev1.Pod) { c.kubectl("delete", "pod", pod.Name, "--wait=false") })
	}},
}

var _ = Describe("Handover", Label("handover"), func() {
	size, rounds, storms := 1, 1, 1
	if property.Soaking() {
		size, rounds, storms = 4, 2, 11
	}
	for _, isSecured := range []bool{false, true} {
		Describe(fmt.Sprintf("with TLS and auth %t keeps every item and undoes nothing", isSecured), Ordered, ContinueOnFailure, func() {
			var cache *warmCache

			BeforeAll(func() { cache = newWarmCache(size, isSecured, "image: "+oldImage) })
			for round := range rounds {
				for index, replacement := range replacements {
					// flush_all leaves no filled item to count, so each kind runs with it and without.
					flushes := ((round+index)%2 == 0) == isSecured
					It(fmt.Sprintf("through %s, with flush_all %t, in round %d", replacement.name, flushes, round), func() {
						cache.expectWarmThrough(flushes, replacement.action(cache))
					})
				}
			}
			It("and tells of it in events and metrics", func() {
				Eventually(EventsOf(cache.Memcached)).Should(And(
					ContainElement(MatchRegexp(`^HandoverWarm: Member 0 is warm. \d+ items, .* by file, with a pause of`)),
					ContainElement(ContainSubstring("by items"))))
				var empty []string
				Expect(EventsOf(cache.Memcached)()).NotTo(ContainElement(HavePrefix("HandoverEmpty"), &empty),
					func() string { return strings.Join(empty, "\n") })
				Expect(metricsOf(podOfMember(cache.Memcached, 0))).To(MatchRegexp(`memcached_agent_handover_info\{.*result="warm"`))
			})
		})
	}

	It("keeps every member when all pods are deleted at once", func() {
		cache := newWarmCache(4, false, "threads: 4")
		for storm := range storms {
			cache.expectWarmThrough(storm%2 == 1, cache.rolling(func() { cache.kubectl("delete", "pods", "--all", "--wait=false") }))
		}
	})

	It("keeps every member through a rollout that is rolled back halfway", Label("soak"), func() {
		cache := newWarmCache(3, false, "threads: 4")
		cache.expectWarmThrough(false, func() {
			before := Get(cache.Memcached).Status.Nodes
			PatchSpec(cache.Memcached, "threads: 2")
			Eventually(Live(cache.Memcached)).ShouldNot(HaveField("Status.Members", HaveEach(HaveField("Pod", BeElementOf(before)))))
			change(cache.Memcached, "threads: 4")
		})
	})

	It("keeps the items and the TTLs of a pod whose clock is a minute off", Label("soak"), func() {
		images := strings.Split(os.Getenv("SKEWED_IMAGES"), ",")
		Expect(images).To(HaveLen(2))
		for _, image := range images {
			cache := newWarmCache(1, false, "image: "+image)
			address := cache.addresses[0]
			Expect(time.Since(time.Unix(plain.Stat(address, "time"), 0)).Abs()).To(BeNumerically("~", time.Minute, 5*time.Second))
			Expect(plain.Ask(address, "ms timed 1 T1000\r\nv")).To(Equal("HD"))
			stored := time.Now()
			cache.expectWarmThrough(false, cache.changing("image: "+newImage))
			reply, err := plain.Ask(address, "mg timed t")
			var ttl float64
			Expect(fmt.Sscanf(reply, "HD t%f", &ttl)).To(Equal(1), "%q, %v", reply, err)
			Expect(ttl).To(BeNumerically("~", 999-time.Since(stored).Seconds(), 4))
			Expect(time.Since(time.Unix(plain.Stat(address, "time"), 0)).Abs()).To(BeNumerically("<", 5*time.Second))
		}
	})

	It("lets a pod with no successor go within 15 s, and can be turned off and on", func() {
		cache := newWarmCache(2, false, "threads: 4")
		// With this timeout, only the news from DNS can end a pod in time.
		change(cache.Memcached, "handover: {timeout: 10m}")
		const dnsCache = 5 * time.Second
		last := podOfMember(cache.Memcached, 1)
		PatchSpec(cache.Memcached, "size: 1")
		Eventually(IsGone(last), 15*time.Second+dnsCache).Should(BeTrue())
		awaitReplaced(cache.Memcached, last)

		cache.changing("handover: {enabled: false}")()
		cache.changing("handover: {enabled: true}")()
		servers(cache.Memcached, plain)

		last = podOfMember(cache.Memcached, 0)
		Delete(cache.Memcached)
		Eventually(IsGone(last), 15*time.Second+dnsCache).Should(BeTrue())
	})

	It("stays within the memory limit when a full cache of small items goes by both paths", Label("soak"), func() {
		cache := newWarmCache(1, false, "memory: 128Mi")
		for _, spec := range []string{"threads: 2", "maxItemSize: 2Mi"} {
			plain.Fill(cache.addresses[0], spec[:1], 2_500_000, 1)
			items := plain.Stat(cache.addresses[0], "curr_items")
			cache.changing(spec)()
			Expect(plain.Stat(servers(cache.Memcached, plain)[0], "curr_items")).To(BeNumerically(">=", items*95/100))
			Expect(podOfMember(cache.Memcached, 0).Status.ContainerStatuses[0].RestartCount).To(BeZero())
		}
	})
})
