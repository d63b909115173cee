package controller_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/property"
)

// edits has, for every field of the spec, a patch that changes it. Setting the field to null changes it back.
var edits = map[string]string{
	"size":             "3",
	"containerPort":    "211",
	"image":            "memcached:latest",
	"memory":           "256Mi",
	"maxConnections":   "200",
	"threads":          "2",
	"maxItemSize":      "2Mi",
	"extraArgs":        "[-o, modern]",
	"resources":        "{limits: {memory: 1Gi, cpu: 1}, requests: {cpu: 10m}}",
	"service":          "{labels: {a: b}, annotations: {c: d}}",
	"rollout":          "{minReadySeconds: 5, surge: false}",
	"disruptionBudget": "{maxUnavailable: 50%}",
	"podTemplate": `{labels: {a: b}, annotations: {c: d}, nodeSelector: {e: f}, tolerations: [{operator: Exists}], ` +
		`affinity: {podAntiAffinity: {}}, topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}], ` +
		`schedulerName: g, priorityClassName: h, imagePullSecrets: [{name: i}], serviceAccountName: j, ` +
		`securityContext: {fsGroup: 1}, containerSecurityContext: {runAsUser: 2}, env: [{name: K, valueFrom: {fieldRef: {fieldPath: metadata.name}}}], ` +
		`sidecars: [{name: l, image: m, ports: [{containerPort: 8080}], volumeMounts: [{name: o, mountPath: /o}]}], volumes: [{name: o, emptyDir: {}}]}`,
	"paused":             "true",
	"deletionProtection": "true",
	"stableAddresses":    "true",
	"tls":                "{secretName: server, clientCASecretName: clients, plaintextPort: 11212}",
	"auth":               "{secretName: login}",
	"networkPolicy":      "{allowFrom: [{podSelector: {}}], allowMetricsFrom: [{namespaceSelector: {}}]}",
	"extstore":           "{size: 1Gi, storageClassName: fast}",
	"metrics":            "{enabled: true}",
	"handover":           "{enabled: true, timeout: 10s}",
}

var _ = Describe("A cache that has been edited equals a fresh install of its spec", func() {
	// namespaces returns new ones, which one operator serves.
	namespaces := func(count int) ([]string, *runningOperator) {
		var names []string
		for range count {
			names = append(names, namespaceWithSecrets())
		}
		return names, startOperator(strings.Join(names, ","))
	}

	It("has an edit for every field", func() {
		for field := range reflect.TypeFor[cachev1alpha1.MemcachedSpec]().Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			// The router cannot be removed, so it and the import have specs of their own.
			Expect(name).To(Or(BeKeyOf(edits), BeElementOf("router", "import")))
		}
	})

	It("when each field is changed, and changed back", func() {
		fresh, running := namespaces(1 + len(edits))
		cache := applied(fresh[0], "{}")
		for i, field := range slices.Sorted(maps.Keys(edits)) {
			By("changing " + field)
			if field == "handover" {
				change(cache, "stableAddresses: true")
			}
			before := snapshot(cache.Namespace)
			change(cache, field+": "+edits[field])
			// A cache that is paused from the start has no objects to compare.
			if field != "paused" {
				Expect(snapshot(cache.Namespace)).NotTo(Equal(before))
				expectSnapshot(cache.Namespace, freshInstall(fresh[1+i], cache.Spec))
			}
			change(cache, field+": null")
			expectSnapshot(cache.Namespace, before)
			change(cache, "stableAddresses: null")
			Eventually(serviceNames(cache.Namespace)).Should(HaveLen(1))
		}
		expectQuietRestart(running, fresh...)
	})

	It("after any sequence of changes, with no time to settle between them", func(ctx context.Context) {
		property.CheckSlow(3, 40, func(random *rand.Rand) {
			fresh, running := namespaces(2)
			cache := applied(fresh[0], "{}")
			for range 40 {
				field := property.Pick(random, slices.Sorted(maps.Keys(edits))...)
				// Admission refuses some combinations.
				err := TryPatchSpec(ctx, cache, field+": "+property.Pick(random, edits[field], edits[field], "null"))
				Expect(err).To(Or(Succeed(), MatchError(apierrors.IsInvalid, "IsInvalid")))
				if random.IntN(8) == 0 {
					Eventually(Live(cache)).Should(BeApplied())
				}
			}
			change(cache, "paused: null")
			expectSnapshot(cache.Namespace, freshInstall(fresh[1], cache.Spec))
			expectQuietRestart(running, fresh...).stop()
		})
	})
})

var _ = Describe("A manifest as people write it", Ordered, func() {
	const head = "apiVersion: cache.example.com/v1alpha1\nkind: Memcached\nmetadata:\n  name: cache\n"
	const clean = "spec:\n  size: 2\n  memory: 512Mi\n  resources:\n    limits: {memory: 1Gi, cpu: 500m}\n"
	var pool []string
	var expected string
	install := func(manifest string) string {
		namespace, file := pool[0], filepath.Join(GinkgoT().TempDir(), "cache.yaml")
		pool = pool[1:]
		Expect(os.WriteFile(file, []byte(manifest), 0o600)).To(Succeed())
		kubectl("create", "--namespace", namespace, "--filename", file)
		Eventually(Live(Cache(namespace, "cache", "{}"))).Should(BeApplied())
		return namespace
	}
	const asJSON = `{"apiVersion": "cache.example.com/v1alpha1", "kind": "Memcached", "metadata": {"name": "cache"},
		"spec": {"size": 2.0, "memory": "512Mi", "resources": {"limits": {"memory": "1Gi", "cpu": "500m"}}}}`
	forms := map[string]string{
		"with CRLF and a byte order mark": "\ufeff" + strings.ReplaceAll(head+clean, "\n", "\r\n"),
		"with quotes and comments":        "---\n# ours\n" + head + "spec:\n  size: 2 # two\n  memory: '512Mi'\n  resources:\n    limits: {\"memory\": \"1Gi\", cpu: \"0.5\"}\n",
		"in other units":                  head + "spec:\n  size: 2\n  memory: 0.5Gi\n  resources:\n    limits: {memory: 1024Mi, cpu: 500m}\n",
		"in bytes":                        head + "spec:\n  size: 2\n  memory: 536870912\n  resources:\n    limits: {memory: 1073741824, cpu: 500m}\n",
		"with null blocks":                head + clean + "    requests:\n  podTemplate:\n  service:\n  tls:\n  auth: null\n  extraArgs: ~\n  handover:\n",
		"with empty blocks":               head + clean + "    requests: {}\n  podTemplate: {labels: {}, tolerations: [], affinity: {}, securityContext: {}}\n  service: {}\n  rollout: {}\n  metrics: {}\n  extraArgs: []\n  image: ''\n",
		"with the defaults spelled out":   head + clean + "  containerPort: 11211\n  threads: 4\n  maxConnections: 1024\n  maxItemSize: 1Mi\n  paused: no\n  rollout: {surge: true, minReadySeconds: 0}\n",
		"as JSON":                         asJSON,
	}

	BeforeAll(func() {
		for range 1 + len(forms) {
			pool = append(pool, NewNamespace())
		}
		startOperator(strings.Join(pool, ","))
		expected = snapshot(install(head + clean))
	})

	for name, manifest := range forms {
		It("gives the same objects "+name, func() { expectSnapshot(install(manifest), expected) })
	}

	DescribeTable("or a message that names the cause", expectNotAdmitted,
		Entry(nil, `{size: "3"}`, "spec.size", "must be of type integer"),
		Entry(nil, "{memory: 512 Mi}", "spec.memory", "for example 512Mi"),
		Entry(nil, "{memory: 512mi}", "spec.memory", "for example 512Mi"),
		Entry(nil, "{memory: '1,5Gi'}", "spec.memory", "for example 512Mi"),
		Entry(nil, "{resources: {limits: {cpu: 0.5}}}", "spec.resources.limits.cpu", "must be of type integer,string"),
		Entry(nil, "{extraArgs: -v}", "spec.extraArgs", "must be of type array"),
		Entry(nil, "{extraArgs: [-R, 20]}", "spec.extraArgs[1]", "must be of type string"),
		Entry(nil, "{disruptionBudget: {maxUnavailable: '1'}}", "spec.disruptionBudget.maxUnavailable", "unquoted"),
		Entry(nil, "{Size: 3}", `unknown field "spec.Size"`),
	)
})
