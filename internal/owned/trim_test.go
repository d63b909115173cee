package owned

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestOwned(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Owned")
}

var _ = Describe("Trimming managedFields", func() {
	manager := NewManager(Settings{Name: "ours"})
	appliedFor := func(owner types.UID) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{
			OwnerReferences: []metav1.OwnerReference{{UID: owner, Controller: new(true)}},
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "other"}, {
				Manager: "ours", Operation: metav1.ManagedFieldsOperationApply,
				FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:ownerReferences":{"k:{\"uid\":\"` + string(owner) + `\"}":{}}}}`),
			}},
		}}
	}

	It("leaves objects of different owners one copy of their fields", func() {
		first, second := appliedFor("first"), appliedFor("second")
		manager.TrimManagedFields(first)
		manager.TrimManagedFields(second)
		Expect(first.ManagedFields).To(ConsistOf(HaveField("FieldsV1", BeIdenticalTo(second.ManagedFields[0].FieldsV1))))
	})

	It("loses nothing that a Set reads, however often an informer repeats it", func() {
		whole, trimmed := appliedFor("first"), appliedFor("first")
		expected, _ := manager.matchOf(whole, "digest")
		for range 2 {
			manager.TrimManagedFields(trimmed)
			Expect(withController(manager.appliedFields(trimmed), trimmed)).To(Equal(manager.appliedFields(whole)))
			Expect(json.Marshal(trimmed)).Error().NotTo(HaveOccurred())
			found, _ := manager.matchOf(trimmed, "digest")
			Expect(found).To(Equal(expected))
		}
	})
})
