// Package importer imports a batch.
package importer

import (
	"context"
	"errors"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/task"
)

// Reach lists the base tables that an import may write or read.
func Reach(*model.Model, *job.Process) task.Reach { return task.Reach{} }

// Run imports the step's batch.
func Run(context.Context, *task.Step) error { return errors.ErrUnsupported }
