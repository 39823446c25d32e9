package auth

import (
	"errors"
	"fmt"
	"slices"
)

// Role is what a user may do. Each role may do all that the one before it may.
type Role string

// The roles.
const (
	// Viewer follows tasks and reads their reports.
	Viewer Role = "viewer"
	// Operator uploads files, and starts, cancels and undoes tasks.
	Operator Role = "operator"
	// Admin also supplies SQL, server paths and storage URLs, and manages tokens.
	Admin Role = "admin"
)

// Roles lists the roles, weakest first.
func Roles() []Role { return []Role{Viewer, Operator, Admin} }

// ErrForbidden marks a request that the user's role does not allow.
var ErrForbidden = errors.New("not allowed")

// User is somebody who has shown a credential.
type User struct {
	Name string `json:"name"`
	Role Role   `json:"role" enum:"viewer,operator,admin"`
}

// Is reports whether the user has the role or a stronger one.
func (u User) Is(role Role) bool {
	needed := slices.Index(Roles(), role)
	return needed >= 0 && slices.Index(Roles(), u.Role) >= needed
}

// Need fails unless the user has the role, which is needed for purpose.
func (u User) Need(role Role, purpose string) error {
	if u.Is(role) {
		return nil
	}
	return fmt.Errorf("%w: %s takes the %s role, and %s has the %s role", ErrForbidden, purpose, role, u.Name, u.Role)
}
