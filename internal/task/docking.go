package task

import (
	"context"

	"eim/internal/txnlog"
)

// writeDX puts what the task has logged into a DX file. The log holds it whatever happens here.
func (t *Task) writeDX(ctx context.Context) {
	if t.DryRun || !t.recorder.ToFile() || ctx.Err() != nil {
		return
	}
	if path, err := txnlog.WriteFile(ctx, t.DB, t.spec.Docking); err != nil {
		t.Warn("the changes are logged, but in no DX file until `eim txn process` writes one: %v", err)
	} else if path != "" {
		t.Log.Printf(Summaries, "logged to %s", path)
	}
}
