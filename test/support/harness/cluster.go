// Package harness holds what the suites share: a client for a test cluster, fixtures and matchers.
package harness

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// The names under which the manifests install the operator.
const (
	OperatorNamespace = "memcached-operator-system"
	OperatorName      = "memcached-operator-controller-manager"
)

// API is an administrator's client for the test cluster. Connect sets it.
var API client.WithWatch

// Scheme has every type that the suites use.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, cachev1alpha1.AddToScheme,
		operatorsv1.AddToScheme, operatorsv1alpha1.AddToScheme, operatorsv2.AddToScheme, monitoringv1.AddToScheme)
	Expect(builder.AddToScheme(scheme)).To(Succeed())
	return scheme
}

// Connect points API at a cluster.
func Connect(config *rest.Config) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	var err error
	API, err = client.NewWithWatch(config, client.Options{Scheme: Scheme(), FieldOwner: "test"})
	Expect(err).NotTo(HaveOccurred())
}

// Path returns the path of a file of the checkout.
func Path(elements ...string) string {
	root, err := os.Getwd()
	Expect(err).NotTo(HaveOccurred())
	for {
		if _, err := os.Stat(filepath.Join(root, "PROJECT")); err == nil {
			return filepath.Join(root, filepath.Join(elements...))
		}
		Expect(root).NotTo(Equal(filepath.Dir(root)), "run the tests inside the checkout")
		root = filepath.Dir(root)
	}
}

// NewNamespace makes a namespace that enforces the restricted Pod Security level, and lasts for the spec.
func NewNamespace() string {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-",
		Labels:       map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	Create(namespace)
	DeferCleanup(Delete, namespace)
	return namespace.Name
}

// Named is the metadata that names an object.
func Named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// Create creates objects.
func Create(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(API.Create(context.Background(), object)).To(Succeed())
	}
}

// Delete deletes an object, if it is there.
func Delete(object client.Object) {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(API.Delete(context.Background(), object))).To(Succeed())
}

// Object is a pointer to an API type.
type Object[T any] interface {
	*T
	client.Object
}

// Live returns a function that reads an object afresh, for Eventually and Consistently.
func Live[T any, P Object[T]](object P) func() (P, error) {
	key := client.ObjectKeyFromObject(object)
	return func() (P, error) {
		live := P(new(T))
		return live, API.Get(context.Background(), key, live)
	}
}

// Get waits until an object exists, and returns it.
func Get[T any, P Object[T]](object P) P {
	GinkgoHelper()
	var live P
	Eventually(func() (err error) {
		live, err = Live(object)()
		return err
	}).Should(Succeed())
	return live
}

// Edit changes an object as kubectl edit would.
func Edit[T any, P Object[T]](object P, change func(P)) {
	GinkgoHelper()
	Eventually(func() error {
		live := Get(object)
		change(live)
		return API.Update(context.Background(), live)
	}).Should(Succeed())
}

// IsGone returns a function that tells whether an object does not exist.
func IsGone[T any, P Object[T]](object P) func() bool {
	return func() bool {
		_, err := Live(object)()
		return apierrors.IsNotFound(err)
	}
}
