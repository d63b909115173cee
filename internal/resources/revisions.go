package resources

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// revision is a version of the pod template. Upgrading the operator restarts no cache, so a Deployment
// keeps its revision until its pods change for another reason, and then takes the newest.
type revision int

// Revision 1 is what podTemplate returns, and each later one is a change to the one before. None may
// change once it is released: each has its golden files.
var laterRevisions = [...]func(*builder, *appsv1.Deployment){(*builder).revision2}

const newestRevision = revision(1 + len(laterRevisions))

const (
	// revisionAnnotation is on a Deployment of any revision but the first, and on its pods.
	revisionAnnotation = "cache.example.com/pod-revision"
	// templateAnnotation is a digest of the pod template with its default images left blank. It tells
	// whether a spec still gives the same pods.
	templateAnnotation = "cache.example.com/template"
)

// recordsOf returns a Deployment's annotations. It fills gaps from the pod template, so that repairing
// annotations that were removed restarts nothing. live may be nil, or a tutorial operator's, and then has none.
func recordsOf(live *appsv1.Deployment) map[string]string {
	if live == nil || live.Annotations[templateAnnotation] == "" && live.Spec.Template.Annotations[cachev1alpha1.NameAnnotation] == "" {
		return nil
	}
	template, images := &live.Spec.Template, map[string]string{}
	for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
		images[defaultImagePrefix+container.Name] = container.Image
	}
	return merged(template.Annotations, images, live.Annotations)
}

func revisionOf(records map[string]string) revision {
	recorded, err := strconv.Atoi(records[revisionAnnotation])
	if err != nil {
		return 1
	}
	// After a downgrade of the operator, the record may be of a revision that it does not know.
	return min(max(1, revision(recorded)), newestRevision)
}

// keepingPods builds a Deployment with the live one's revision and default images, as long as that gives
// the same pods, and otherwise with the newest. build leaves default images blank.
func (b *builder) keepingPods(live *appsv1.Deployment, build func(revision, map[string]string) *appsv1.Deployment) (deployment *appsv1.Deployment) {
	records := recordsOf(live)
	for _, revision := range slices.Compact([]revision{revisionOf(records), newestRevision}) {
		if records == nil && revision != newestRevision {
			continue
		}
		deployment = build(revision, records)
		digest := Digest(deployment.Spec.Template)
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, templateAnnotation, digest)
		if cmp.Or(records[templateAnnotation], digest) == digest {
			b.fillImages(deployment, records)
			return deployment
		}
	}
	b.fillImages(deployment, nil)
	return deployment
}

// revise takes a Deployment from revision 1 to another.
func (b *builder) revise(deployment *appsv1.Deployment, to revision) {
	for _, change := range laterRevisions[:to-1] {
		change(b, deployment)
		recordRevision(deployment, to)
	}
}

func recordRevision(deployment *appsv1.Deployment, revision revision) {
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, revisionAnnotation, strconv.Itoa(int(revision)))
	deployment.Spec.Template.Annotations[revisionAnnotation] = strconv.Itoa(int(revision))
}

// Update is what a Deployment will take when its pods next change.
type Update struct {
	// Images describes each default image that is newer than the Deployment's.
	Images []string
	// Revision describes a newer pod revision, or is "".
	Revision string
}

// WaitingUpdate returns what live, which may be nil, has yet to take.
func (e Environment) WaitingUpdate(live *appsv1.Deployment) (update Update) {
	if live == nil || live.Annotations[templateAnnotation] == "" {
		return update
	}
	update.Images = e.waitingImages(live)
	if kept := revisionOf(live.Annotations); kept < newestRevision {
		update.Revision = fmt.Sprintf("pod revision %d (in place of %d)", newestRevision, kept)
	}
	return update
}
