package harness

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Run runs a command in the checkout's root, and returns its output.
func Run(name string, args ...string) []byte {
	GinkgoHelper()
	command := exec.CommandContext(context.Background(), name, args...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = Path(), &stderr
	output, err := command.Output()
	Expect(err).NotTo(HaveOccurred(), "%s %q printed:\n%s%s", name, args, output, &stderr)
	return output
}

// Decode reads a YAML stream strictly.
func Decode(manifests []byte) []client.Object {
	GinkgoHelper()
	decoder := serializer.NewCodecFactory(Scheme(), serializer.EnableStrict).UniversalDeserializer()
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifests)))
	var objects []client.Object
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		object, _, err := decoder.Decode(document, nil, nil)
		Expect(err).NotTo(HaveOccurred())
		objects = append(objects, object.(client.Object))
	}
}

// OfType picks the objects of one type.
func OfType[P client.Object](objects []client.Object) []P {
	var picked []P
	for _, object := range objects {
		if typed, ok := object.(P); ok {
			picked = append(picked, typed)
		}
	}
	return picked
}
