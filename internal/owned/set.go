// Package owned keeps the objects that a resource owns: it applies, adopts and prunes them, and
// remembers its writes until the informers show them. It works for any owner and any kind.
package owned

import (
	"reflect"
	"regexp"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Object is client.Object with no name, so that a package can list objects without importing a client.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Settings say who writes, and how its objects are marked.
type Settings struct {
	// API is not cached.
	API client.Client
	// Name is the field manager's.
	Name string
	// Label is on every desired object.
	Label string
	// CouldBeOf reports whether an object's name and labels are such as an owner's objects have.
	CouldBeOf func(owner, object Object) bool
	// DigestAnnotation records the Digest of what was last applied to an object.
	DigestAnnotation string
	Digest           func(Object) string
	// ExclusiveFields matches the paths at which an edit can leave something that is invalid beside the
	// desired value: a second port of the same name, or a second handler in a probe.
	ExclusiveFields *regexp.Regexp
}

// Manager writes objects as one field manager.
type Manager struct {
	Settings

	// logs has a writeLog for each owner whose writes the informers may not show yet.
	logs sync.Map
	// matches is a set, whose keys are of type match.
	matches *lru.Cache
	// sharedFields has a *metav1.FieldsV1 for the SHA-256 of its text.
	sharedFields *lru.Cache
}

// NewManager returns a Manager that has written nothing yet.
func NewManager(settings Settings) *Manager {
	return &Manager{Settings: settings, matches: lru.New(maxMatches), sharedFields: lru.New(maxSharedFields)}
}

// Set is one reconciliation's view of an owner and its objects. Only one may be open for an owner at a time.
type Set struct {
	// ExpectNew spares the API server a read for each object that the informers lack. They hold labelled
	// objects only, so a miss proves nothing, but the create that follows fails if it was wrong.
	ExpectNew bool

	manager   *Manager
	informers client.Reader
	key       client.ObjectKey
	owner     Object
	// confirmed is true once the API server has shown that the owner is current.
	confirmed bool
	log       writeLog
	// seen has each object that was read or written, and nil for one that does not exist.
	seen map[objectID]Object
}

type objectID struct {
	kind reflect.Type
	name string
}

func idOf(object Object) objectID {
	return objectID{reflect.TypeOf(object), object.GetName()}
}

func (id objectID) newObject() Object {
	return reflect.New(id.kind.Elem()).Interface().(Object)
}

// Kind names the kind of a typed object.
func Kind(object Object) string {
	return reflect.TypeOf(object).Elem().Name()
}

// Open begins a reconciliation, which must call ReadOwner first and Close last.
func (m *Manager) Open(informers client.Reader, owner client.ObjectKey) *Set {
	set := &Set{manager: m, informers: informers, key: owner, log: writeLog{}, seen: map[objectID]Object{}}
	if log, ok := m.logs.LoadAndDelete(owner); ok {
		set.log = log.(writeLog)
	}
	return set
}

// Close keeps the write log for the owner's next reconciliation.
func (s *Set) Close() {
	if s.owner != nil && len(s.log) > 0 {
		s.manager.logs.Store(s.key, s.log)
	}
}

// Owns is true of an object that the owner controls, or may adopt: one that was applied for an owner of
// this name, and has lost its reference to a deletion that orphaned it or to a restore.
func (m *Manager) Owns(owner, object Object) bool {
	if controller := metav1.GetControllerOfNoCopy(object); controller != nil {
		return controller.UID == owner.GetUID()
	}
	return owner.GetDeletionTimestamp() == nil && len(object.GetOwnerReferences()) == 0 &&
		object.GetAnnotations()[m.DigestAnnotation] != "" && m.CouldBeOf(owner, object)
}

func (s *Set) owns(object Object) bool {
	return s.manager.Owns(s.owner, object)
}
