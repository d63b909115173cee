package clients

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// ContainerSnippet names the snippet that gives every client its environment.
const ContainerSnippet = "container"

// Binding is the data of a cache's binding Secret.
type Binding map[string][]byte

// environment is what the kubelet would give the container in the docs.
func (b Binding) environment() []string {
	GinkgoHelper()
	var container corev1.Container
	Expect(yaml.UnmarshalStrict([]byte(snippet(ContainerSnippet)), &container)).To(Succeed())
	var variables []string
	for _, variable := range container.Env {
		source := variable.ValueFrom.SecretKeyRef
		if value, found := b[source.Key]; found {
			variables = append(variables, variable.Name+"="+string(value))
		} else {
			Expect(ptr.Deref(source.Optional, false)).To(BeTrue(), "the binding has no key %s", source.Key)
		}
	}
	return variables
}
