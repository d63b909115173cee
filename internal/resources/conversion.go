package resources

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
)

// A running cache that is given a router imports from its own pods. Its Deployment starts all the members beside them,
// and ends no old pod until the members' gates open, which they do when the import is over.

const (
	// conversionAnnotation, on the Deployment, is a conversion.
	conversionAnnotation = "cache.example.com/conversion"
	// convertedAnnotation stays after that. A Service cannot stop being headless, so such a cache's routers have another.
	convertedAnnotation = "cache.example.com/converted"
)

// conversion is what the old pods were, since the spec and the Deployment no longer tell.
type conversion struct {
	Size int32 `json:"size"`
	Port int32 `json:"port"`
	// Template is their label pod-template-hash.
	Template    string                   `json:"template"`
	IsDirect    bool                     `json:"isDirect,omitempty"`
	Login       cachev1alpha1.SecretName `json:"login,omitempty"`
	Certificate cachev1alpha1.SecretName `json:"certificate,omitempty"`

	// IsManual is set once the spec has had an import, whose removal then ends it.
	IsManual bool `json:"isManual,omitempty"`
	// HasGivenName is set once the cache's own Service lists the routers.
	HasGivenName bool `json:"hasGivenName,omitempty"`
	IsOver       bool `json:"isOver,omitempty"`
}

// endsByItself is true where the cache's one old address can be given to the routers.
func (c *conversion) endsByItself() bool { return !c.IsManual && !c.IsDirect && c.Size == 1 }

func recordedConversion(live *appsv1.Deployment) *conversion {
	if live == nil {
		return nil
	}
	return decode[conversion]([]byte(live.Annotations[conversionAnnotation]))
}

// IsConverting is true of a Deployment, which may be nil, that keeps its old pods for an import.
func IsConverting(live *appsv1.Deployment) bool {
	c := recordedConversion(live)
	return c != nil && !c.IsOver
}

// RecordsConversion stays true after IsConverting, until the old pods have gone.
func RecordsConversion(live *appsv1.Deployment) bool {
	return recordedConversion(live) != nil
}

// IsUnrouted is true of a pod that was made for a cache with no router.
func IsUnrouted(pod metav1.Object) bool {
	annotations := pod.GetAnnotations()
	return annotations[cachev1alpha1.ControlAnnotation] == "" || annotations[cachev1alpha1.HandoverAnnotation] != ""
}

func (l Live) unroutedPods() (pods []*corev1.Pod) {
	for i := range l.Pods {
		if pod := &l.Pods[i]; IsUnrouted(pod) && podstate.IsLive(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// conversionOf is nil unless the cache has both a router and pods from before.
func conversionOf(owner *cachev1alpha1.Memcached, live Live) *conversion {
	c, old := recordedConversion(live.Deployment), live.unroutedPods()
	switch {
	case owner.Spec.Router == nil || (c == nil || c.IsOver) && len(old) == 0:
		return nil
	case c != nil:
	case recordsOf(live.Deployment) == nil || HasRoutedMembers(owner, live.Deployment):
		return nil
	default:
		mounted := mountedBy(live.Deployment)
		c = &conversion{
			Size: RunningSize(live.Deployment), Port: AccessTo(old[0]).Port, Template: old[0].Labels[appsv1.DefaultDeploymentUniqueLabelKey],
			IsDirect: len(live.Deployment.Spec.Template.Spec.ReadinessGates) > 0, Login: mounted.login, Certificate: mounted.certificate,
		}
	}
	c.IsManual = c.IsManual || owner.Spec.Import != nil
	isAutomatic := c.endsByItself() && live.isImporting()
	c.IsOver = c.IsOver || c.IsManual && owner.Spec.Import == nil || isAutomatic && live.Table.Import.Deserted
	c.HasGivenName = c.HasGivenName || c.IsOver || isAutomatic
	return c
}

// isImporting is true once a router can serve from the old servers.
func (l Live) isImporting() bool {
	return l.Table != nil && l.Table.Import != nil && l.Table.Placement.Count() > 0 &&
		slices.ContainsFunc(l.RouterPods, func(pod corev1.Pod) bool { return podstate.IsLive(&pod) && podstate.Is(&pod, corev1.PodReady) })
}

// validateConversion has one begin only from pods at rest, since it holds them as they are.
func (b *builder) validateConversion() field.ErrorList {
	c, old := b.conversion, b.live.unroutedPods()
	if c == nil || recordedConversion(b.live.Deployment) != nil {
		return nil
	}
	if len(old) != int(c.Size) || slices.ContainsFunc(old, func(pod *corev1.Pod) bool {
		return !podstate.Is(pod, corev1.PodReady) || pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != c.Template
	}) {
		return field.ErrorList{field.Forbidden(specPath.Child("router"),
			"is added once the cache's pods are all ready, and no rollout is under way: wait, or delete its Deployment to start empty")}
	}
	return nil
}

// ownServers are spelled as the status gave them. A plain cache's stay as they were while a pod is being replaced.
func (b *builder) ownServers() (addresses []string) {
	if copied, _ := b.ownCopiedServers(); copied != nil {
		return copied
	}
	c := b.conversion
	var hosts []string
	for index := range int(c.Size) {
		hosts = append(hosts, b.env.MemberHost(b.owner, index))
	}
	if !c.IsDirect {
		hosts = b.live.unroutedIPs()
	}
	if last := RunningImport(b.live.Deployment); len(hosts) != int(c.Size) && last != nil {
		return last.Addresses
	}
	for _, host := range hosts {
		addresses = append(addresses, net.JoinHostPort(host, strconv.Itoa(int(c.Port))))
	}
	return addresses
}

// ownCopiedServers is nil unless a plain cache's old pods are being copied. Another list would start the import again,
// and lose the items of a pod that has been replaced. So the list stays, and a new pod takes a lost one's place in it.
func (b *builder) ownCopiedServers() (addresses []string, successors map[string]string) {
	own, given, current := b.conversion, b.spec.Import, b.live.Table
	if own == nil || own.IsDirect || current == nil || !current.IsCopying() || given != nil && (len(given.Servers) > 0 || given.Step != cachev1alpha1.ImportCopy) {
		return nil, nil
	}
	var free []string
	for _, ip := range b.live.unroutedIPs() {
		free = append(free, net.JoinHostPort(ip, strconv.Itoa(int(own.Port))))
	}
	addresses, successors = current.Import.Addresses, map[string]string{}
	if b.live.Keys != nil && OldAccessIn(b.live.Keys) != nil {
		maps.Copy(successors, OldAccessIn(b.live.Keys).Successors)
	}
	var lost []string
	for _, address := range addresses {
		if at := slices.Index(free, cmp.Or(successors[address], address)); at >= 0 {
			free = slices.Delete(free, at, at+1)
		} else {
			lost = append(lost, address)
		}
	}
	for i := range min(len(lost), len(free)) {
		successors[lost[i]] = free[i]
	}
	return addresses, successors
}

func (l Live) unroutedIPs() (ips []string) {
	for _, pod := range l.unroutedPods() {
		if _, err := netip.ParseAddr(pod.Status.PodIP); err == nil {
			ips = append(ips, pod.Status.PodIP)
		}
	}
	slices.SortFunc(ips, func(a, b string) int { return netip.MustParseAddr(a).Compare(netip.MustParseAddr(b)) })
	return ips
}

func (b *builder) isConverted() bool {
	live := b.live
	return b.isRouted() && (live.Service != nil && live.Service.Spec.ClusterIP == corev1.ClusterIPNone ||
		cmp.Or(live.Deployment, &appsv1.Deployment{}).Annotations[convertedAnnotation] != "")
}

func (b *builder) recordConversion(deployment *appsv1.Deployment) {
	if b.isConverted() {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, convertedAnnotation, "true")
	}
	if c := b.conversion; c != nil {
		// Any other number would be shared out among the old pods too.
		deployment.Spec.Replicas = new(c.Size)
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, conversionAnnotation, string(mustMarshal(c)))
	}
}

// convertedService is the cache's own. It lists the old pods, and then the routers. It is nil for any other cache.
func (b *builder) convertedService() *corev1.Service {
	if !b.isConverted() {
		return nil
	}
	service := b.headlessService()
	if c := b.conversion; c != nil && !c.HasGivenName {
		service.Spec.Selector[appsv1.DefaultDeploymentUniqueLabelKey] = c.Template
	} else {
		service.Spec.Selector[cachev1alpha1.ComponentLabel] = cachev1alpha1.RouterComponent
	}
	return service
}

// oldAddresses names what a direct cache's clients find its old pods by.
func (b *builder) oldAddresses() (kept []Object) {
	if b.conversion == nil || !b.conversion.IsDirect {
		return nil
	}
	for index := range int(b.conversion.Size) {
		kept = append(kept, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: memberServiceName(b.owner, index)}})
	}
	return slices.Concat(kept, b.memberRecords(), []Object{
		&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: membersServiceName(b.owner)}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: BindingName(b.owner)}},
	})
}

// keepsOldBinding is true until the new address serves.
func (b *builder) keepsOldBinding() bool {
	return b.conversion != nil && b.conversion.IsDirect && !b.conversion.IsOver && !b.live.isImporting()
}
