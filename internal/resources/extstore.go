package resources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/example/memcached-operator/internal/memcached"
)

const extstoreVolume = "extstore"

func (c *Cache) extstoreSettings() *memcached.Extstore {
	if c.spec.Extstore == nil {
		return nil
	}
	return &memcached.Extstore{Path: mountRoot + "/" + extstoreVolume + "/items", VolumeBytes: c.spec.Extstore.Size.Value()}
}

func (c *Cache) extstoreOnNodeDisk() bool {
	return c.spec.Extstore != nil && c.spec.Extstore.StorageClassName == ""
}

func (c *Cache) validateExtstore() field.ErrorList {
	if c.spec.Extstore == nil {
		return nil
	}
	if c.settings.MaxItemBytes > memcached.MaxExtstoreItemBytes {
		return invalid(specPath.Child("maxItemSize"), c.spec.MaxItemSize.String(),
			"may be %s at most with spec.extstore: lower it", bytesQuantity(memcached.MaxExtstoreItemBytes))
	}
	limit, limited := c.spec.Resources.Limits[corev1.ResourceEphemeralStorage]
	if limited && c.extstoreOnNodeDisk() && limit.Cmp(c.spec.Extstore.Size) < 0 {
		return invalid(specPath.Child("resources", "limits", "ephemeral-storage"), limit.String(),
			"is less than spec.extstore.size, so the pod would be evicted: raise it")
	}
	return nil
}

func (c *Cache) addExtstore(pod *corev1.PodSpec) {
	size := c.spec.Extstore.Size.DeepCopy()
	if c.extstoreOnNodeDisk() {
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
			StorageClassName: new(c.spec.Extstore.StorageClassName),
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		}},
	}})
	if pod.SecurityContext.FSGroup == nil && !c.env.AssignsUIDs {
		pod.SecurityContext.FSGroup = new(memcacheID)
	}
}
