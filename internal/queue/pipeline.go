package queue

import (
	"context"
	"errors"
	"strings"

	"eim"
)

// planPipeline reads the file afresh for each run, so a schedule follows its changes.
func planPipeline(r *eim.PipelineRequest) (*plan, error) {
	if strings.HasPrefix(r.File, uploadPrefix) {
		return nil, errors.New("a pipeline names the files in its folder, so it cannot be an upload; give its path or storage URL")
	}
	return &plan{
		command: "pipeline", inputs: []input{{&r.File, &r.Reader}}, do: oneTask(r),
		privileged: "a pipeline, which names files on the server,",
		inspect: func(ctx context.Context, _ *eim.DB, _ string) error {
			if err := r.Check(ctx); err != nil {
				return &eim.OptionError{Err: err}
			}
			return nil
		},
	}, nil
}
