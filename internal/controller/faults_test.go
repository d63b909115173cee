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

// mostRefusals bounds those on the way to a stop. Each doubles the operator's pause, which would soon outlast a spec.
const mostRefusals = 9

// apiFaults are given a source of chance that is safe for concurrent use. Those that refuse a request do so on a 0.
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

// mortalOperator is, to each of its namespaces, an operator that dies after a number of writes there.
type mortalOperator struct {
	*runningOperator
	writesLeft map[string]*atomic.Int32
}

func startMortalOperator(caches []*cachev1alpha1.Memcached, writes func(index int) int) mortalOperator {
	m := mortalOperator{writesLeft: map[string]*atomic.Int32{}}
	for index, cache := range caches {
		m.writesLeft[cache.Namespace] = &atomic.Int32{}
		m.writesLeft[cache.Namespace].Store(int32(writes(index)))
	}
	m.runningOperator = launch{intercept: func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		_, path, _ := strings.Cut(request.URL.Path, "/namespaces/")
		namespace, _, _ := strings.Cut(path, "/")
		if left, ours := m.writesLeft[namespace]; ours && isObjectWrite(request) && left.Add(-1) < 0 {
			return nil, errUnreachable
		}
		return next.RoundTrip(request)
	}, namespaces: namespacesOf(caches)}.start()
	return m
}

func namespacesOf(caches []*cachev1alpha1.Memcached) string {
	var names []string
	for _, cache := range caches {
		names = append(names, cache.Namespace)
	}
	return strings.Join(names, ",")
}

var _ = Describe("The operator settles on the same objects, and then writes nothing,", Ordered, ContinueOnFailure, func() {
	var stops []string
	// mostWrites is the number of writes on the way to a stop.
	var mostWrites int

	BeforeAll(func() {
		const immortal = 1000
		cache := startJourney()
		for _, spec := range journey {
			PatchSpec(cache, spec)
			running := startMortalOperator([]*cachev1alpha1.Memcached{cache}, func(int) int { return immortal })
			Eventually(Live(cache)).Should(BeApplied())
			running.expectRest()
			running.stop()
			stops = append(stops, snapshot(cache.Namespace))
			mostWrites = max(mostWrites, immortal-int(running.writesLeft[cache.Namespace].Load()))
		}
		Expect(mostWrites).To(BeNumerically(">", 10))
	})

	It("when it dies after each of its writes in turn", func() {
		caches := make([]*cachev1alpha1.Memcached, mostWrites)
		for index := range caches {
			caches[index] = startJourney()
		}
		for stop, spec := range journey {
			for _, cache := range caches {
				PatchSpec(cache, spec)
			}
			dying := startMortalOperator(caches, func(index int) int { return 1 + index })
			for _, cache := range caches {
				Eventually(func() bool {
					return dying.writesLeft[cache.Namespace].Load() <= 0 || Get(cache).Status.ObservedGeneration == cache.Generation
				}).Should(BeTrue())
			}
			dying.stop()

			next := startOperator(namespacesOf(caches))
			for index, cache := range caches {
				By(fmt.Sprint("having died after write ", 1+index))
				Eventually(Live(cache)).Should(BeApplied())
				expectSnapshot(cache.Namespace, stops[stop])
			}
			next.expectRest()
			next.stop()
		}
	})

	for name, fault := range apiFaults {
		It("when "+name, func() {
			property.CheckSlow(1, 5, func(random *rand.Rand) {
				var mutex sync.Mutex
				var refusals atomic.Int32
				cache := startJourney()
				running := launch{namespaces: cache.Namespace, intercept: fault(func(limit int) int {
					mutex.Lock()
					defer mutex.Unlock()
					drawn := random.IntN(limit)
					if drawn == 0 && refusals.Add(1) > mostRefusals {
						return 1
					}
					return drawn
				})}.start()
				for stop, spec := range journey {
					refusals.Store(0)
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
	// None of those has been fixed, and one still holds a worker.
	change(applied(namespace, "{}"), "size: 2")
})

var _ = Describe("While one object cannot be written", func() {
	var cache *cachev1alpha1.Memcached
	var attempts atomic.Int32

	startFailing := func(fail func(*http.Request) (*http.Response, error)) {
		attempts.Store(0)
		cache = CreateCache(NewNamespace(), "stableAddresses: true")
		launch{namespaces: cache.Namespace, intercept: func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if isObjectWrite(request) && strings.HasSuffix(request.URL.Path, "/secrets/cache-binding") {
				attempts.Add(1)
				return fail(request)
			}
			return next.RoundTrip(request)
		}}.start()
		Eventually(attempts.Load).Should(BeNumerically(">", 0))
	}

	It("pods are paired, and the status says what fails", func() {
		startFailing(func(*http.Request) (*http.Response, error) { return nil, errUnreachable })
		pod := startPod(cache, "first")
		Eventually(Live(cache)).Should(And(
			HaveField("Status.Members", ConsistOf(HaveField("Pod", pod.Name))),
			BeHeldUp("Retrying", "Secret cache-binding")))
	})

	It("an internal error of the API server is no cause for Degraded", func() {
		startFailing(func(request *http.Request) (*http.Response, error) {
			return refuse(request, http.StatusInternalServerError, "InternalError")
		})
		Eventually(Live(cache)).Should(BeHeldUp("Retrying", "Secret cache-binding"))
	})

	It("pods are paired even if the write hangs", func() {
		startFailing(func(request *http.Request) (*http.Response, error) {
			<-request.Context().Done()
			return nil, request.Context().Err()
		})
		Eventually(Live(startPod(cache, "first"))).Should(HaveField("Annotations", HaveKey(cachev1alpha1.AssignmentAnnotation)))
	})

	It("conflicts back off", func() {
		startFailing(func(request *http.Request) (*http.Response, error) {
			return refuse(request, http.StatusConflict, "Conflict")
		})
		// The delay doubles from 10 ms, and a few attempts more come from the other objects' events.
		Consistently(attempts.Load, 3*time.Second).Should(BeNumerically("<", 20))
		Eventually(Live(cache)).Should(BeHeldUp("Retrying", "Secret cache-binding"))
	})
})
