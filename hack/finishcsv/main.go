// finishcsv completes the ClusterServiceVersion that operator-sdk generates, and makes it reproducible.
package main

import (
	"cmp"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	csvFile = "memcached-operator.clusterserviceversion.yaml"
	crdFile = "cache.example.com_memcacheds.yaml"
)

// manifest is a CSV without its status.
type manifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              operatorsv1alpha1.ClusterServiceVersionSpec `json:"spec"`
}

func main() {
	manifests := flag.String("manifests", "bundle/manifests", "The bundle's manifests.")
	previous := flag.String("previous", "", "The version that this one replaces, if there is one.")
	flag.Parse()
	if err := finish(*manifests, *previous); err != nil {
		log.Fatal(err)
	}
}

func finish(manifests, previous string) error {
	csv, csvErr := read[manifest](filepath.Join(manifests, csvFile))
	base, baseErr := read[manifest](filepath.Join("config", "manifests", "bases", csvFile))
	crd, crdErr := read[apiextensionsv1.CustomResourceDefinition](filepath.Join(manifests, crdFile))
	icon, iconErr := os.ReadFile(filepath.Join("docs", "icon.svg"))
	if err := errors.Join(csvErr, baseErr, crdErr, iconErr); err != nil {
		return err
	}

	// The SDK writes the time of its run.
	csv.Annotations["createdAt"] = base.Annotations["createdAt"]
	csv.Spec.Icon = []operatorsv1alpha1.Icon{{Data: base64.StdEncoding.EncodeToString(icon), MediaType: "image/svg+xml"}}
	describeFields(&csv.Spec.CustomResourceDefinitions.Owned[0], crd.Spec.Versions[0].Schema.OpenAPIV3Schema)

	// Any earlier release may be upgraded from directly, since every release opens what they stored.
	csv.Annotations["olm.skipRange"] = fmt.Sprintf(">=0.0.0 <%s", csv.Spec.Version)
	if previous != "" {
		csv.Spec.Replaces = "memcached-operator.v" + previous
	}

	image := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec.Containers[0].Image
	csv.Annotations["containerImage"] = image
	if !slices.ContainsFunc(csv.Spec.RelatedImages, func(related operatorsv1alpha1.RelatedImage) bool { return related.Image == image }) {
		csv.Spec.RelatedImages = append(csv.Spec.RelatedImages, operatorsv1alpha1.RelatedImage{Name: "manager", Image: image})
	}
	slices.SortFunc(csv.Spec.RelatedImages, func(a, b operatorsv1alpha1.RelatedImage) int { return cmp.Compare(a.Name, b.Name) })

	content, err := yaml.Marshal(csv)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(manifests, csvFile), content, 0o644)
}

func read[T any](path string) (*T, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	object := new(T)
	if err := yaml.Unmarshal(content, object); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return object, nil
}
