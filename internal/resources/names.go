package resources

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// PortName is the name of the cache port, on pods and Services alike.
const PortName = "memcached"

// Selector matches the pods and the objects of one cache.
func Selector(owner *cachev1alpha1.Memcached) map[string]string {
	return map[string]string{cachev1alpha1.CacheLabel: LabelValue(owner.Name)}
}

func (b *builder) labelSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: Selector(b.owner)}
}

func (b *builder) labels() map[string]string {
	return merged(Selector(b.owner), map[string]string{
		"app.kubernetes.io/name":       "memcached",
		"app.kubernetes.io/instance":   LabelValue(b.owner.Name),
		"app.kubernetes.io/managed-by": "memcached-operator",
	})
}

// objectMeta is the metadata of an owned object, with what the user adds to it.
func (b *builder) objectMeta(name string, added cachev1alpha1.Metadata) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:        name,
		Namespace:   b.owner.Namespace,
		Labels:      merged(withoutOwnKeys(added.Labels), b.labels()),
		Annotations: withoutOwnKeys(added.Annotations),
		OwnerReferences: []metav1.OwnerReference{
			*metav1.NewControllerRef(b.owner, cachev1alpha1.GroupVersion.WithKind(cachev1alpha1.Kind)),
		},
	}
}

// withoutOwnKeys keeps a user's metadata from passing for the operator's, which pairing goes by.
func withoutOwnKeys(metadata map[string]string) map[string]string {
	kept := maps.Clone(metadata)
	maps.DeleteFunc(kept, func(key, _ string) bool { return slices.Contains(ownKeys, key) })
	return kept
}

var ownKeys = []string{
	cachev1alpha1.MemberLabel, cachev1alpha1.PodLabel, cachev1alpha1.AssignmentAnnotation, cachev1alpha1.HandoverAnnotation,
	cachev1alpha1.ServingLabel, cachev1alpha1.OriginAnnotation, cachev1alpha1.SuccessorAnnotation, cachev1alpha1.ControlAnnotation,
	cachev1alpha1.GivenUpAnnotation, cachev1alpha1.StoppedAnnotation, cachev1alpha1.EndedByNodeAnnotation,
	cachev1alpha1.EpochAnnotation, cachev1alpha1.ComponentLabel, cachev1alpha1.RoleLabel, demandsAnnotation,
}

// LabelValue is the value of CacheLabel for a Memcached of this name.
func LabelValue(name string) string {
	if len(validation.IsValidLabelValue(name)) == 0 {
		return name
	}
	return derivedName(name, "")
}

// serviceName is name+suffix where that is a valid name for a Service.
func serviceName(name, suffix string) string {
	if len(validation.IsDNS1035Label(name+suffix)) == 0 {
		return name + suffix
	}
	return derivedName(name, suffix)
}

// objectName is name+suffix where that is not too long for an object.
func objectName(name, suffix string) string {
	if len(name+suffix) <= validation.DNS1123SubdomainMaxLength {
		return name + suffix
	}
	return derivedName(name, suffix)
}

// derivedName is a DNS label that recalls name and, through a hash, differs for each name.
func derivedName(name, suffix string) string {
	tail := "-" + Digest(name)[:10] + suffix
	head := strings.ReplaceAll(name, ".", "-")
	if head[0] < 'a' {
		head = "mc-" + head
	}
	return head[:min(len(head), validation.DNS1035LabelMaxLength-len(tail))] + tail
}

func (e Environment) serviceHost(service, namespace string) string {
	return fmt.Sprintf("%s.%s.svc.%s", service, namespace, e.ClusterDomain)
}

// Digest is a short, stable hash of a value's JSON form.
func Digest[T any](value T) string {
	sum := sha256.Sum256(mustMarshal(value))
	return hex.EncodeToString(sum[:10])
}

// mustMarshal is for API types and plain data, which always encode.
func mustMarshal[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// merged returns a new map in which later layers win.
func merged[M ~map[K]V, K comparable, V any](layers ...M) M {
	result := M{}
	for _, layer := range layers {
		maps.Copy(result, layer)
	}
	return result
}

// CouldBeOf is true of an object that has a cache's label, and a name that some spec would give it. A
// user's renamed copy has only the label.
func CouldBeOf(owner *cachev1alpha1.Memcached, object Object) bool {
	names := []string{owner.Name, RouterName(owner), TableName(owner)}
	switch object.(type) {
	case *corev1.Secret:
		names = []string{BindingName(owner), KeysName(owner), HandoverKeysName(owner)}
	case *corev1.Service:
		names = []string{
			ServiceName(owner), ConvertedServiceName(owner), membersServiceName(owner), metricsServiceName(owner), peersServiceName(owner),
			serviceName(owner.Name, "-member-"+object.GetLabels()[cachev1alpha1.MemberLabel]),
		}
	case *discoveryv1.EndpointSlice, *LegacyEndpoints:
		names = []string{membersServiceName(owner)}
	}
	return object.GetLabels()[cachev1alpha1.CacheLabel] == LabelValue(owner.Name) && slices.Contains(names, object.GetName())
}

// IsMainContainer is true of the container that runs memcached or a router, as against a sidecar.
func IsMainContainer(name string) bool {
	return name == cachev1alpha1.ContainerName || name == cachev1alpha1.RouterContainerName
}

// RunningSidecars names a pod's other containers that run, whether they are from the spec or were injected.
func RunningSidecars(pod *corev1.Pod) (names []string) {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if IsSidecar(container.Name) && container.State.Running != nil {
			names = append(names, container.Name)
		}
	}
	return names
}

// IsSidecar is true of a container that is not the operator's.
func IsSidecar(name string) bool {
	return !slices.Contains(ownContainers, name)
}
