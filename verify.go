package eim

import (
	"context"

	"eim/internal/engine/verify"
)

type (
	// Verified is what [DB.Verify] checked and found.
	Verified = verify.Result
	// Fault is the rows of a table that break one rule.
	Fault = verify.Finding
)

// Verify looks in one snapshot for dangling references, orphan parties, primaries that are not
// among their parent's children, and records that are their own ancestors.
func (db *DB) Verify(ctx context.Context) (*Verified, error) {
	return verify.Run(ctx, db.store, db.model)
}
