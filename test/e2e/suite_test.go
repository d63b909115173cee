//go:build e2e && linux

// Package e2e_test tests the operator as a pod of a real cluster. hack/test-e2e.sh runs it on the
// control plane's network, where pods and Services can be reached.
package e2e_test

import (
	"context"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// The oldest and the newest memcached image that the cluster has. The newest is the operator's default.
var oldImage, newImage string

func TestEndToEnd(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(3 * time.Second)
	SetDefaultConsistentlyPollingInterval(200 * time.Millisecond)
	RunSpecs(t, "End to end")
}

var _ = BeforeSuite(func() {
	log.SetLogger(GinkgoLogr)
	// Only hack/cluster.sh sets these, so the suite cannot reach a user's own cluster.
	Expect(os.Getenv("MEMCACHED_IMAGES")).NotTo(BeEmpty(), "run this suite with make test-e2e")
	images := strings.Split(os.Getenv("MEMCACHED_IMAGES"), ",")
	oldImage, newImage = images[0], images[len(images)-1]
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	Expect(err).NotTo(HaveOccurred())
	Connect(config)
	nodeGracePeriod, err = time.ParseDuration(os.Getenv("NODE_GRACE_SECONDS") + "s")
	Expect(err).NotTo(HaveOccurred())

	dns := net.JoinHostPort(os.Getenv("CLUSTER_DNS"), "53")
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, dns)
	}}
})

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Println(kubectl("get", "memcached,pods", "--all-namespaces", "--output", "wide"))
		GinkgoWriter.Println(kubectl("get", "events", "--all-namespaces", "--field-selector", "involvedObject.kind=Memcached"))
		GinkgoWriter.Println(kubectl("logs", "--namespace", OperatorNamespace, "--selector", "control-plane", "--tail", "30"))
	}
})

func kubectl(args ...string) string {
	GinkgoHelper()
	return string(Run("kubectl", args...))
}

// newNamespace is one whose caches also admit this suite, which is a client from outside the cluster.
func newNamespace() string {
	GinkgoHelper()
	namespace := NewNamespace()
	Run(Path("hack", "cluster.sh"), "admit", namespace)
	return namespace
}

func ready(namespace, spec string) *cachev1alpha1.Memcached {
	GinkgoHelper()
	cache := CreateCache(namespace, spec)
	Eventually(Live(cache)).Should(BeReady())
	return Get(cache)
}

func change(cache *cachev1alpha1.Memcached, spec string) {
	GinkgoHelper()
	PatchSpec(cache, spec)
	Eventually(Live(cache)).Should(BeReady())
}

func podsOf(cache *cachev1alpha1.Memcached) []*corev1.Pod {
	GinkgoHelper()
	var pods []*corev1.Pod
	for _, name := range Get(cache).Status.Nodes {
		pods = append(pods, Get(&corev1.Pod{ObjectMeta: Named(cache.Namespace, name)}))
	}
	return pods
}

// plain is the access to a cache with no TLS and no login.
var plain realmemcached.Access

func addressOf(pod *corev1.Pod) string {
	return net.JoinHostPort(pod.Status.PodIP, "11211")
}

func clientOf(pod *corev1.Pod) *memcache.Client {
	return plain.Client(addressOf(pod))
}

func store(client *memcache.Client, key string) {
	GinkgoHelper()
	Expect(client.Set(&memcache.Item{Key: key, Value: []byte("value of " + key)})).To(Succeed())
}

func expectStored(client *memcache.Client, key string) {
	GinkgoHelper()
	Expect(client.Get(key)).To(HaveField("Value", BeEquivalentTo("value of "+key)))
}
