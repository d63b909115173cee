package owned

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Goal is the state that Sync brings about.
type Goal struct {
	// Objects are applied in order.
	Objects []Object
	// Keep names objects that are neither applied nor pruned.
	Keep []Object
	// Prunable are live objects, of which the owner's are deleted unless they are named above.
	Prunable []Object
	// Paused has Sync write nothing, and only tell whether it would.
	Paused bool
}

// Action is what a write did to an object.
type Action string

// The actions.
const (
	Created Action = "Created"
	// Adopted is for an object that another program had made for the owner, or that had lost its owner.
	Adopted Action = "Adopted"
	Updated Action = "Updated"
	// Repaired is for an object that someone had edited.
	Repaired Action = "Repaired"
)

// Change is one apply, with the object as it left it.
type Change struct {
	Action Action
	Object Object
}

// Result is what Sync did, also where it failed.
type Result struct {
	Changes []Change
	// HeldBack is true where Paused prevented a write.
	HeldBack bool
}

// Sync stops at the first object that it cannot write, so that the later ones stay in step with it.
// It prunes only once all are applied.
func (s *Set) Sync(ctx context.Context, goal Goal) (result Result, _ error) {
	wanted := map[objectID]bool{}
	for _, desired := range goal.Objects {
		wanted[idOf(desired)] = true
		write, err := s.plan(ctx, desired)
		switch {
		case err != nil:
			return result, err
		case write == nil:
		case goal.Paused:
			result.HeldBack = true
		default:
			applied, err := s.apply(ctx, write)
			if err != nil {
				return result, &WriteError{desired, err}
			}
			result.Changes = append(result.Changes, Change{write.action, applied})
		}
	}
	for _, kept := range goal.Keep {
		wanted[idOf(kept)] = true
	}
	for _, live := range goal.Prunable {
		switch {
		case wanted[idOf(live)] || !s.owns(live) || live.GetDeletionTimestamp() != nil:
		case goal.Paused:
			result.HeldBack = true
		default:
			if err := s.delete(ctx, live); err != nil {
				return result, &WriteError{live, err}
			}
		}
	}
	return result, nil
}

// Patch writes the difference between an object and a changed copy, for what cannot wait for the next Sync.
func (s *Set) Patch(ctx context.Context, live, changed Object) error {
	if equality.Semantic.DeepEqual(live, changed) {
		return nil
	}
	patch := client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{})
	if err := s.Record(changed, s.manager.API.Patch(ctx, changed, patch, client.FieldOwner(s.manager.Name))); err != nil {
		return &WriteError{live, err}
	}
	return nil
}

func (s *Set) delete(ctx context.Context, live Object) error {
	if err := s.confirmOwner(ctx); err != nil {
		return err
	}
	defer s.forget(idOf(live))
	return client.IgnoreNotFound(s.manager.API.Delete(ctx, live,
		client.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())}))
}
