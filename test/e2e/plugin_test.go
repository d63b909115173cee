//go:build e2e && linux

package e2e_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/plugin"
	. "github.com/example/memcached-operator/test/support/harness"
)

// startPlugin has kubectl find and run the plugin, which hack/test-e2e.sh has built.
func startPlugin(cache *cachev1alpha1.Memcached, input string, args ...string) *gexec.Session {
	GinkgoHelper()
	command := exec.CommandContext(GinkgoT().Context(), "kubectl", append(append([]string{"memcached"}, args...), "--namespace", cache.Namespace)...)
	command.Env = append(os.Environ(), "PATH="+Path("bin", "e2e-plugins")+":"+os.Getenv("PATH"))
	command.Stdin = strings.NewReader(input)
	// A listing would flood the log.
	session, err := gexec.Start(command, nil, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	return session
}

// runPlugin returns all that the plugin wrote.
func runPlugin(cache *cachev1alpha1.Memcached, status int, args ...string) string {
	GinkgoHelper()
	session := startPlugin(cache, "", args...).Wait()
	Expect(session).To(gexec.Exit(status))
	return string(session.Out.Contents()) + string(session.Err.Contents())
}

func reportOf(cache *cachev1alpha1.Memcached, args ...string) (report plugin.Report) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(runPlugin(cache, 0, append([]string{"status", cache.Name, "-o", "json"}, args...)...)), &report)).To(Succeed())
	return report
}

func itemsIn(report plugin.Report) (items int) {
	GinkgoHelper()
	for _, row := range report.Members {
		Expect(row.Stats).NotTo(BeNil(), row.Error)
		items += int(row.Stats.Items)
	}
	return items
}

func haveError(text string) types.GomegaMatcher {
	return And(HaveField("Error", ContainSubstring(text)), HaveField("Stats", BeNil()))
}

// grant gives the user "person" one more right.
func grant(namespace, verb, group, resource string) {
	GinkgoHelper()
	name := Named(namespace, verb+"-"+strings.ReplaceAll(resource, "/", "-"))
	Create(&rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}}}},
		&rbacv1.RoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "person"}},
		})
}

var _ = Describe("kubectl memcached", Label("plugin"), func() {
	It("shows, flushes and restarts a plain cache, one of whose pods hangs", func() {
		cache := ready(newNamespace(), "size: 2")
		pods := podsOf(cache)
		plain.Fill(addressOf(pods[0]), "key", 100, 1000)
		Expect(plain.Count(addressOf(pods[0]), "key", 0, 200, 1000)).To(Equal(100))
		Expect(runPlugin(cache, 0, "status", "cache")).To(And(
			MatchRegexp(`Ready +True`), ContainSubstring(cache.Status.Discovery),
			MatchRegexp(pods[0].Name+` +Serving +`+pods[0].Spec.NodeName+` +\S+ +1\.6\.\d+ +100 +0\.2% +50\.0% +0 +\d+ +-\n`)))
		Expect(startPlugin(cache, "", "status", "absent").Wait().Err).To(gbytes.Say(`"absent" not found`))

		By("watching")
		watch := startPlugin(cache, "", "status", "cache", "--watch", "--interval", "200ms", "-o", "json")
		Eventually(watch).Should(gbytes.Say(`"items": 100,`))
		store(clientOf(pods[0]), "one-more")
		Eventually(watch).Should(gbytes.Say(`"items": 101,`))
		Eventually(watch.Interrupt()).Should(gexec.Exit(0))

		By("asking before a flush")
		Expect(startPlugin(cache, "n\n", "flush", "cache").Wait()).To(gexec.Exit(1))
		Expect(runPlugin(cache, 1, "flush", "cache")).To(ContainSubstring("--yes"))
		expectStored(clientOf(pods[0]), "one-more")

		By("doing what it can while a pod hangs")
		hung := processIn(pods[1], "memcached")
		signal(hung, syscall.SIGSTOP)
		Expect(reportOf(cache).Members).To(HaveExactElements(HaveField("Stats.Items", BeEquivalentTo(101)), haveError("does not answer")))
		flush := startPlugin(cache, "yes\r\n", "flush", "cache").Wait()
		signal(hung, syscall.SIGCONT)
		Expect(flush).To(gexec.Exit(1))
		Expect(flush.Err).To(gbytes.Say("Cannot flush pod " + pods[1].Name))
		Expect(plain.Count(addressOf(pods[0]), "key", 0, 100, 1000)).To(BeZero())

		By("taking an update that waits")
		Edit(DeploymentOf(cache), func(deployment *appsv1.Deployment) {
			deployment.Annotations["cache.example.com/default-image.memcached"] = oldImage
		})
		Eventually(Live(cache)).Should(HaveCondition(cachev1alpha1.ConditionUpdateAvailable, "True"))
		Expect(runPlugin(cache, 0, "restart", "cache")).To(ContainSubstring("Taking the update"))
		Expect(Get(cache)).To(And(BeReady(), HaveField("Status.Conditions", Not(ContainElement(HaveField("Type", cachev1alpha1.ConditionUpdateAvailable))))))
		Expect(podsOf(cache)).To(HaveEach(HaveField("Spec.Containers", ConsistOf(HaveField("Image", newImage)))))

		By("failing where the rollout cannot go on")
		PatchSpec(cache, "auth: {secretName: absent}")
		Expect(runPlugin(cache, 1, "restart", "cache")).To(ContainSubstring("Secret absent does not exist"))
		Expect(reportOf(cache).Members).To(HaveEach(HaveField("Error", "")), "the pods still ask for no login")
	})

	It("hands over and flushes a direct cache with client certificates and a login, and names each missing right", func() {
		secrets := secure(newNamespace())
		cache := ready(secrets.namespace, "{size: 2, stableAddresses: true, handover: {enabled: true}, "+securedSpec+"}")
		access, identity := secrets.access(), secrets.clients.Issue().Secret()
		SetSecret(cache.Namespace, "mine", identity)
		address := servers(cache, access)[1]
		access.Fill(address, "key", 100, 100)

		Expect(reportOf(cache).Members).To(HaveEach(haveError("--cache-cert-secret")))
		asPerson := func() string {
			session := startPlugin(cache, "", "status", "cache", "--as", "person", "--cache-cert-secret", "mine").Wait()
			return string(session.Out.Contents()) + string(session.Err.Contents())
		}
		for _, right := range [][3]string{
			{"get", "cache.example.com", "memcacheds"}, {"list", "", "pods"}, {"get", "", "secrets"}, {"create", "", "pods/portforward"},
		} {
			Eventually(asPerson).Should(ContainSubstring("you lack the right to " + right[0] + " " + right[2]))
			grant(cache.Namespace, right[0], right[1], right[2])
		}
		Eventually(asPerson).ShouldNot(ContainSubstring("no figures"))
		Expect(runPlugin(cache, 1, "restart", "cache", "--as", "person")).To(ContainSubstring(`cannot patch resource "memcacheds"`))

		Expect(runPlugin(cache, 0, "restart", "cache")).To(MatchRegexp(`member 1, pod \S+: Serving; warm handover, 100 items`))
		pod := podOfMember(cache, 1)
		zone := Get(&corev1.Node{ObjectMeta: Named("", pod.Spec.NodeName)}).Labels[corev1.LabelTopologyZone]
		Expect(Get(cache).Status.Members[1]).To(And(
			HaveField("Node", pod.Spec.NodeName), HaveField("Zone", zone), HaveField("State", cachev1alpha1.MemberServing),
			HaveField("LastOutcome.Result", "warm"), HaveField("LastOutcome.Items", BeEquivalentTo(100))))
		Expect(reportOf(cache, "--cache-cert-secret", "mine").Members).To(ContainElement(And(
			HaveField("Pod", pod.Name), HaveField("Zone", zone), HaveField("Stats.Items", BeEquivalentTo(100)),
			HaveField("Stats.LimitBytes", BeEquivalentTo(64<<20)), HaveField("LastOutcome.Result", "warm"))))

		dir := GinkgoT().TempDir()
		for name, content := range identity {
			Expect(os.WriteFile(filepath.Join(dir, name), content, 0o600)).To(Succeed())
		}
		runPlugin(cache, 0, "flush", "cache", "--yes", "--cache-cert", filepath.Join(dir, "tls.crt"), "--cache-key", filepath.Join(dir, "tls.key"))
		Expect(access.Count(servers(cache, access)[1], "key", 0, 100, 100)).To(BeZero())
	})

	It("shows, restarts and flushes a routed cache with TLS and a login, and shows no Secret", func() {
		secrets := secure(newNamespace())
		SetSecret(secrets.namespace, "login", map[string][]byte{"username": []byte("app"), "password": []byte("hush-hush")})
		cache := ready(secrets.namespace, "{size: 2, router: {replicas: 1}, tls: {secretName: server}, auth: {secretName: login}}")
		access := secrets.as(nil, "app hush-hush")
		access.Fill(servers(cache, access)[0], "key", 100, 100)
		router := routersOf(cache)[0]

		report := reportOf(cache)
		Expect(itemsIn(report)).To(Equal(100))
		Expect(report.Routers).To(ConsistOf(And(HaveField("Pod", router.Name), HaveField("Connections", Not(BeNil())))))
		Expect(runPlugin(cache, 0, "status", "cache")).To(And(ContainSubstring(cache.Status.Endpoints[0]), Not(ContainSubstring("hush"))))

		members := podsOf(cache)
		Expect(runPlugin(cache, 0, "restart", "cache")).To(And(
			MatchRegexp(`member 0, pod \S+: Serving; warm move`), MatchRegexp(`member 1, pod \S+: Serving; warm move`)))
		Expect(Get(cache).Status.Members).To(HaveEach(HaveField("LastOutcome", And(
			HaveField("Kind", cachev1alpha1.MoveOutcome), HaveField("Items", BeNumerically(">", 0))))))
		Expect(runPlugin(cache, 0, "status", "cache")).To(MatchRegexp(`Last move: +warm`))
		Expect(Get(cache).Status.Members).NotTo(ContainElement(HaveField("Pod", BeElementOf(members[0].Name, members[1].Name))))
		Expect(routersOf(cache)).To(ConsistOf(HaveField("UID", router.UID)))

		Expect(access.Count(servers(cache, access)[0], "key", 0, 100, 100)).To(Equal(100))
		runPlugin(cache, 0, "flush", "cache", "--yes")
		Expect(access.Count(servers(cache, access)[0], "key", 0, 100, 100)).To(BeZero())
		access.Fill(servers(cache, access)[0], "key", 100, 100)
		Expect(access.Count(servers(cache, access)[0], "key", 0, 100, 100)).To(Equal(100), "the flush is over")

		PatchSpec(cache, "size: 1")
		runPlugin(cache, 0, "restart", "cache", "--routers")
		Expect(routersOf(cache)).NotTo(ContainElement(HaveField("UID", router.UID)))
	})
})
