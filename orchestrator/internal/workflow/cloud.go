package workflow

import (
	"context"

	"kud/orchestrator/internal/engine"
)

func (s *session) readCloud()                                                   {}
func (s *session) fingerprintCloud()                                            {}
func (s *session) setUpCloud(context.Context, *engine.Output) error             { return nil }
func (s *session) installCloudController(context.Context, *engine.Output) error { return nil }
func (s *session) installCSI(context.Context, *engine.Output) error             { return nil }
func (s *session) verifyCloud(context.Context, string, *engine.Output) (string, error) {
	return "", nil
}
