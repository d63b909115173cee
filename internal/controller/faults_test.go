package controller_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/property"
)

// The journey takes a tutorial's objects over, gives them every feature, and takes the features away.
var journey = []string{
	"{stableAddresses: true, handover: {enabled: true}, networkPolicy: {}, auth: {secretName: login}, deletionProtection: true}",
	"{size: 1, stableAddresses: false, handover: null, networkPolicy: null, auth: null, deletionProtection: false}",
}

func startJourney() *cachev1alpha1.Memcached {
	cache, _ := LeaveTutorialObjects(namespaceWithSecrets(), "cache", "memcached", map[string]string{"app": "memcached"})
	return cache
}

type interceptor = func(*http.Request, http.RoundTripper) (*http.Response, error)

var errUnreachable = errors.New("connection refused")

func isObjectWrite(request *http.Request) bool {
	return request.Method != http.MethodGet && !strings.Contains(request.URL.Path, "/events")
}

func refuse(request *http.Request, code int, reason string) (*http.Response, error) {
	body := fmt.Sprintf(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "reason": %q}`, code, reason)
	return &http.Response{
		Request: request, StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)),
	}, nil
}

// faultyBody runs a fault before each read of a response.
type faultyBody struct {
	io.ReadCloser
	fault func() error
}

func (b faultyBody) Read(into []byte) (int, error) {
	count, err := b.ReadCloser.Read(into)
	if faultErr := b.fault(); faultErr != nil {
		return 0, faultErr
	}
	return count, err
}

func withWatchFault(request *http.Request, next http.RoundTripper, fault func() error) (*http.Response, error) {
	response, err := next.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		response.Body = faultyBody{response.Body, fault}
	}
	return response, err
}

// apiFaults are given a source of chance that is safe for concurrent use.
var apiFaults = map[string]func(below func(int) int) interceptor{
	"its reads are stale": func(below func(int) int) interceptor {
		return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			return withWatchFault(request, next, func() error {
				time.Sleep(time.Duration(below(150)) * time.Millisecond)
				return nil
			})
		}
	},
	"the API server goes away": func(below func(int) int) interceptor {
		var backAt atomic.Int64
		var writesLeft atomic.Int32
		writesLeft.Store(int32(1 + below(10)))
		checkUp := func() error {
			if time.Now().UnixNano() < backAt.Load() {
				return errUnreachable
			}
			return nil
		}
		return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if err := checkUp(); err != nil {
				return nil, err
			}
			if isObjectWrite(request) && writesLeft.Add(-1)%12 == 0 {
				// This write takes effect, but its answer is lost, and so are the watches that would tell of it.
				backAt.Store(time.Now().Add(time.Second).UnixNano())
				if response, err := next.RoundTrip(request); err == nil {
					_ = response.Body.Close()
				}
				return nil, errUnreachable
			}
			return withWatchFault(request, next, checkUp)
		}
	},
	"the API server throttles": func(below func(int) int) interceptor {
		return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if strings.Contains(request.URL.Path, "/namespaces/") && !request.URL.Query().Has("watch") && below(6) == 0 {
				return refuse(request, http.StatusTooManyRequests, "TooManyRequests")
			}
			return next.RoundTrip(request)
		}
	},
	"the API server answers with conflicts": func(below func(int) int) interceptor {
		return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if isObjectWrite(request) && below(2) == 0 {
				return refuse(request, http.StatusConflict, "Conflict")
			}
			return next.RoundTrip(request)
		}
	},
}

var _ = Describe("The operator settles on the same objects, and then writes nothing,", Ordered, ContinueOnFailure, func() {
	var stops []string
	var writes int

	BeforeAll(func() {
		cache := startJourney()
		PatchSpec(cache, journey[0])
		var count atomic.Int32
		running := launch{namespaces: cache.Namespace, intercept: func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if isObjectWrite(request) {
				count.Add(1)
			}
			return next.RoundTrip(request)
		}}.start()
		for _, spec := range journey {
			change(cache, spec)
			running.expectRest()
			stops = append(stops, snapshot(cache.Namespace))
		}
		running.stop()
		writes = int(count.Load())
		Expect(writes).To(BeNumerically(">", 20))
	})

	It("when it dies after each of its writes in turn", func() {
		stride := 5
		if property.Soaking() {
			stride = 1
		}
		for fatal := 1; fatal <= writes; fatal += stride {
			By(fmt.Sprint("dying after write ", fatal))
			cache := startJourney()
			PatchSpec(cache, journey[0])
			var count atomic.Int32
			running := launch{namespaces: cache.Namespace, intercept: func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if int(count.Load()) >= fatal {
					return nil, errUnreachable
				}
				if isObjectWrite(request) {
					defer count.Add(1)
				}
				return next.RoundTrip(request)
			}}.start()
			replaced := false
			for stop, spec := range journey {
				PatchSpec(cache, spec)
				Eventually(func(g Gomega) {
					if !replaced && int(count.Load()) >= fatal {
						running.stop()
						running, replaced = startOperator(cache.Namespace), true
					}
					g.Expect(Get(cache)).To(BeApplied())
					g.Expect(snapshot(cache.Namespace)).To(Equal(stops[stop]))
				}).Should(Succeed())
			}
			running.expectRest()
			running.stop()
		}
	})

	for name, fault := range apiFaults {
		It("when "+name, func() {
			property.CheckSlow(1, 5, func(random *rand.Rand) {
				var mutex sync.Mutex
				cache := startJourney()
				running := launch{namespaces: cache.Namespace, intercept: fault(func(limit int) int {
					mutex.Lock()
					defer mutex.Unlock()
					return random.IntN(limit)
				})}.start()
				for stop, spec := range journey {
					change(cache, spec)
					expectSnapshot(cache.Namespace, stops[stop])
				}
				running.expectRest()
				running.stop()
			})
		})
	}
})

var _ = It("Broken resources hold up no other", func() {
	namespace := NewNamespace()
	hanging, release := context.WithCancel(context.Background())
	defer release()
	var hung atomic.Bool
	launch{namespaces: namespace, flags: []string{"--max-concurrent-reconciles=2"},
		intercept: func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			switch {
			case strings.HasSuffix(request.URL.Path, "/deployments/hanging"):
				hung.Store(true)
				<-hanging.Done()
			case strings.Contains(request.URL.Path, "/deployments/failing"):
				return nil, errUnreachable
			}
			return next.RoundTrip(request)
		}}.start()

	Create(Cache(namespace, "hanging", "{}"))
	Eventually(hung.Load).Should(BeTrue())
	for i := range 5 {
		name := func(fault string) string { return fmt.Sprint(fault, "-", i) }
		Create(
			Cache(namespace, name("failing"), "{}"),
			Cache(namespace, name("invalid"), "extraArgs: [--thr=2]"),
			Cache(namespace, name("refused"), "podTemplate: {tolerations: [{operator: Maybe}]}"),
			Cache(namespace, name("secretless"), "auth: {secretName: absent}"),
			&corev1.Service{ObjectMeta: Named(namespace, name("taken")), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}},
			Cache(namespace, name("taken"), "{}"),
		)
	}
	// None of those has been mended, and one still holds a worker.
	change(applied(namespace, "{}"), "size: 2")
})
