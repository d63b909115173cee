package resources

import (
	"regexp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/memcached"
)

// Copies is how many pods a spec asks for each member.
func Copies(owner *cachev1alpha1.Memcached) int32 {
	if owner.Spec.Router == nil {
		return 1
	}
	return ptr.Deref(owner.Spec.Router.Copies, 1)
}

// copies waits for the end of an update from 0.2.0, whose pods cannot be followers, and for that of a conversion.
func (b *builder) copies() int32 {
	if Copies(b.owner) == 1 || b.isUpdating() || b.conversion != nil {
		return 1
	}
	return Copies(b.owner)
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
