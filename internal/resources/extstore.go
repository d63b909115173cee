package resources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/example/memcached-operator/internal/memcached"
)

const extstoreVolume = "extstore"

func (b *builder) extstoreSettings() *memcached.Extstore {
	if b.spec.Extstore == nil {
		return nil
	}
	return &memcached.Extstore{Path: mountRoot + "/" + extstoreVolume + "/items", VolumeBytes: b.spec.Extstore.Size.Value()}
}

func (b *builder) extstoreOnNodeDisk() bool {
	return b.spec.Extstore != nil && b.spec.Extstore.StorageClassName == ""
}

func (b *builder) validateExtstore() field.ErrorList {
	if b.spec.Extstore == nil {
		return nil
	}
	if b.settings.MaxItemBytes > memcached.MaxExtstoreItemBytes {
		return invalid(specPath.Child("maxItemSize"), b.spec.MaxItemSize.String(),
			"may be %s at most with spec.extstore: lower it", bytesQuantity(memcached.MaxExtstoreItemBytes))
	}
	limit, limited := b.spec.Resources.Limits[corev1.ResourceEphemeralStorage]
	if limited && b.extstoreOnNodeDisk() && limit.Cmp(b.spec.Extstore.Size) < 0 {
		return invalid(specPath.Child("resources", "limits", "ephemeral-storage"), limit.String(),
			"is less than spec.extstore.size, so the pod would be evicted: raise it")
	}
	return nil
}

func (b *builder) addExtstore(pod *corev1.PodSpec) {
	size := b.spec.Extstore.Size.DeepCopy()
	if b.extstoreOnNodeDisk() {
		mount(pod, extstoreVolume, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: &size}})
		// The request keeps the scheduler from promising a node's disk twice.
		resources := &pod.Containers[0].Resources
		if requested := resources.Requests[corev1.ResourceEphemeralStorage]; requested.Cmp(size) < 0 {
			resources.Requests = merged(resources.Requests, corev1.ResourceList{corev1.ResourceEphemeralStorage: size})
		}
		return
	}
	mount(pod, extstoreVolume, corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
		VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName: new(b.spec.Extstore.StorageClassName),
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		}},
	}})
}
