package workflow

import (
	"context"

	"kud/orchestrator/internal/engine"
)

func (s *session) fingerprintMachines()                                           {}
func (s *session) applyMachines(context.Context, *engine.Output) error            { return nil }
func (s *session) verifyMachines(context.Context, *engine.Output) (string, error) { return "", nil }
