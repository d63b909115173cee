//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/test/support/adapters"
	"github.com/example/memcached-operator/test/support/clients"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

// recipe runs the code blocks of docs/migrating.md, in a namespace and a directory of its own.
type recipe struct {
	blocks map[string]string
	dir    string
	env    []string
	cache  *cachev1alpha1.Memcached
}

func newRecipe(namespace string, env ...string) recipe {
	GinkgoHelper()
	page, err := os.ReadFile(Path("docs", "migrating.md"))
	Expect(err).NotTo(HaveOccurred())
	blocks, err := clients.ParseSnippets(string(page))
	Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))
	Expect(err).NotTo(HaveOccurred())
	config.Contexts[config.CurrentContext].Namespace = namespace
	dir := GinkgoT().TempDir()
	Expect(clientcmd.WriteToFile(*config, filepath.Join(dir, "kubeconfig"))).To(Succeed())
	return recipe{blocks, dir, append(env, "KUBECONFIG="+filepath.Join(dir, "kubeconfig")), Cache(namespace, "sessions", "{}")}
}

func (r recipe) run(names ...string) {
	GinkgoHelper()
	for _, name := range names {
		By(name)
		Expect(r.blocks).To(HaveKey(name))
		command := exec.CommandContext(GinkgoT().Context(), "timeout", "4m", "sh", "-ec", r.blocks[name])
		command.Dir, command.Env = r.dir, append(os.Environ(), r.env...)
		output, err := command.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s\n%+v", output, Get(r.cache).Status)
	}
}

// deployWeb starts two pods that share their users, and find servers by name.
func (a applications) deployWeb(client, servers string) (stateFile string) {
	GinkgoHelper()
	stateFile = filepath.Join(GinkgoT().TempDir(), "state")
	web := a.deployment(client, 2, "$(MEMCACHED_SERVERS)")
	web.Name, web.Spec.MinReadySeconds = "web", 2
	pod, app := &web.Spec.Template.Spec, &web.Spec.Template.Spec.Containers[0]
	app.Env = append(app.Env, corev1.EnvVar{Name: "MEMCACHED_SERVERS", Value: servers}, corev1.EnvVar{Name: "STATE_FILE", Value: "/host" + stateFile})
	// The clients have the host's files for their root.
	resolver := &corev1.ConfigMap{ObjectMeta: Named(a.namespace, "resolver"), Data: map[string]string{
		"resolv.conf": fmt.Sprintf("nameserver %s\nsearch %s.svc.cluster.local\noptions ndots:2\n", os.Getenv("CLUSTER_DNS"), a.namespace),
	}}
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: resolver.Name}}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "resolver", VolumeSource: corev1.VolumeSource{ConfigMap: source}})
	app.VolumeMounts = append(app.VolumeMounts, corev1.VolumeMount{Name: "resolver", MountPath: "/host/etc/resolv.conf", SubPath: "resolv.conf"})
	Create(resolver, web)
	return stateFile
}

func storeMany(client *memcache.Client) {
	GinkgoHelper()
	for i := range 300 {
		store(client, fmt.Sprint("kept", i))
	}
}

func expectMany(client *memcache.Client) {
	GinkgoHelper()
	for i := range 300 {
		expectStored(client, fmt.Sprint("kept", i))
	}
}

func haveImportReason(reason string) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", "ImportReady"), HaveField("Reason", reason))))
}

var _ = Describe("Moving in as docs/migrating.md says", Label("import"), func() {
	DescribeTable("from a chart, once back from Copy, undoes no logout, loses no session and keeps every count, with", Label("clients"), func(client string) {
		apps := newApplications()
		Run("helm", "install", "old", "test/e2e/testdata/old-chart", "--namespace", apps.namespace, "--set", "image="+oldImage, "--wait")
		var old []string
		for i := range 3 {
			old = append(old, fmt.Sprintf("old-memcached-%d.old-memcached:11211", i))
			Eventually(plain.Ping).WithArguments(strings.Replace(old[i], ":", "."+apps.namespace+".svc.cluster.local:", 1)).Should(Succeed())
		}
		stateFile := apps.deployWeb(client, strings.Join(old, ","))
		apps.awaitTurns(client)

		steps := newRecipe(apps.namespace, "OLD_SERVERS="+strings.Join(old, ","))
		steps.blocks["from-chart"] = strings.Replace(steps.blocks["from-chart"], "pymemcache", client, 1)
		steps.run("from-chart", "move-clients", "copy")
		Expect(Get(steps.cache).Status.Import).To(And(HaveField("Step", cachev1alpha1.ImportCopy), HaveField("Items", BeNumerically(">", 20))))
		apps.awaitTurns(client)
		steps.run("go-back")
		Eventually(Live(steps.cache)).Should(HaveField("Status.Import.Writers", Not(BeEmpty())))
		steps.run("move-clients", "copy", "end", "uninstall")
		Eventually(IsGone(&corev1.Pod{ObjectMeta: Named(apps.namespace, "old-memcached-0")})).Should(BeTrue())
		apps.awaitTurns(client)

		Expect(faultsIn(apps.notes())).To(BeEmpty())
		staying, gone, err := adapters.ReadSessions(stateFile)
		Expect(err).NotTo(HaveOccurred())
		reader := plain.Client(servers(steps.cache, plain)...)
		Expect(reader.GetMulti(staying)).To(HaveLen(len(staying)))
		Expect(reader.GetMulti(gone)).To(BeEmpty())
		AddReportEntry("sessions", fmt.Sprint(len(staying), " kept, ", len(gone), " logged out"))
	}, Entry("pymemcache", "pymemcache"), Entry("dalli", Label("soak"), "dalli"), Entry("php-memcached", Label("soak"), "php-memcached"))

	It("from a service with TLS and a login names what is wrong, and keeps the items", func() {
		secrets := secure(newNamespace())
		service := ready(secrets.namespace, "{size: 2, stableAddresses: true, tls: {secretName: server}, auth: {secretName: login}}")
		nodes := servers(service, secrets.access())
		storeMany(secrets.access().Client(nodes...))

		steps := newRecipe(newNamespace(), "NODE_1="+nodes[0], "NODE_2="+nodes[1])
		Expect(os.WriteFile(filepath.Join(steps.dir, "password.txt"), []byte("mistaken"), 0o600)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(steps.dir, "ca.crt"), secrets.authority.PEM(), 0o600)).To(Succeed())
		steps.run("from-service")
		Eventually(Live(steps.cache)).Should(BeDegraded("OldServerUnreachable", "admits the cache's pods"))
		change(service, "networkPolicy: {allowFrom: ["+namespacePeer(steps.cache.Namespace)+"]}")
		Eventually(Live(steps.cache)).Should(BeDegraded("OldServerRefusesLogin", "spec.import.auth.secretName"))
		PatchSpec(steps.cache, "import: {client: dalli}")
		SetSecret(steps.cache.Namespace, "old-login", pki.Login("app", "first"))
		Eventually(Live(steps.cache)).Should(BeDegraded("WrongHashing", "gomemcache"))
		PatchSpec(steps.cache, "import: {client: gomemcache}")
		steps.run("copy")
		Expect(runPlugin(steps.cache, 0, "status", "sessions")).To(ContainSubstring("Copy, 300 items copied"))
		steps.run("end")
		Delete(service)
		expectMany(plain.Client(servers(steps.cache, plain)...))
	})

	It("from a direct cache keeps its items, and its addresses until the end", func() {
		steps := newRecipe(newNamespace())
		cache := Cache(steps.cache.Namespace, "sessions", "{size: 2, stableAddresses: true, handover: {enabled: true}, networkPolicy: {}}")
		Create(cache)
		Eventually(Live(cache)).Should(BeReady())
		oldAddresses, oldPod := servers(cache, plain), podOfMember(cache, 0)
		old := plain.Client(oldAddresses...)
		storeMany(old)
		Expect(TryPatchSpec(GinkgoT().Context(), Get(cache), "{router: {}, stableAddresses: null, handover: null}")).To(MatchError(ContainSubstring("import.client")))

		steps.run("add-router")
		Eventually(servers).WithArguments(cache, plain).Should(ConsistOf(HavePrefix("sessions-router.")))
		routed := plain.Client(servers(cache, plain)...)
		store(old, "from-old")
		expectStored(routed, "from-old")
		steps.run("copy")
		store(routed, "from-new")
		expectStored(plain.Client(oldAddresses...), "from-new")
		steps.run("end")
		Eventually(IsGone(oldPod)).Should(BeTrue())
		Eventually(IsGone(&corev1.Service{ObjectMeta: Named(cache.Namespace, "sessions-member-0")})).Should(BeTrue())
		expectMany(routed)

		pods := podsOf(cache)
		PatchSpec(cache, "{size: 3, threads: 2}")
		awaitReplaced(cache, pods...)
		expectMany(routed)
	})

	It("from a tutorial operator's cache keeps its items, also those of an old pod that is lost in Copy", Serial, func() {
		// Such a cache is open.
		steps, restart := newRecipe(NewNamespace()), stopOperator()
		cache, deployment := LeaveTutorialObjects(steps.cache.Namespace, "sessions", newImage, TutorialSelectors["the Kubebuilder book"]("sessions"))
		Eventually(Live(deployment)).Should(HaveField("Status.Replicas", int32(2)))
		restart()
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Nodes", HaveLen(2))))
		pods := podsOf(cache)
		slices.SortFunc(pods, func(a, b *corev1.Pod) int {
			return netip.MustParseAddr(a.Status.PodIP).Compare(netip.MustParseAddr(b.Status.PodIP))
		})
		storeMany(plain.Client(addressOf(pods[0]), addressOf(pods[1])))
		steps.run("add-router", "copy")
		Expect(runPlugin(cache, 0, "status", "sessions")).To(MatchRegexp(pods[0].Name + ` +OldServer`))

		By("losing an old pod, whose successor has another address")
		routed := plain.Client(servers(cache, plain)...)
		Delete(pods[0])
		Eventually(IsGone(pods[0])).Should(BeTrue())
		for i := range 20 {
			Eventually(routed.Set).WithArguments(&memcache.Item{Key: fmt.Sprint("later", i)}).Should(Succeed())
		}
		expectMany(routed)
		steps.run("end")
		Eventually(IsGone(pods[1])).Should(BeTrue())
		expectMany(routed)
	})

	It("from a plain cache of one pod needs only the router, and keeps its name", func() {
		cache := ready(newNamespace(), "size: 1")
		oldPod, name := podsOf(cache)[0], net.JoinHostPort("cache."+cache.Namespace+".svc.cluster.local", "11211")
		old := clientOf(oldPod)
		storeMany(old)
		PatchSpec(cache, "router: {}")
		Eventually(Live(cache)).Should(haveImportReason("Copied"))
		Consistently(IsGone(oldPod), time.Second).Should(BeFalse())
		Expect(old.Close()).To(Succeed())
		Eventually(IsGone(oldPod)).Should(BeTrue())
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Import", BeNil())))
		expectMany(plain.Client(name))
		expectMany(plain.Client(servers(cache, plain)...))
	})
})
