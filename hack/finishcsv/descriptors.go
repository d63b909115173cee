package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const ui = "urn:alm:descriptor:com.tectonic.ui:"

// widgets are for the fields that a console can show better than their type suggests.
var widgets = map[string]string{
	"size":                           ui + "podCount",
	"resources":                      ui + "resourceRequirements",
	"podTemplate":                    ui + "advanced",
	"podTemplate.serviceAccountName": "urn:alm:descriptor:io.kubernetes:ServiceAccount",
	"conditions":                     "urn:alm:descriptor:io.kubernetes.conditions",
}

// describeFields gives a descriptor to every field, from the schema, so that none is ever left out.
func describeFields(owned *operatorsv1alpha1.CRDDescription, schema *apiextensionsv1.JSONSchemaProps) {
	owned.SpecDescriptors, owned.StatusDescriptors = descriptors("", schema.Properties["spec"]), nil
	for _, descriptor := range descriptors("", schema.Properties["status"]) {
		if _, chosen := widgets[descriptor.Path]; !chosen {
			descriptor.XDescriptors = []string{"urn:alm:descriptor:text"}
		}
		owned.StatusDescriptors = append(owned.StatusDescriptors, operatorsv1alpha1.StatusDescriptor(descriptor))
	}
}

// descriptors goes two levels deep. What lies below is Kubernetes' own.
func descriptors(prefix string, parent apiextensionsv1.JSONSchemaProps) []operatorsv1alpha1.SpecDescriptor {
	var all []operatorsv1alpha1.SpecDescriptor
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, path := parent.Properties[name], prefix+name
		all = append(all, operatorsv1alpha1.SpecDescriptor{
			Path:         path,
			DisplayName:  displayName(name),
			Description:  strings.Join(strings.Fields(field.Description), " "),
			XDescriptors: widget(path, field),
		})
		if prefix == "" && name != "resources" {
			all = append(all, descriptors(path+".", field)...)
		}
	}
	return all
}

func widget(path string, field apiextensionsv1.JSONSchemaProps) []string {
	switch {
	case widgets[path] != "":
		return []string{widgets[path]}
	case strings.HasSuffix(strings.ToLower(path), "secretname"):
		return []string{"urn:alm:descriptor:io.kubernetes:Secret"}
	case field.Type == "boolean":
		return []string{ui + "booleanSwitch"}
	case field.Type == "integer":
		return []string{ui + "number"}
	case field.Type == "string" || field.XIntOrString:
		return []string{ui + "text"}
	}
	return nil
}

var wordStart = regexp.MustCompile(`([a-zA-Z])([A-Z][a-z])|([a-z])([A-Z])`)

func displayName(field string) string {
	if field == "tls" {
		return "TLS"
	}
	words := wordStart.ReplaceAllString(field, "$1$3 $2$4")
	return strings.ToUpper(words[:1]) + words[1:]
}
