package controller_test

import (
	"context"
	"crypto/tls"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/example/memcached-operator/internal/manager/election"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

func fetch(url, token string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true, DisableKeepAlives: true}).RoundTrip(request)
}

// withMetrics adds a plain metrics endpoint to a launch, and returns a function that scrapes it.
func withMetrics(l *launch) func() (string, error) {
	address := realmemcached.Address(realmemcached.FreePort())
	l.flags = append(l.flags, "--metrics-bind-address="+address, "--metrics-secure=false")
	return func() (string, error) { return realmemcached.Scrape(address) }
}

var _ = Describe("The manager", func() {
	It("serves the whole cluster by default, and watches only labelled objects", func() {
		running := startOperator("")
		applied(NewNamespace(), "{}")
		for _, request := range running.sent() {
			// Nodes are watched once any cache has members, as one of another spec may.
			if strings.Contains(request, "watch=true") && !strings.Contains(request, "/memcacheds?") && !strings.Contains(request, "/nodes?") {
				Expect(request).To(MatchRegexp(`labelSelector=[^&]*cache\.example\.com`))
			}
		}
		Expect(running.watched()).To(ContainElement("pods"))
	})

	It("works with the Roles of the namespaced overlay, and serves each namespace once it may", func() {
		overlay := render("namespaced")
		Expect(OfType[*rbacv1.ClusterRole](overlay)).To(BeEmpty())
		Expect(OfType[*rbacv1.ClusterRoleBinding](overlay)).To(BeEmpty())
		var role *rbacv1.Role
		Expect(OfType[*rbacv1.Role](overlay)).To(ContainElement(HaveField("Name", "memcached-operator-manager-role"), &role))
		Expect(OfType[*rbacv1.RoleBinding](overlay)).To(ContainElement(HaveField("RoleRef", HaveField("Name", role.Name))))

		allowed, forbidden, unwatched := NewNamespace(), NewNamespace(), NewNamespace()
		grant("roles-only", allowed, role.Rules)
		grant("roles-only", unwatched, role.Rules)
		l := launch{namespaces: allowed + ", " + forbidden + ",", config: configFor("roles-only")}
		scrape := withMetrics(&l)
		l.start()
		waiting, ignored := CreateCache(forbidden, "{}"), CreateCache(unwatched, "{}")
		applied(allowed, "{}")
		Expect(scrape()).To(ContainSubstring(`memcached_operator_namespace_served{watch_namespace=%q} 0`, forbidden))

		grant("roles-only", forbidden, role.Rules)
		Eventually(Live(waiting)).Should(BeApplied())
		Expect(scrape()).To(ContainSubstring(`memcached_operator_namespace_served{watch_namespace=%q} 1`, forbidden))
		Expect(Get(ignored).Status.ObservedGeneration).To(BeEquivalentTo(-1))
	})

	DescribeTable("is not ready while one forbidden kind keeps it from serving anything, and names the kind",
		func(verb, resource string) {
			namespace, probes := NewNamespace(), realmemcached.Address(realmemcached.FreePort())
			var role *rbacv1.Role
			Expect(OfType[*rbacv1.Role](render("namespaced"))).To(ContainElement(HaveField("Name", "memcached-operator-manager-role"), &role))
			user, trimmed := "no-"+verb+"-"+resource, role.DeepCopy().Rules
			for i, rule := range trimmed {
				if slices.Contains(rule.Resources, resource) {
					trimmed[i].Verbs = slices.DeleteFunc(rule.Verbs, func(granted string) bool { return granted == verb })
				}
			}
			grant(user, namespace, trimmed)
			running := launch{namespaces: namespace, config: configFor(user), flags: []string{"--health-probe-bind-address=" + probes}}.start()
			Eventually(fetch).WithArguments("http://"+probes+"/readyz", "").Should(HaveHTTPStatus(http.StatusInternalServerError))
			Expect(fetch("http://"+probes+"/readyz/namespaces", "")).To(HaveHTTPBody(ContainSubstring("cannot %s resource %q", verb, resource)))
			Expect(running.watched()).To(BeEmpty(), "each try would leak an informer")

			Edit(&rbacv1.Role{ObjectMeta: Named(namespace, user)}, func(granted *rbacv1.Role) { granted.Rules = role.Rules })
			Eventually(fetch).WithArguments("http://"+probes+"/readyz", "").Should(HaveHTTPStatus(http.StatusOK))
		},
		Entry("no watch of one that every cache has", "watch", "poddisruptionbudgets"),
		Entry("no list of one that every cache has", "list", "poddisruptionbudgets"),
		Entry("no watch of one that no cache has yet", "watch", "networkpolicies"),
		Entry("no list of one that no cache has yet", "list", "networkpolicies"),
	)

	It("reports a missing namespace, and serves it once it exists", func() {
		present := NewNamespace()
		l := launch{namespaces: present + ",late"}
		scrape := withMetrics(&l)
		l.start()
		applied(present, "{}")
		Expect(scrape()).To(ContainSubstring(`memcached_operator_namespace_served{watch_namespace="late"} 0`))
		Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "late"}})
		applied("late", "{}")
	})

	It("runs outside a cluster with --leader-elect, and uses --cluster-domain", func() {
		namespace := NewNamespace()
		launch{namespaces: namespace, flags: []string{"--leader-elect", "--cluster-domain=corp.example."}}.start()
		Expect(Get(applied(namespace, "{}")).Status.Discovery).To(Equal("_memcached._tcp.cache." + namespace + ".svc.corp.example"))
	})

	It("keeps a standby ready and idle until the lease is free", func() {
		namespace, probes := NewNamespace(), realmemcached.Address(realmemcached.FreePort())
		flags := []string{"--leader-elect", "--leader-election-mode=lease", "--leader-election-namespace=" + OperatorNamespace}
		leader := launch{namespaces: namespace, flags: flags}.start()
		cache := applied(namespace, "{}")
		Get(&coordinationv1.Lease{ObjectMeta: Named(OperatorNamespace, election.LockName)})

		standby := launch{namespaces: namespace, flags: append(flags, "--health-probe-bind-address="+probes)}.start()
		Eventually(fetch).WithArguments("http://"+probes+"/readyz", "").Should(HaveHTTPStatus(http.StatusOK))
		change(cache, "size: 2")
		Expect(standby.writes()).To(BeEmpty())
		leader.stop()
		change(cache, "size: 3")
	})

	It("serves metrics over HTTP/1.1 with TLS, to those who may read them", func(ctx context.Context) {
		namespace, address := NewNamespace(), realmemcached.Address(realmemcached.FreePort())
		tokenOf := func(name string) string {
			account, request := &corev1.ServiceAccount{ObjectMeta: Named(namespace, name)}, &authenticationv1.TokenRequest{}
			Create(account)
			Expect(API.SubResource("token").Create(ctx, account, request)).To(Succeed())
			return request.Status.Token
		}
		Create(&rbacv1.ClusterRoleBinding{
			ObjectMeta: Named("", namespace),
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "memcached-operator-metrics-reader"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: "scraper"}},
		})
		launch{namespaces: namespace, flags: []string{"--metrics-bind-address=" + address}}.start()

		url := "https://" + address + "/metrics"
		Eventually(fetch).WithArguments(url, tokenOf("scraper")).Should(And(HaveHTTPStatus(http.StatusOK), HaveField("Proto", "HTTP/1.1")))
		Eventually(fetch).WithArguments(url, tokenOf("other")).Should(HaveHTTPStatus(http.StatusForbidden))
		Eventually(fetch).WithArguments(url, "").Should(HaveHTTPStatus(http.StatusUnauthorized))
	})
})
