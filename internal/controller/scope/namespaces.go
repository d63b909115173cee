// Package scope decides which namespaces the operator serves, and keeps a cache for each.
package scope

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// EnvVar lists the namespaces to serve.
const EnvVar = "WATCH_NAMESPACE"

// Parse reads the value of WATCH_NAMESPACE. A blank one gives metav1.NamespaceAll alone. Nothing
// else does, so a stray comma never widens the scope to the whole cluster.
func Parse(value string) ([]string, error) {
	if strings.Trim(value, " \t\r\n\"'") == "" {
		return []string{metav1.NamespaceAll}, nil
	}
	names := strings.FieldsFunc(strings.ToLower(value), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`,;"'[]`, r)
	})
	if len(names) == 0 {
		return nil, fmt.Errorf("%s=%q names no namespace: list some, or leave it empty for the whole cluster", EnvVar, value)
	}
	for _, name := range names {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("%s: %q is no namespace's name: list names with commas between them, "+
				"or leave it empty for the whole cluster", EnvVar, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
