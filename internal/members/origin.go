package members

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// Origin tells a cache from an earlier one of the same name, whose pods have the same labels.
type Origin struct {
	Memcached, Deployment types.UID
}

// Record is a claimed pod's OriginAnnotation. It has the pod's own UID, since a restore copies annotations.
func (o Origin) Record(pod *corev1.Pod) string {
	return strings.Join([]string{string(pod.UID), string(o.Memcached), string(o.Deployment)}, ",")
}

// IsLeftover is true of a pod that another Memcached claimed, for another Deployment. Either alone is the
// same cache still: an orphaned Deployment that was adopted, or a deleted one that was put back.
func (o Origin) IsLeftover(pod *corev1.Pod) bool {
	uids := strings.Split(pod.Annotations[cachev1alpha1.OriginAnnotation], ",")
	return len(uids) == 3 && uids[0] == string(pod.UID) && uids[1] != string(o.Memcached) && uids[2] != string(o.Deployment)
}
