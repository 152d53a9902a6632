// Package orchestrator is the entry point of kud.
package orchestrator

import (
	"context"
	"io"

	"kud/orchestrator/internal/cli"
)

// Run executes one kud command line and returns its exit code. As in os.Args,
// args starts with the program's name. Run reads the process environment, and
// handles SIGINT, SIGTERM, SIGHUP and SIGPIPE until it returns.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return cli.Run(ctx, args, stdout, stderr)
}
