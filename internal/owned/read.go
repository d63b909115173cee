package owned

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// writeLog holds the versions that one owner's reconciliations wrote, until the informers show them.
// Without it each would repeat the writes of the last. Losing it is safe: every write is conditional.
type writeLog map[objectID]string

// unknownVersion marks an object that was deleted or whose write failed, and which the informers may be wrong about.
const unknownVersion = ""

// Record notes the outcome of a write that the caller made itself, and returns its error.
func (s *Set) Record(written Object, err error) error {
	id := idOf(written)
	if err != nil {
		s.forget(id)
		return err
	}
	s.log[id], s.seen[id] = written.GetResourceVersion(), written
	return nil
}

func (s *Set) forget(id objectID) {
	s.log[id] = unknownVersion
	delete(s.seen, id)
}

// ReadOwner reads the owner into an empty object, and reports whether it exists.
func (s *Set) ReadOwner(ctx context.Context, into Object) (bool, error) {
	err := s.read(ctx, s.key.Name, into, true)
	if !apierrors.IsNotFound(err) {
		s.owner = into
	}
	return err == nil, client.IgnoreNotFound(err)
}

// confirmOwner fails with a conflict if the owner was read from an informer that lags, as a new leader's
// can. Conditional writes do not cover that: an old spec would undo what a newer one had brought about.
func (s *Set) confirmOwner(ctx context.Context) error {
	if s.confirmed {
		return nil
	}
	id := idOf(s.owner)
	current := id.newObject()
	if err := s.manager.API.Get(ctx, s.key, current); client.IgnoreNotFound(err) != nil {
		return err
	}
	// Deleting an object raises its generation too.
	if current.GetUID() != s.owner.GetUID() || current.GetGeneration() != s.owner.GetGeneration() {
		s.forget(id)
		return apierrors.NewConflict(schema.GroupResource{Resource: Kind(current)}, s.key.Name, errors.New("it has changed since it was read"))
	}
	s.confirmed = true
	return nil
}

// Find returns the owner's object of a kind and name, as of the last write. It is nil if there is none,
// or if that name is a stranger's.
func Find[T any, P interface {
	*T
	Object
}](ctx context.Context, s *Set, name string) (P, error) {
	live, err := s.find(ctx, objectID{reflect.TypeFor[P](), name})
	if live == nil || !s.owns(live) {
		return nil, err
	}
	return live.(P), nil
}

// FindKnown is Find for an object that is not expected, and so takes the informers' word that there is none.
func FindKnown[T any, P interface {
	*T
	Object
}](ctx context.Context, s *Set, name string) (P, error) {
	id := objectID{reflect.TypeFor[P](), name}
	_, isSeen := s.seen[id]
	if _, isLogged := s.log[id]; !isSeen && !isLogged {
		if err := s.informers.Get(ctx, client.ObjectKey{Namespace: s.key.Namespace, Name: name}, id.newObject()); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
	}
	return Find[T, P](ctx, s, name)
}

// FindFresh is Find that asks the API server.
func FindFresh[T any, P interface {
	*T
	Object
}](ctx context.Context, s *Set, name string) (P, error) {
	live := P(new(T))
	if err := s.manager.API.Get(ctx, client.ObjectKey{Namespace: s.key.Namespace, Name: name}, live); err != nil || !s.owns(live) {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

// find returns whichever object has the name, or nil.
func (s *Set) find(ctx context.Context, id objectID) (Object, error) {
	if live, known := s.seen[id]; known {
		return live, nil
	}
	live := id.newObject()
	if err := s.read(ctx, id.name, live, s.ExpectNew); apierrors.IsNotFound(err) {
		live = nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", Kind(live), id.name, err)
	}
	s.seen[id] = live
	return live, nil
}

// read gets an object from the informers, or from the API server where they lag the write log or,
// unless trustMiss, do not have it.
func (s *Set) read(ctx context.Context, name string, into Object, trustMiss bool) error {
	id, key := objectID{reflect.TypeOf(into), name}, client.ObjectKey{Namespace: s.key.Namespace, Name: name}
	written, logged := s.log[id]
	err := s.informers.Get(ctx, key, into)
	switch {
	case err == nil && (!logged || isAtLeast(into.GetResourceVersion(), written)):
		delete(s.log, id)
		return nil
	case apierrors.IsNotFound(err) && trustMiss && !logged, client.IgnoreNotFound(err) != nil:
		return err
	}
	reflect.ValueOf(into).Elem().SetZero()
	err = s.manager.API.Get(ctx, key, into)
	if err == nil {
		s.log[id] = into.GetResourceVersion()
	} else if apierrors.IsNotFound(err) {
		delete(s.log, id)
	}
	return err
}

func isAtLeast(version, wanted string) bool {
	order, err := resourceversion.CompareResourceVersion(version, wanted)
	return err == nil && order >= 0
}
