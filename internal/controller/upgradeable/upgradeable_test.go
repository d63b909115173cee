package upgradeable_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/operator-lib/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/example/memcached-operator/internal/controller/upgradeable"
)

// storedCondition stands in for operator-lib's, which works only in a pod. test/olm runs that one.
type storedCondition struct {
	value  atomic.Pointer[metav1.Condition]
	writes atomic.Int32
}

func (s *storedCondition) Get(context.Context) (*metav1.Condition, error) { return s.value.Load(), nil }

func (s *storedCondition) Set(_ context.Context, status metav1.ConditionStatus, options ...conditions.Option) error {
	condition := &metav1.Condition{Status: status}
	for _, option := range options {
		option(condition)
	}
	s.value.Store(condition)
	s.writes.Add(1)
	return nil
}

func TestReporterWritesOnlyWhenTheAnswerChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		stored := &storedCondition{}
		stored.value.Store(&metav1.Condition{Status: metav1.ConditionTrue})
		var progressing atomic.Pointer[[]string]
		progressing.Store(&[]string{})
		go (&upgradeable.Reporter{
			Condition:   stored,
			Progressing: func(context.Context) ([]string, error) { return *progressing.Load(), nil },
		}).Run(t.Context())
		after := func(names ...string) *metav1.Condition {
			progressing.Store(&names)
			time.Sleep(time.Minute)
			return stored.value.Load()
		}

		g.Expect(after()).To(HaveField("Status", metav1.ConditionTrue))
		g.Expect(stored.writes.Load()).To(BeZero())
		g.Expect(after("shop/b", "shop/a")).To(And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", ContainSubstring("shop/a"))))
		g.Expect(after()).To(HaveField("Status", metav1.ConditionTrue))
		g.Expect(stored.writes.Load()).To(BeEquivalentTo(2))
	})
}
