//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"net"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// secured is a namespace's Secrets for TLS, client certificates and a login.
type secured struct {
	namespace          string
	authority, clients *pki.Identity
}

const securedSpec = "tls: {secretName: server, clientCASecretName: clients}, auth: {secretName: login}"

func secure(namespace string) secured {
	s := secured{namespace, pki.NewAuthority(), pki.NewAuthority()}
	s.renew()
	SetSecret(namespace, "clients", pki.Bundle(s.clients))
	SetSecret(namespace, "login", pki.Login("app", "first"))
	return s
}

func (s secured) renew() *pki.Identity {
	server := s.authority.Issue("*.cache-members." + s.namespace + ".svc.cluster.local")
	SetSecret(s.namespace, "server", server.Secret())
	return server
}

func (s secured) as(client *pki.Identity, login string) realmemcached.Access {
	return realmemcached.Access{TLS: s.authority.ClientConfig("member-0.cache-members."+s.namespace+".svc.cluster.local", client), Login: login}
}

func (s secured) access() realmemcached.Access {
	return s.as(s.clients.Issue(), "app first")
}

func metricsOf(pod *corev1.Pod) (string, error) {
	return realmemcached.Scrape(net.JoinHostPort(pod.Status.PodIP, "9150"))
}

var _ = Describe("A secured cache", Ordered, func() {
	var secrets secured
	var access realmemcached.Access
	var cache *cachev1alpha1.Memcached
	var pod *corev1.Pod
	var address string

	BeforeAll(func() {
		secrets = secure(newNamespace())
		access = secrets.access()
		cache = ready(secrets.namespace, "{stableAddresses: true, metrics: {enabled: true}, "+securedSpec+"}")
		address, pod = servers(cache, access)[0], podOfMember(cache, 0)
		access.Fill(address, "kept", 100, 100)
	})
	// eventuallyWhileUp waits for a check to pass, and fails at once if a scrape says that memcached is down.
	eventuallyWhileUp := func(check func(Gomega)) {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			Expect(metricsOf(pod)).To(ContainSubstring("memcached_up 1"))
			check(g)
		}).Should(Succeed())
	}

	It("refuses wrong credentials, and offers no plaintext outside the pod", func() {
		for name, refused := range map[string]realmemcached.Access{
			"plaintext":             {Login: access.Login},
			"no certificate":        secrets.as(nil, access.Login),
			"a foreign certificate": secrets.as(pki.NewAuthority().Issue(), access.Login),
			"no login":              secrets.as(secrets.clients.Issue(), ""),
			"a wrong password":      secrets.as(secrets.clients.Issue(), "app wrong"),
		} {
			Expect(refused.Ping(address)).NotTo(Succeed(), name)
		}
		Expect(access.Ask(address, "stats settings")).To(MatchRegexp(`STAT inter \*:11211,notls:127\.0\.0\.1:\d+\r`))
	})

	It("takes a new certificate and a new password, with its items and uptime kept", func() {
		uptime, since := access.Stat(address, "uptime"), time.Now()
		renewed := secrets.renew()
		SetSecret(secrets.namespace, "login", pki.Login("app", "second"))
		access.Login = "app second"
		eventuallyWhileUp(func(g Gomega) {
			g.Expect(access.ServedCertificate(address)).To(HaveField("Raw", renewed.Certificate.Raw))
			g.Expect(access.Ping(address)).To(Succeed())
			g.Expect(Get(SecretNamed(secrets.namespace, "cache-binding")).Data).To(HaveKeyWithValue("password", BeEquivalentTo("second")))
		})
		Expect(access.Count(address, "kept", 0, 100, 100)).To(Equal(100))
		Expect(access.Stat(address, "uptime")).To(BeNumerically(">=", uptime+int64(time.Since(since).Seconds())-2))
	})

	It("reports a broken certificate and a deleted login, and keeps serving", func() {
		SetSecret(secrets.namespace, "server", map[string][]byte{"tls.crt": []byte("broken"), "tls.key": []byte("broken")})
		Delete(SecretNamed(secrets.namespace, "login"))
		// A change of the spec spares the wait for the next poll.
		PatchSpec(cache, "service: {labels: {poke: a}}")
		eventuallyWhileUp(func(g Gomega) {
			g.Expect(Get(cache)).To(BeDegraded("InvalidSecret", "key tls.crt"))
			g.Expect(metricsOf(pod)).To(ContainSubstring(`memcached_agent_secret_valid{secret="tls"} 0`))
		})
		Expect(access.Count(address, "kept", 0, 100, 100)).To(Equal(100))
		secrets.renew()
		SetSecret(secrets.namespace, "login", pki.Login("app", "second"))
	})

	It("stops trusting a CA that was removed", func() {
		next := pki.NewAuthority()
		SetSecret(secrets.namespace, "clients", pki.Bundle(next))
		awaitReplaced(cache, pod)
		servers(cache, secrets.as(next.Issue(), access.Login))
		Expect(access.Ping(address)).NotTo(Succeed())
	})
})

var _ = DescribeTable("Extstore serves more than memory holds",
	func(class string) {
		namespace := newNamespace()
		if class != "" {
			class = namespace
			provideVolume(class)
		}
		cache := ready(namespace, fmt.Sprintf("{memory: 64Mi, extstore: {size: 1Gi, storageClassName: %q}}", class))
		address := addressOf(podsOf(cache)[0])
		// memcached evicts what arrives faster than it can write out, so this fills at a client's pace.
		const batches, count, size = 64, 400, 10_000
		for batch := range batches {
			plain.Fill(address, fmt.Sprint(batch, ":"), count, size)
			time.Sleep(100 * time.Millisecond)
		}
		found := 0
		for batch := range batches {
			found += plain.Count(address, fmt.Sprint(batch, ":"), 0, count, size)
		}
		AddReportEntry("MiB served from 64Mi", found*size>>20)
		Expect(found * size).To(BeNumerically(">", 2*64<<20))
		Expect(podsOf(cache)[0].Status.ContainerStatuses[0].RestartCount).To(BeZero())
	},
	Entry("on the node's disk", ""),
	Entry("on a volume of a class", "class"),
)

// provideVolume stands in for a provisioner.
func provideVolume(class string) {
	// Every node sees the checkout.
	dir, err := os.MkdirTemp(Path("bin"), "volume")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, dir)
	Expect(os.Chmod(dir, 0o700)).To(Succeed(), "only fsGroup lets the pod write here")
	volume := &corev1.PersistentVolume{ObjectMeta: Named("", class), Spec: corev1.PersistentVolumeSpec{
		StorageClassName:       class,
		AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: dir}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpExists}},
		}}}},
	}}
	Create(volume)
	DeferCleanup(Delete, volume)
}

var _ = It("Every sample becomes ready", func() {
	namespace := newNamespace()
	samples := OfType[*cachev1alpha1.Memcached](Decode([]byte(kubectl("kustomize", "config/samples"))))
	files, err := os.ReadDir(Path("config", "samples"))
	Expect(files, err).To(HaveLen(len(samples)+2), "the kustomization lists every other file but autoscaled.yaml, which has its own spec")
	for _, sample := range samples {
		sample.Namespace = namespace
		CreateWithSecrets(sample)
	}
	for _, sample := range samples {
		Eventually(Live(sample)).Should(BeReady())
	}
})
