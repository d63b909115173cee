package controller_test

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/controller"
	"github.com/example/memcached-operator/internal/manager"
)

// launch says how to run the operator in this process.
type launch struct {
	namespaces string
	// config defaults to operatorConfig.
	config *rest.Config
	flags  []string
	// intercept, if set, stands between the operator and the API server.
	intercept func(request *http.Request, next http.RoundTripper) (*http.Response, error)
}

type runningOperator struct {
	stop func()

	mutex    sync.Mutex
	requests []string
	refused  []string
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func startOperator(namespaces string) *runningOperator {
	return launch{namespaces: namespaces}.start()
}

// start runs the operator until it is stopped or the spec ends.
func (l launch) start() *runningOperator {
	GinkgoHelper()
	var options manager.Options
	flags := flag.NewFlagSet("manager", flag.ContinueOnError)
	options.BindFlags(flags)
	Expect(flags.Parse(append([]string{"--health-probe-bind-address=0"}, l.flags...))).To(Succeed())
	Expect(options.Complete(func(name string) string {
		if name == "WATCH_NAMESPACE" {
			return l.namespaces
		}
		return map[string]string{"RELATED_IMAGE_AGENT": "operator:test"}[name]
	})).To(Succeed())

	running := &runningOperator{}
	if l.config == nil {
		l.config = operatorConfig()
	}
	config := rest.CopyConfig(l.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			running.mutex.Lock()
			running.requests = append(running.requests, request.Method+" "+request.URL.RequestURI())
			running.mutex.Unlock()
			if l.intercept != nil {
				return l.intercept(request, next)
			}
			response, err := next.RoundTrip(request)
			if err == nil && response.StatusCode == http.StatusForbidden {
				running.mutex.Lock()
				running.refused = append(running.refused, request.Method+" "+request.URL.RequestURI())
				running.mutex.Unlock()
			}
			return response, err
		})
	})

	scheme := runtime.NewScheme()
	Expect(errors.Join(manager.AddToScheme(scheme), cachev1alpha1.AddToScheme(scheme))).To(Succeed())
	mgr, err := manager.New(config, scheme, options)
	Expect(err).NotTo(HaveOccurred())
	Expect((&controller.MemcachedReconciler{Client: mgr.GetClient(), Options: options.Options}).SetupWithManager(mgr)).To(Succeed())
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	running.stop = sync.OnceFunc(func() {
		cancel()
		Eventually(ended).Should(Receive(Succeed()))
	})
	DeferCleanup(running.stop)
	return running
}

func (r *runningOperator) sent() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.requests)
}

// refusals returns the requests that were forbidden.
func (r *runningOperator) refusals() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.refused)
}

// writes returns every write that the operator has tried, events included.
func (r *runningOperator) writes() []string {
	return slices.DeleteFunc(r.sent(), func(request string) bool { return strings.HasPrefix(request, http.MethodGet) })
}

// expectRest waits for a second in which the operator writes nothing.
func (r *runningOperator) expectRest() {
	GinkgoHelper()
	Eventually(func(g Gomega) { g.Consistently(r.writes, "1s").Should(Equal(r.writes())) }).Should(Succeed())
}
