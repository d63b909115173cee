//go:build bench

package bench_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/example/memcached-operator/test/support/agentpod"
	. "github.com/example/memcached-operator/test/support/harness"
)

// concurrency is the operator's default, and so the bare client's too.
const concurrency = 8

// fleet is a fresh API server, with resources that no operator has seen. They are unstructured, since
// they may be another operator's.
type fleet struct {
	scenario
	server   *envtest.Environment
	resource *unstructured.Unstructured
	stop     func()
}

func inParallel(count int, do func(i int) error) {
	GinkgoHelper()
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	Expect(group.Wait()).To(Succeed())
}

func newFleet(ctx context.Context, s scenario) *fleet {
	f := &fleet{scenario: s, resource: &unstructured.Unstructured{}}
	f.server = NewAPIServer(cmp.Or(os.Getenv("CRDS"), Path("config", "crd", "bases")))
	config, err := f.server.Start()
	Expect(err).NotTo(HaveOccurred())
	f.stop = sync.OnceFunc(func() { Expect(f.server.Stop()).To(Succeed()) })
	DeferCleanup(f.stop)
	Connect(config)

	manifest, err := os.ReadFile(cmp.Or(os.Getenv("RESOURCE"), Path("config", "samples", "cache_v1alpha1_memcached.yaml")))
	Expect(err).NotTo(HaveOccurred())
	Expect(yaml.Unmarshal(append(manifest, "  "+s.moreSpec...), f.resource)).To(Succeed())
	for i := range s.namespaces {
		Create(&corev1.Namespace{ObjectMeta: Named("", f.key(i).Namespace)})
	}
	if s.crowded {
		f.crowd(ctx)
	}
	inParallel(s.resources, func(i int) error {
		resource := f.resource.DeepCopy()
		resource.SetNamespace(f.key(i).Namespace)
		resource.SetName(f.key(i).Name)
		return API.Create(ctx, resource)
	})
	return f
}

func (f *fleet) key(i int) client.ObjectKey {
	return client.ObjectKey{Namespace: fmt.Sprint("fleet-", i%f.namespaces), Name: fmt.Sprint("cache-", i)}
}

// crowd adds objects that belong to others.
func (f *fleet) crowd(ctx context.Context) {
	namespace := f.key(0).Namespace
	inParallel(10_000, func(i int) error {
		return API.Create(ctx, &corev1.Secret{ObjectMeta: Named(namespace, fmt.Sprint("other-", i)), Data: map[string][]byte{"data": make([]byte, 4000)}})
	})
	inParallel(3000, func(i int) error {
		labels := map[string]string{"app": fmt.Sprint("other-", i)}
		return API.Create(ctx, &appsv1.Deployment{ObjectMeta: Named(namespace, labels["app"]), Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
			},
		}})
	})
}

// timeUntilServed is the time from start until every resource has a condition, and an owned object of each of KINDS.
func (f *fleet) timeUntilServed(ctx context.Context, start func()) time.Duration {
	ctx, stop := context.WithTimeout(ctx, 20*time.Minute)
	defer stop()
	var watches errgroup.Group
	count := func(list client.ObjectList, servedOwner func(client.Object) string) {
		Expect(API.List(ctx, list, client.Limit(1))).To(Succeed())
		watch, err := API.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
		Expect(err).NotTo(HaveOccurred())
		watches.Go(func() error {
			defer watch.Stop()
			served := map[string]bool{"": true}
			for event := range watch.ResultChan() {
				if object, ok := event.Object.(client.Object); ok {
					served[servedOwner(object)] = true
				}
				if len(served) > f.resources {
					return nil
				}
			}
			return fmt.Errorf("the watch of %v ended with %d served", list.GetObjectKind().GroupVersionKind(), len(served)-1)
		})
	}
	resources := &unstructured.UnstructuredList{}
	resources.SetGroupVersionKind(f.resource.GroupVersionKind())
	count(resources, func(object client.Object) string {
		if conditions, _, _ := unstructured.NestedSlice(object.(*unstructured.Unstructured).Object, "status", "conditions"); len(conditions) > 0 {
			return object.GetName()
		}
		return ""
	})
	for kind := range strings.SplitSeq(cmp.Or(os.Getenv("KINDS"), "apps/v1:Deployment,v1:Service,policy/v1:PodDisruptionBudget"), ",") {
		owned := &metav1.PartialObjectMetadataList{}
		owned.APIVersion, owned.Kind, _ = strings.Cut(kind+"List", ":")
		count(owned, func(object client.Object) string {
			return cmp.Or(metav1.GetControllerOf(object), &metav1.OwnerReference{}).Name
		})
	}

	began := time.Now()
	start()
	Expect(watches.Wait()).To(Succeed())
	return time.Since(began)
}

// writes is the API server's own count, whatever their outcome, less those by which it keeps house.
func (f *fleet) writes() (total int) {
	text, err := discovery.NewDiscoveryClientForConfigOrDie(f.server.Config).RESTClient().Get().AbsPath("/metrics").DoRaw(context.Background())
	Expect(err).NotTo(HaveOccurred())
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	Expect(err).NotTo(HaveOccurred())
	for _, metric := range families["apiserver_request_total"].GetMetric() {
		labels := map[string]string{}
		for _, label := range metric.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		if slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) &&
			!slices.Contains([]string{"leases", "endpoints", "ipaddresses", "servicecidrs"}, labels["resource"]) {
			total += int(metric.GetCounter().GetValue())
		}
	}
	return total
}

type runningOperator struct{ *gexec.Session }

func (f *fleet) startOperator() *runningOperator {
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(os.WriteFile(kubeconfig, f.server.KubeConfig, 0o600)).To(Succeed())
	line := strings.Fields(cmp.Or(os.Getenv("OPERATOR"), Path("bin", "manager")+" --health-probe-bind-address=0"))
	command := exec.CommandContext(context.Background(), line[0], line[1:]...)
	var watched []string
	for i := 0; i < f.namespaces && f.namespaces > 1; i++ {
		watched = append(watched, f.key(i).Namespace)
	}
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "RELATED_IMAGE_AGENT=example.com/agent", "WATCH_NAMESPACE="+strings.Join(watched, ","))
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(time.Minute) })
	return &runningOperator{session}
}

// stopWhenIdle waits for two seconds in which the operator does next to nothing, and returns its peak memory.
func (r *runningOperator) stopWhenIdle() (peakMiB float64) {
	ticks := func() (total int) {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", r.Command.Process.Pid))
		Expect(err).NotTo(HaveOccurred(), "the operator has exited")
		var user, system int
		Expect(fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)).To(Equal(2))
		return user + system
	}
	Eventually(func() int {
		before := ticks()
		time.Sleep(2 * time.Second)
		return ticks() - before
	}).Should(BeNumerically("<=", 2))
	peakMiB = agentpod.PeakResidentMiB(r.Command.Process.Pid)
	r.Terminate().Wait(time.Minute)
	return peakMiB
}
