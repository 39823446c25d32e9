package store

import (
	"context"
	"errors"
	"time"
)

// Held is a database as the holder of some locks uses it. A transaction that writes begins
// only while the locks are held, or else fails with ErrLocksLost, and whoever takes the locks
// next waits for it to end. One that has to wait for long tells the waiting of Lock for whom.
type Held interface {
	DB
	// Recover follows an ErrTransient, while no transaction that writes is open. It waits
	// until those that lost their connection have committed or failed, and takes the locks
	// again if they were lost. Others may then have had them meanwhile.
	Recover(ctx context.Context) error
	// Guard gives work outside the database, such as a change to a file, the same protection.
	Guard(ctx context.Context, work func() error) error
	// Release gives up the locks. It is safe to repeat.
	Release()
}

// ErrLocksLost is the kind of ErrTransient that only Held.Recover mends.
var ErrLocksLost = errors.New("the connection that held the locks was lost")

// LongWait is the wait from which a user is told what it is for.
const LongWait = 2 * time.Second

type waitingKey struct{}

// WithWaiting returns a context in which a Lock that is given no waiting uses this one.
func WithWaiting(ctx context.Context, waiting func(holder string)) context.Context {
	return context.WithValue(ctx, waitingKey{}, waiting)
}

// Waiting returns given, or else that of the context, or else nil.
func Waiting(ctx context.Context, given func(holder string)) func(holder string) {
	if given == nil {
		given, _ = ctx.Value(waitingKey{}).(func(string))
	}
	return given
}
