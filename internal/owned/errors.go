package owned

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// NameTakenError tells of a stranger's object that has the name of a desired one.
type NameTakenError struct {
	Object Object
	// IsLeftover is true where it belongs to an earlier owner of the same name, and so will soon be gone.
	IsLeftover bool
}

func (e *NameTakenError) Error() string {
	if e.IsLeftover {
		return fmt.Sprintf("%s %s of an earlier resource of this name has yet to be deleted", Kind(e.Object), e.Object.GetName())
	}
	return fmt.Sprintf("%s %s belongs to someone else", Kind(e.Object), e.Object.GetName())
}

// WriteError tells of a write that failed.
type WriteError struct {
	Object Object
	Err    error
}

func (e *WriteError) Error() string {
	return fmt.Sprintf("writing %s %s: %v", Kind(e.Object), e.Object.GetName(), e.Err)
}

func (e *WriteError) Unwrap() error { return e.Err }

// IsRefusal is true where trying again will not help.
func (e *WriteError) IsRefusal() bool {
	return apierrors.IsInvalid(e.Err) || apierrors.IsForbidden(e.Err) || apierrors.IsBadRequest(e.Err) ||
		apierrors.IsRequestEntityTooLargeError(e.Err)
}
