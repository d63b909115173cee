// Package controller_test runs the operator, under its own role, against a real API server with no pods.
package controller_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	. "github.com/example/memcached-operator/test/support/harness"
)

var (
	apiServer *envtest.Environment
	// operatorConfig has the rights that config/default gives the operator.
	operatorConfig *rest.Config
)

func TestController(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Controller")
}

var _ = BeforeSuite(func() {
	log.SetLogger(GinkgoLogr)
	klog.SetLogger(GinkgoLogr)
	apiServer = StartAPIServer()
	for _, object := range render("default") {
		switch object.(type) {
		case *corev1.Namespace, *rbacv1.ClusterRole, *rbacv1.ClusterRoleBinding, *rbacv1.Role, *rbacv1.RoleBinding:
			Create(object)
		}
	}
	operatorConfig = configFor("system:serviceaccount:" + OperatorNamespace + ":" + OperatorName)
})

func render(overlay string) []client.Object {
	return Decode(Run("hack/render.sh", overlay, "example.com/operator:test"))
}

func configFor(user string) *rest.Config {
	added, err := apiServer.AddUser(envtest.User{Name: user}, &rest.Config{QPS: -1})
	Expect(err).NotTo(HaveOccurred())
	return added.Config()
}

// grant gives a user rules in one namespace.
func grant(user, namespace string, rules []rbacv1.PolicyRule) {
	role := &rbacv1.Role{ObjectMeta: Named(namespace, user), Rules: rules}
	binding := &rbacv1.RoleBinding{
		ObjectMeta: Named(namespace, user),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: user},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}
	Create(role, binding)
}
