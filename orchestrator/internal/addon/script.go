package addon

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"kud/orchestrator/internal/bom"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/engine"
)

// skipStatus is the exit status of a skipped test, as in Automake.
const skipStatus = 77

// Run runs the test in its script's folder. The script's last line is the
// reason for a failure or a skip.
func (t Test) Run(ctx context.Context, env []string, limit time.Duration, log io.Writer) error {
	source, err := os.ReadFile(t.Script)
	if err != nil {
		return err
	}
	// bash would take the CR for a part of each line's last word, and `set -e` would not take.
	if bytes.Contains(source, []byte("\r\n")) || bytes.HasPrefix(source, []byte(bom.Mark)) {
		return fmt.Errorf("%s has CR LF line ends or a byte order mark, which bash misreads; convert it with dos2unix", t.Script)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("still running after %s; --test-timeout raises the limit", limit))
	defer cancel()

	var tail process.Tail
	output := io.MultiWriter(log, &tail)
	cmd := exec.Command("bash", append([]string{filepath.Base(t.Script)}, t.Args...)...)
	cmd.Dir = filepath.Dir(t.Script)
	cmd.Env = append(cmd.Environ(), env...)
	cmd.Stdout, cmd.Stderr = output, output
	err = process.Run(ctx, cmd)
	switch status := process.ExitCode(err); {
	case status == skipStatus:
		return engine.Skip(cmp.Or(tail.Lines(1), "the script gave no reason"))
	case status > 0 && tail.Lines(1) != "":
		return fmt.Errorf("%s (exit status %d)", tail.Lines(1), status)
	default:
		return err
	}
}
