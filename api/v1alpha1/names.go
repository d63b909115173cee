package v1alpha1

const (
	// Kind is the kind of a Memcached resource.
	Kind = "Memcached"

	// Finalizer is on a resource only while it has deletionProtection.
	Finalizer = "cache.example.com/finalizer"

	// CacheLabel is on every object of a cache, and is what its Services and budget select on.
	CacheLabel = "cache.example.com/memcached"

	// NameAnnotation gives a pod's Memcached in full, since a long name does not fit in CacheLabel.
	NameAnnotation = "cache.example.com/name"

	// DefaultAccessAnnotation, on a Memcached, records whom it admits while its spec has no networkPolicy. It is
	// on the resource so that a backup has it.
	DefaultAccessAnnotation = "cache.example.com/default-access"
	// NamespaceAccess is its value for a new cache, and OpenAccess for one that may have clients elsewhere.
	NamespaceAccess, OpenAccess = "namespace", "open"

	// ComponentLabel tells the kinds of a cache's pods apart, from pod revision 2.
	ComponentLabel = "cache.example.com/component"
	// ServerComponent is its value on the pods that run memcached.
	ServerComponent = "server"
	// RouterComponent is its value on routers.
	RouterComponent = "router"

	// MemoryNeedAnnotation is the least memory limit in which a pod's settings are safe, from pod revision 2.
	MemoryNeedAnnotation = "cache.example.com/memory-need"

	// RestartedAnnotation is what `kubectl memcached restart` changes in a podTemplate. In the routers', it closes their connections.
	RestartedAnnotation = "cache.example.com/restarted-at"
	// UpdatedAnnotation is what it changes there only to take an update.
	UpdatedAnnotation = "cache.example.com/updated-at"

	// ContainerName is the container of a pod that runs memcached.
	ContainerName = "memcached"
	// RouterContainerName is the container of a router's pod.
	RouterContainerName = "router"
)

// With stable addresses or routers, these tie pods to members.
const (
	// MemberLabel holds the index of a member, on its Service and on the pods that were claimed for it.
	MemberLabel = "cache.example.com/member"

	// RoleLabel is, behind routers, the CopyRole of a member's pod.
	RoleLabel = "cache.example.com/role"

	// PodLabel holds a claimed pod's own UID, by which a member's Service selects it and no other.
	PodLabel = "cache.example.com/pod"

	// ServingLabel marks, with handover, a pod that has taken its member over. A spare is ready without it.
	ServingLabel = "cache.example.com/serving"

	// OriginAnnotation tells which Memcached and which Deployment a pod was claimed for.
	OriginAnnotation = "cache.example.com/origin"

	// SuccessorAnnotation, on a member's Service, holds the UID of the pod that it will select next.
	SuccessorAnnotation = "cache.example.com/successor"

	// GivenUpAnnotation marks a pod whose member went on without it, so that its items are out of date.
	GivenUpAnnotation = "cache.example.com/given-up"

	// StoppedAnnotation marks a terminating pod whose memcached has stopped, which its sidecars keep its status from showing.
	StoppedAnnotation = "cache.example.com/stopped"

	// EndedByNodeAnnotation marks a pod that had SIGTERM before it was deleted, and so may not get its grace period.
	EndedByNodeAnnotation = "cache.example.com/ended-by-node"

	// EpochAnnotation, behind the routers of 0.2.0, is the epoch of the table under which a pod was claimed.
	EpochAnnotation = "cache.example.com/epoch"

	// ControlAnnotation marks a pod that takes a control connection from the operator.
	ControlAnnotation = "cache.example.com/control"

	// AssignmentAnnotation tells a pod its member and its predecessors.
	AssignmentAnnotation = "cache.example.com/assignment"

	// HandoverAnnotation marks a pod that can take and give items, and a Deployment whose new pods can.
	HandoverAnnotation = "cache.example.com/handover"

	// ReadinessGate is the pod condition by which the operator paces a rollout.
	ReadinessGate = "cache.example.com/admitted"
)

// Condition types.
const (
	// ConditionAvailable is true while as many pods are ready as a rollout would keep.
	ConditionAvailable = "Available"
	// ConditionProgressing is true while the pods are moving toward the spec, and nothing is known to stop them.
	ConditionProgressing = "Progressing"
	// ConditionDegraded is true while something needs a person's attention.
	ConditionDegraded = "Degraded"
	// ConditionReady is true when the cache runs as specified.
	ConditionReady = "Ready"
	// ConditionUpdateAvailable is present while the cache keeps a default image or a pod revision that has a successor.
	ConditionUpdateAvailable = "UpdateAvailable"
	// ConditionCopiesReady is present with several copies, and true while every member has them all in sync.
	ConditionCopiesReady = "CopiesReady"
	// ConditionLocalRouters is present with a router on every node, and true while each node's clients get their own.
	ConditionLocalRouters = "LocalRouters"
	// ConditionImportReady is present during an import, and true once the step that the spec asks for is whole.
	ConditionImportReady = "ImportReady"
	// ConditionOpen is present while no NetworkPolicy of the operator keeps other namespaces from the cache.
	ConditionOpen = "Open"
)

// Reasons for the ordinary states of a cache.
const (
	ReasonAsExpected      = "AsExpected"
	ReasonPodsReady       = "PodsReady"
	ReasonWaitingForPods  = "WaitingForPods"
	ReasonScaledToZero    = "ScaledToZero"
	ReasonRollingOut      = "RollingOut"
	ReasonScaling         = "Scaling"
	ReasonMovingMembers   = "MovingMembers"
	ReasonRolloutComplete = "RolloutComplete"
	ReasonPaused          = "Paused"
	ReasonNewDefaultImage = "NewDefaultImage"
	ReasonNewPodRevision  = "NewPodRevision"
	ReasonCopiesInSync    = "CopiesInSync"
	ReasonRefilling       = "Refilling"
	ReasonTooFewNodes     = "TooFewNodes"
	ReasonSameNode        = "SameNode"
	ReasonNotSupported    = "NotSupported"
	ReasonRoutersMissing  = "RoutersMissing"
	ReasonRetrying        = "Retrying"
)

// Reasons for Open.
const (
	ReasonExistingCache  = "ExistingCache"
	ReasonPolicyDisabled = "PolicyDisabled"
	ReasonServiceExposed = "ServiceExposed"
)

// Reasons for ImportReady. A fault of an old server gives it that of Degraded.
const (
	ReasonChecking         = "Checking"
	ReasonForwarding       = "Forwarding"
	ReasonOthersWriting    = "OthersWriting"
	ReasonCopying          = "Copying"
	ReasonFillingFromReads = "FillingFromReads"
	ReasonCopied           = "Copied"
	ReasonEnding           = "Ending"
)

// Reasons for Degraded. docs/troubleshooting.md says how to fix each.
const (
	ReasonInvalidSpec        = "InvalidSpec"
	ReasonInvalidSecret      = "InvalidSecret"
	ReasonNameConflict       = "NameConflict"
	ReasonWriteRefused       = "WriteRefused"
	ReasonDeletionProtected  = "DeletionProtected"
	ReasonImagePullFailed    = "ImagePullFailed"
	ReasonUnschedulable      = "Unschedulable"
	ReasonQuotaExceeded      = "QuotaExceeded"
	ReasonPodsRefused        = "PodsRefused"
	ReasonCannotStart        = "CannotStart"
	ReasonCrashLoop          = "CrashLoop"
	ReasonOutOfMemory        = "OutOfMemory"
	ReasonMemoryLimitLowered = "MemoryLimitLowered"
	ReasonNodeLost           = "NodeLost"
	ReasonMemberStalled      = "MemberStalled"
	ReasonMemberEmptied      = "MemberEmptied"
	ReasonPortBlocked        = "PortBlocked"
	ReasonPodNotReady        = "PodNotReady"
	ReasonRolloutStalled     = "RolloutStalled"
)
