package resources

import (
	"regexp"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/table"
)

// What the table takes from the spec is on the members' Deployment, and not in its pods. So a change replaces no
// pod, comes in one write with the number of pods, and is held back whenever that is.
const (
	copiesAnnotation  = "cache.example.com/copies"
	timeoutAnnotation = "cache.example.com/timeout"
)

// Copies is how many pods a spec asks for each member.
func Copies(owner *cachev1alpha1.Memcached) int32 {
	if owner.Spec.Router == nil {
		return 1
	}
	return ptr.Deref(owner.Spec.Router.Copies, 1)
}

// copies waits for the end of an update from 0.2.0, whose pods cannot be followers.
func (b *builder) copies() int32 {
	if Copies(b.owner) == 1 || b.isUpdating() {
		return 1
	}
	return Copies(b.owner)
}

func (b *builder) recordSettings(deployment *appsv1.Deployment) {
	if copies := b.copies(); copies > 1 {
		*deployment.Spec.Replicas *= copies
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, copiesAnnotation, strconv.Itoa(int(copies)))
	}
	if b.isPerNode() {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, perNodeAnnotation, "true")
	}
	if timeout := b.spec.Router.Timeout; timeout != nil {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, timeoutAnnotation, timeout.Duration.String())
	}
}

// RunningSettings are those of a live Deployment, which may be nil.
func RunningSettings(live *appsv1.Deployment) table.Settings {
	if live == nil {
		return table.Settings{Copies: 1}
	}
	copies, _ := strconv.Atoi(live.Annotations[copiesAnnotation])
	timeout, _ := time.ParseDuration(live.Annotations[timeoutAnnotation])
	return table.Settings{Copies: max(1, copies), Timeout: max(0, timeout)}
}

// TooOldForCopies is what users are told to do about such a memcached.
const TooOldForCopies = "needs memcached " + memcached.OldestForCopies + " or later: change spec.image, or set it to 1"

var releaseTag = regexp.MustCompile(`:(1\.6\.\d+)[^/:@]*(@|$)`)

// validateCopies goes by an image's tag, where that names a release. Any other image is found out once it runs.
func (b *builder) validateCopies() field.ErrorList {
	tag := releaseTag.FindStringSubmatch(b.spec.Image)
	if copies := Copies(b.owner); copies > 1 && tag != nil && !memcached.IsAtLeast(tag[1], memcached.OldestForCopies) {
		return field.ErrorList{field.Invalid(specPath.Child("router", "copies"), copies, TooOldForCopies)}
	}
	return nil
}

// ScaleSelector matches one pod of each member, since an autoscaler takes the number of pods for the size.
func ScaleSelector(owner *cachev1alpha1.Memcached, live *appsv1.Deployment) map[string]string {
	selector := ServerSelector(owner).MatchLabels
	if RunningSettings(live).Copies > 1 {
		selector[cachev1alpha1.RoleLabel] = string(cachev1alpha1.RolePrimary)
	}
	return selector
}
