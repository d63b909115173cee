package resources

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
)

// revision is a version of the pod template. Upgrading the operator restarts no cache, so a Deployment
// keeps its revision until its pods change for another reason, and then takes the newest.
type revision int

// Revision 1 is what podTemplate returns, and each later one is a change to the one before. None may
// change once it is released: each has its golden files.
var laterRevisions = [...]func(*builder, *appsv1.Deployment){(*builder).revision2, (*builder).revision3}

const (
	// frozenRevision is that of release 0.2.0. The next changed nothing for a cache with neither routers nor handover.
	frozenRevision revision = 2
	lastRevision   revision = 3
)

func newestRevision(owner *cachev1alpha1.Memcached) revision {
	if HasKeys(owner) {
		return lastRevision
	}
	return frozenRevision
}

// MakesFrozenPods is true of a routed cache's Deployment that is as 0.2.0 made it.
func MakesFrozenPods(live *appsv1.Deployment) bool {
	return revisionOf(recordsOf(live)) <= frozenRevision
}

// IsFrozen is true of a routed cache's pod that is of 0.2.0.
func IsFrozen(pod metav1.Object) bool {
	return revisionOf(pod.GetAnnotations()) <= frozenRevision
}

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
	return min(max(1, revision(recorded)), lastRevision)
}

// tier is one of a cache's Deployments. live may be nil, and build leaves default images blank.
type tier struct {
	live  *appsv1.Deployment
	build func(revision, map[string]string) *appsv1.Deployment
}

// at builds the tier at a revision, and reports whether that gives the pods that it has, if it has any.
func (t tier) at(revision revision) (_ *appsv1.Deployment, keepsPods bool) {
	records := recordsOf(t.live)
	deployment := t.build(revision, records)
	digest := Digest(deployment.Spec.Template)
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, templateAnnotation, digest)
	return deployment, cmp.Or(records[templateAnnotation], digest) == digest
}

// keepingPods builds a Deployment with the live one's revision and default images, as long as that gives
// the same pods, and otherwise with the newest.
func (b *builder) keepingPods(t tier) *appsv1.Deployment {
	records, newest := recordsOf(t.live), newestRevision(b.owner)
	if frozen := b.frozenRecords(); frozen != nil {
		deployment, _ := t.at(frozenRevision)
		b.fillImages(deployment, merged(frozen, records))
		return deployment
	}
	if kept := min(revisionOf(records), newest); records != nil && (!b.isRouted() || kept > frozenRevision) {
		if deployment, keepsPods := t.at(kept); keepsPods {
			b.fillImages(deployment, records)
			return deployment
		}
	}
	deployment, _ := t.at(newest)
	b.fillImages(deployment, nil)
	return deployment
}

// frozenRecords is nil unless a routed cache is to stay as 0.2.0 made it. Its routers and members work only
// with each other, so a change to either tier updates both, and one that is missing gets the other's image.
func (b *builder) frozenRecords() (images map[string]string) {
	if !b.isRouted() || b.needsNewPods() {
		return nil
	}
	for _, t := range []tier{{b.live.Deployment, b.deploymentAt}, {b.live.Routers, b.routerDeploymentAt}} {
		records := recordsOf(t.live)
		if records == nil {
			continue
		}
		if _, keepsPods := t.at(frozenRevision); revisionOf(records) > frozenRevision || !keepsPods {
			return nil
		}
		const agent, router = defaultImagePrefix + agentContainerName, defaultImagePrefix + cachev1alpha1.RouterContainerName
		image := cmp.Or(records[agent], records[router])
		images = map[string]string{agent: image, router: image}
	}
	return images
}

// needsNewPods is true of a routed cache's spec that has anything which the pods of 0.2.0 cannot do.
func (b *builder) needsNewPods() bool {
	return Copies(b.owner) > 1 || b.spec.Router.Timeout != nil || b.isPerNode() || b.spec.Import != nil ||
		HasOptionalLogin(b.spec) || HasOptionalTLS(b.spec) || len(usersOf(b.spec)) > 0
}

// isUpdating is true while a routed cache has members of 0.2.0 that are to be replaced.
func (b *builder) isUpdating() bool {
	return b.isRouted() && b.frozenRecords() == nil && b.live.hasFrozenMembers()
}

func (l Live) hasFrozenMembers() bool {
	return slices.ContainsFunc(l.Pods, func(pod corev1.Pod) bool {
		return IsFrozen(&pod) && !IsUnrouted(&pod) && !podstate.HasEnded(&pod)
	})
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
func (e Environment) WaitingUpdate(owner *cachev1alpha1.Memcached, live *appsv1.Deployment) (update Update) {
	if live == nil || live.Annotations[templateAnnotation] == "" {
		return update
	}
	update.Images = e.waitingImages(live)
	newest := newestRevision(owner)
	if kept := revisionOf(live.Annotations); kept < newest {
		update.Revision = fmt.Sprintf("pod revision %d (in place of %d)", newest, kept)
	}
	return update
}
