package controller_test

import (
	"sync"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/example/memcached-operator/internal/controller"
	. "github.com/example/memcached-operator/test/support/harness"
)

// operatorConfig has the rights that config/default gives the operator.
var operatorConfig = sync.OnceValue(func() *rest.Config {
	for _, object := range render("default") {
		switch object.(type) {
		case *rbacv1.ClusterRole, *rbacv1.ClusterRoleBinding, *rbacv1.Role, *rbacv1.RoleBinding:
			Create(object)
		}
	}
	return configFor("system:serviceaccount:" + OperatorNamespace + ":" + OperatorName)
})

func render(overlay string) []client.Object {
	return Decode(Run("hack/render.sh", overlay, "example.com/operator:test"))
}

func configFor(user string) *rest.Config {
	added, err := controller.APIServer.AddUser(envtest.User{Name: user}, &rest.Config{QPS: -1})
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
