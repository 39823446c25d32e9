package bench

import (
	"context"
	"time"

	"eim/internal/store"
)

// Cost is what one run took. A figure that the system does not give is zero.
type Cost struct {
	Wall time.Duration
	// ClientCPU is that of the programs that ran, and ServerCPU that of their connections.
	ClientCPU, ServerCPU time.Duration
	// Peak is the most bytes of memory that any one of the programs held.
	Peak int64
}

func (s *Site) measure(ctx context.Context, step Step) (Cost, error) {
	s.spent = Cost{}
	before := s.serverCPU()
	start := time.Now()
	if err := step(ctx, s); err != nil {
		return Cost{}, err
	}
	s.spent.Wall += time.Since(start)
	s.spent.ServerCPU += s.serverCPU() - before
	return s.spent, nil
}

// untimed leaves a step out of the cost of the side that it is part of.
func untimed(step Step) Step {
	return func(ctx context.Context, s *Site) error {
		start, spent := time.Now(), s.spent
		own, err := s.measure(ctx, step)
		spent.Wall, spent.ServerCPU = spent.Wall-time.Since(start), spent.ServerCPU-own.ServerCPU
		s.spent = spent
		return err
	}
}

func (s *Site) serverCPU() time.Duration {
	if s.Product != store.PostgreSQL || s.lab.server == nil {
		return 0
	}
	// A connection counts once its process has gone, which is a moment after its client has.
	time.Sleep(300 * time.Millisecond)
	return spentByChildren(s.lab.server.PID())
}
