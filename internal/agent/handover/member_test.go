package handover_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/pki"
)

func expectKept(pod *agentpod.Pod, count int) {
	GinkgoHelper()
	awaitServing(pod)
	Expect(plain.Count(pod.Address(), "key", 0, 100, 100)).To(Equal(count))
}

func expectNotServing(pod *agentpod.Pod) {
	GinkgoHelper()
	Consistently(plain.Ping, time.Second, 50*time.Millisecond).WithArguments(pod.Address()).ShouldNot(Succeed())
}

var _ = Describe("A spare", func() {
	It("serves nobody, and exits at once on SIGTERM", func() {
		pod := cache.Pod(newest).StartSpare()
		expectNotServing(pod)
		Eventually(pod.Terminate(), 10*time.Second).Should(gexec.Exit(0))
	})

	It("fails before it is ready if memcached will not start with its settings", func() {
		pod := cache.Pod(newest)
		pod.Settings.ExtraArgs = []string{"-o", "nonsense"}
		Eventually(pod.Start().Session).Should(gexec.Exit(1))
	})
})

var _ = Describe("A member's pod", func() {
	var old *agentpod.Pod

	BeforeEach(func() {
		old = cache.Pod(newest)
		old.Config.Handover.Timeout = 5 * time.Second
		plain.Fill(first(old).Address(), "key", 100, 100)
	})

	It("serves on after SIGTERM, until the timeout", func() {
		Consistently(old.Terminate(), 2*time.Second).ShouldNot(gexec.Exit())
		expectKept(old, 100)
		Eventually(old.Session).Should(gexec.Exit(0))
		Expect(old.Outcome()).To(And(HaveField("Result", contract.Empty), HaveField("Why", ContainSubstring("no successor"))))

		By("serving again if that was no deletion, and the container restarts")
		expectKept(old.Start(), 0)
	})

	It("does not wait once handover is turned off", func() {
		old.Assign(contract.Assignment{})
		Eventually(old.Terminate()).Should(gexec.Exit(0))
		Expect(old.Log).To(gbytes.Say("handover is turned off"))
	})

	It("passes on the status of a memcached that dies, and starts empty when it is restarted", func() {
		Expect(syscall.Kill(int(plain.Stat(old.Address(), "pid")), syscall.SIGKILL)).To(Succeed())
		Eventually(old.Session).Should(gexec.Exit(137))
		expectKept(old.Start(), 0)
	})

	It("hands over once, and never serves again, even when it is restarted", func() {
		next, late := cache.Pod(newest).StartSpare(), cache.Pod(newest).StartSpare()
		next.Tell(old.AsPredecessor())
		expectKept(next, 100)
		Eventually(old.Kill()).Should(gexec.Exit())
		expectNotServing(old.StartSpare())
		late.Tell(old.AsPredecessor())
		expectKept(late, 0)
	})

	It("hands over past a pod that was paired but never served", func() {
		skipped, next := cache.Pod(newest).StartSpare(), cache.Pod(newest).StartSpare()
		next.Tell(skipped.AsPredecessor(), old.AsPredecessor())
		expectKept(next, 100)
		skipped.Tell()
		expectNotServing(skipped)
	})

	It("is not taken from once a later pod has served", func() {
		later, next := first(cache.Pod(newest)), cache.Pod(newest).StartSpare()
		next.Tell(later.AsPredecessor(), old.AsPredecessor())
		expectKept(next, 0)
	})

	It("is stopped but not taken from, if a later pod vanished that may have served", func() {
		vanished, next := cache.Pod(newest).AsPredecessor(), cache.Pod(newest).StartSpare()
		vanished.GraceSeconds = 3
		next.Tell(vanished, old.AsPredecessor())
		expectNotServing(next)
		expectKept(next, 0)
		Expect(plain.Ping(old.Address())).NotTo(Succeed())
	})

	It("hands over to a pod that has seen a renewal of the keys that it has not", func() {
		cache.Keys = map[string][]byte{"previous": cache.Keys["current"], "current": cache.Keys["next"], "next": agentpod.NewKey()}
		Expect(replace(old, cache.Pod(newest))).To(HaveField("Result", contract.Warm))
	})

	It("takes new keys with no restart", func() {
		cache.Keys = agentpod.NewCache().Keys
		old.Mount("keys", cache.Keys)
		Expect(replace(old, cache.Pod(newest))).To(HaveField("Result", contract.Warm))
	})

	It("is neither stopped nor taken from by a pod of another cache", func() {
		cache.Keys = agentpod.NewCache().Keys
		stranger := cache.Pod(newest).StartSpare()
		stranger.Tell(old.AsPredecessor())
		Eventually(stranger.Log).Should(gbytes.Say("not a pod of this cache"))
		expectNotServing(stranger)
		expectKept(old, 100)
	})

	It("refuses a caller that accepts any server, but has no key of the cache", func(ctx context.Context) {
		authority := pki.NewAuthority()
		for _, identity := range []*pki.Identity{nil, authority.Issue()} {
			config := authority.ClientConfig("", identity)
			config.InsecureSkipVerify, config.NextProtos = true, []string{"memcached-handover/1"}
			conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", old.HandoverAddress())
			Expect(err).NotTo(HaveOccurred())
			_, err = io.ReadAll(conn)
			Expect(err).To(MatchError(ContainSubstring("certificate")))
			_ = conn.Close()
		}
		expectKept(old, 100)
	})

	It("is left alone by a pod that looks for another at its address", func() {
		next, gone := cache.Pod(newest).StartSpare(), old.AsPredecessor()
		gone.UID = "an earlier owner of the address"
		next.Tell(gone)
		expectNotServing(next)
		next.Tell()
		expectKept(next, 0)
		expectKept(old, 100)
	})

	It("starts after a restart whatever became of its record", func() {
		Eventually(old.Kill()).Should(gexec.Exit())
		Expect(os.WriteFile(filepath.Join(old.Config.Handover.StateDir, "phase"), nil, 0o600)).To(Succeed())
		expectKept(old.Start(), 0)
	})

	It("hands over on IPv6", func() {
		old = cache.Pod(newest)
		old.Config.Host = net.IPv6loopback.String()
		plain.Fill(first(old).Address(), "key", 100, 100)
		Expect(replace(old, cache.Pod(newest))).To(HaveField("Items", int64(100)))
	})
})
