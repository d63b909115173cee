package monitoring_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

var _ = DescribeTable("Argo CD's health check, in the interpreter that Argo CD uses",
	func(status, health string) {
		var config corev1.ConfigMap
		Expect(yaml.UnmarshalStrict(readFile("config", "argocd", "argocd-cm.yaml"), &config)).To(Succeed())
		interpreter := lua.NewState()
		defer interpreter.Close()
		Expect(interpreter.DoString("obj = {metadata = {generation = 2}, status = " + status + "}")).To(Succeed())
		Expect(interpreter.DoString(config.Data["resource.customizations.health.cache.example.com_Memcached"])).To(Succeed())
		Expect(interpreter.GetField(interpreter.Get(-1), "status").String()).To(Equal(health))
	},
	Entry("with no status", "nil", "Progressing"),
	Entry("with an old status", `{observedGeneration = 1, conditions = {{type = "Ready", status = "True"}}}`, "Progressing"),
	Entry("when ready", `{observedGeneration = 2, conditions = {{type = "Ready", status = "True"}}}`, "Healthy"),
	Entry("when rolling", `{observedGeneration = 2, conditions = {{type = "Ready", status = "False", reason = "RollingOut"}}}`, "Progressing"),
	Entry("when paused", `{observedGeneration = 2, conditions = {{type = "Ready", status = "False", reason = "Paused"}}}`, "Suspended"),
	Entry("when degraded", `{observedGeneration = 2, conditions = {{type = "Ready", status = "False"}, {type = "Degraded", status = "True"}}}`, "Degraded"),
)
