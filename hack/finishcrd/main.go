// finishcrd adds to the generated CRD what markers cannot say: a limit for every value of the spec, and
// the rules that share the operator's constants.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// maxBytes leaves room within the 262,144 that a client-side `kubectl apply` can record in an annotation.
const maxBytes = 200_000

const (
	maxStringLength   int64 = 1024
	maxMapValueLength int64 = 16384
	maxNumberLength   int64 = 32
	maxItems          int64 = 256
	maxProperties     int64 = 64

	quantityPattern = `^\+?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$`
)

// manifest is a CRD without its status.
type manifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: finishcrd FILE")
	}
	content, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	var crd manifest
	if err := yaml.UnmarshalStrict(content, &crd); err != nil {
		return fmt.Errorf("reading %s: %w", args[0], err)
	}
	for _, version := range crd.Spec.Versions {
		spec := version.Schema.OpenAPIV3Schema.Properties["spec"]
		for _, template := range []apiextensionsv1.JSONSchemaProps{spec.Properties["podTemplate"], spec.Properties["router"].Properties["podTemplate"]} {
			for _, list := range []string{"env", "sidecars", "volumes"} {
				allowScripts(template.Properties[list].Items.Schema)
			}
			for _, name := range []string{
				"affinity", "tolerations", "topologySpreadConstraints", "securityContext", "containerSecurityContext", "env", "sidecars", "volumes",
			} {
				dropInnerDescriptions(new(template.Properties[name]))
			}
		}
		bound(&spec, maxStringLength)
		spec.XValidations = append(spec.XValidations, derivedRules()...)
		version.Schema.OpenAPIV3Schema.Properties["spec"] = spec
	}
	if content, err = json.Marshal(crd); err != nil {
		return err
	}
	if len(content) >= maxBytes {
		return fmt.Errorf("the CRD has %d bytes as JSON, and must stay under %d: shorten its descriptions", len(content), maxBytes)
	}
	if content, err = yaml.JSONToYAML(content); err != nil {
		return err
	}
	return os.WriteFile(args[0], content, 0o644)
}

// dropInnerDescriptions is for a part of a pod, whose fields `kubectl explain pod` describes.
func dropInnerDescriptions(schema *apiextensionsv1.JSONSchemaProps) {
	if schema.Items != nil {
		schema = schema.Items.Schema
		schema.Description = ""
	}
	for name, property := range schema.Properties {
		property.Description = ""
		dropInnerDescriptions(&property)
		schema.Properties[name] = property
	}
}

// allowScripts lets a container's arguments and values be as long as a script.
func allowScripts(schema *apiextensionsv1.JSONSchemaProps) {
	if schema.Items != nil {
		allowScripts(schema.Items.Schema)
	}
	for name, property := range schema.Properties {
		allowScripts(&property)
		switch name {
		case "value":
			property.MaxLength = new(maxMapValueLength)
		case "command", "args":
			property.Items.Schema.MaxLength = new(maxMapValueLength)
		}
		schema.Properties[name] = property
	}
}

// bound reaches into Kubernetes' own types, whose schemas admit values that Go cannot decode: an int32
// of 2^40, or the quantity 1e1.5. One such resource would stop the watch for all of them.
func bound(schema *apiextensionsv1.JSONSchemaProps, maxLength int64) {
	switch {
	case schema.XIntOrString:
		schema.MaxLength = new(maxNumberLength)
		if strings.Contains(schema.Pattern, "[KMGTPE]i") {
			schema.Pattern = quantityPattern
		} else if len(schema.XValidations) == 0 {
			schema.Minimum, schema.Maximum = new(float64(math.MinInt32)), new(float64(math.MaxInt32))
		}
	case schema.Format == "int32":
		schema.Minimum = cmp.Or(schema.Minimum, new(float64(math.MinInt32)))
		schema.Maximum = cmp.Or(schema.Maximum, new(float64(math.MaxInt32)))
	case schema.Type == "string":
		schema.MaxLength = cmp.Or(schema.MaxLength, &maxLength)
	case schema.Items != nil:
		schema.MaxItems = cmp.Or(schema.MaxItems, new(maxItems))
		bound(schema.Items.Schema, maxStringLength)
	case schema.AdditionalProperties != nil:
		schema.MaxProperties = cmp.Or(schema.MaxProperties, new(maxProperties))
		bound(schema.AdditionalProperties.Schema, maxMapValueLength)
	}
	for name, property := range schema.Properties {
		bound(&property, maxStringLength)
		schema.Properties[name] = property
	}
}
