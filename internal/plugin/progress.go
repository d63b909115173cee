package plugin

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// progress is how a rollout stands, in a line for each member, other pod and router, and one each for its move and what it waits for.
type progress []string

func progressOf(cache snapshot) (lines progress) {
	report := cache.outline()
	for _, row := range report.Members {
		line := fmt.Sprintf("pod %s: %s", row.Pod, row.State)
		switch {
		case row.Index != nil && row.Pod == "":
			line = fmt.Sprintf("member %d: %s", *row.Index, row.State)
		case row.Index != nil:
			line = fmt.Sprintf("member %d, %s", *row.Index, line)
		}
		if row.LastOutcome != nil && row.State == string(cachev1alpha1.MemberServing) {
			line += "; " + describeOutcome(row.LastOutcome)
		}
		lines = append(lines, line)
	}
	for _, row := range report.Routers {
		lines = append(lines, fmt.Sprintf("router %s: %s", row.Pod, row.State))
	}
	if report.Router != nil && report.Router.Move != nil {
		lines = append(lines, "move: "+describeMove(report.Router.Move))
	}
	if ready := meta.FindStatusCondition(report.Conditions, cachev1alpha1.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
		lines = append(lines, ready.Message)
	}
	return append(lines, report.Warnings...)
}

// since returns the lines that are new.
func (p progress) since(earlier progress) []string {
	return slices.DeleteFunc(slices.Clone(p), func(line string) bool { return slices.Contains(earlier, line) })
}
