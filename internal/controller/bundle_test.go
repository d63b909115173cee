package controller_test

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/api/pkg/validation"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/version"
	celenvironment "k8s.io/apiserver/pkg/cel/environment"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

func celRules(schema apiextensionsv1.JSONSchemaProps) []string {
	var rules []string
	for _, rule := range schema.XValidations {
		rules = append(rules, rule.Rule)
	}
	for _, property := range schema.Properties {
		rules = append(rules, celRules(property)...)
	}
	if schema.Items != nil {
		rules = append(rules, celRules(*schema.Items.Schema)...)
	}
	return rules
}

var _ = Describe("The bundle", func() {
	var bundle *manifests.Bundle
	var strategy operatorsv1alpha1.StrategyDetailsDeployment
	var schema *apiextensionsv1.JSONSchemaProps

	BeforeEach(func() {
		var err error
		bundle, err = manifests.GetBundleFromDir(Path("bundle"))
		Expect(err).NotTo(HaveOccurred())
		strategy = bundle.CSV.Spec.InstallStrategy.StrategySpec
		schema = bundle.V1CRDs[0].Spec.Versions[0].Schema.OpenAPIV3Schema
	})

	It("passes the validators with no error and no warning", func() {
		validators := validation.DefaultBundleValidators.WithValidators(
			validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator, validation.StandardCategoriesValidator,
			validation.GoodPracticesValidator, validation.AlphaDeprecatedAPIsValidator)
		Expect(validators.Validate(bundle.ObjectsToValidate()...)).To(HaveEach(And(HaveField("Errors", BeEmpty()), HaveField("Warnings", BeEmpty()))))
	})

	It("describes every field", func() {
		owned := bundle.CSV.Spec.CustomResourceDefinitions.Owned[0]
		described := func(path string) OmegaMatcher {
			return ContainElement(And(HaveField("Path", path), HaveField("Description", Not(BeEmpty()))))
		}
		for name, field := range schema.Properties["spec"].Properties {
			Expect(owned.SpecDescriptors).To(described(name))
			for _, inner := range slices.Collect(maps.Keys(field.Properties)) {
				if name != "resources" {
					Expect(owned.SpecDescriptors).To(described(name + "." + inner))
				}
			}
		}
		for name := range schema.Properties["status"].Properties {
			Expect(owned.StatusDescriptors).To(described(name))
		}
	})

	It("has validation rules that compile on its minKubeVersion", func() {
		// An API server takes new rules only if the release before it could evaluate them.
		previous := version.MustParse(bundle.CSV.Spec.MinKubeVersion).SubtractMinor(1)
		environment, err := celenvironment.MustBaseEnvSet(previous).NewExpressionsEnv().Extend(cel.Variable("self", cel.DynType), cel.Variable("oldSelf", cel.DynType))
		Expect(err).NotTo(HaveOccurred())
		Expect(celRules(*schema)).To(HaveEach(WithTransform(func(rule string) error {
			_, issues := environment.Compile(rule)
			return issues.Err()
		}, Succeed())))
	})

	It("follows the OperatorGroup in all four install modes", func() {
		Expect(bundle.CSV.Spec.InstallModes).To(And(HaveLen(4), HaveEach(HaveField("Supported", true))))
		Expect(strategy.DeploymentSpecs[0].Spec.Template.Spec.Containers[0].Env).To(ContainElement(And(
			HaveField("Name", "WATCH_NAMESPACE"), HaveField("ValueFrom.FieldRef.FieldPath", "metadata.annotations['olm.targetNamespaces']"))))
	})

	It("runs a standby, with a budget", func() {
		Expect(strategy.DeploymentSpecs[0].Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
		Expect(bundle.Objects).To(ContainElement(HaveField("GetKind()", "PodDisruptionBudget")))
	})

	It("asks for no more across the cluster than nodes and the two reviews", func() {
		Expect(strategy.ClusterPermissions).To(ConsistOf(HaveField("Rules", ConsistOf(
			rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "list", "watch"}},
			rbacv1.PolicyRule{APIGroups: []string{"authentication.k8s.io"}, Resources: []string{"tokenreviews"}, Verbs: []string{"create"}},
			rbacv1.PolicyRule{APIGroups: []string{"authorization.k8s.io"}, Resources: []string{"subjectaccessreviews"}, Verbs: []string{"create"}},
		))))
	})

	It("gives the operator enough rights to serve its examples, take over, repair and let go", func() {
		namespace := NewNamespace()
		grant("csv", namespace, strategy.Permissions[0].Rules)
		tutorial, _ := LeaveTutorialObjects(namespace, "tutorial", "memcached", map[string]string{"app": "memcached"})
		running := launch{namespaces: namespace, config: configFor("csv"), flags: []string{
			"--leader-elect", "--leader-election-mode=lease", "--leader-election-namespace=" + namespace,
		}}.start()

		var examples []*cachev1alpha1.Memcached
		Expect(json.Unmarshal([]byte(bundle.CSV.Annotations["alm-examples"]), &examples)).To(Succeed())
		Expect(examples).NotTo(BeEmpty())
		for _, example := range examples {
			example.Namespace = namespace
			CreateWithSecrets(example)
		}
		for _, cache := range append(examples, tutorial) {
			Eventually(Live(cache)).Should(BeApplied())
			change(cache, "{deletionProtection: true, size: 1, networkPolicy: null, stableAddresses: false, handover: null}")
			Delete(ServiceOf(cache))
			Get(ServiceOf(cache))
			Delete(cache)
			PatchSpec(cache, "deletionProtection: false")
			Eventually(IsGone(cache)).Should(BeTrue())
		}
		Eventually(EventsOf(tutorial)).Should(ContainElement(HavePrefix("Adopted")))
		Expect(running.refusals()).To(BeEmpty())
	})
})
