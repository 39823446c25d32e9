package queue

import (
	"context"
	"fmt"

	"eim"
	"eim/internal/model"
)

func planRetry(r *eim.RetryRequest) *plan {
	p := &plan{command: fmt.Sprintf("retry %d", r.Task), do: oneTask(r)}
	p.inspect = func(ctx context.Context, db *eim.DB, _ string) error {
		from, err := r.Source(ctx, db)
		if err != nil {
			return err
		}
		iface, err := db.Model().Interface(from.Table)
		if err != nil {
			return &eim.OptionError{Err: err}
		}
		if r.AttachmentDirectory != "" || reachesAttachments(iface, func(*model.Table) bool { return true }) {
			p.privileged = usingAttachments
		}
		return nil
	}
	return p
}
