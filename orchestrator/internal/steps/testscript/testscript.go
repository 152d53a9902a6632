// Package testscript runs the test of Kata or of an addon.
package testscript

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"kud/orchestrator/internal/bom"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state"
)

// skipStatus is the exit status of a skipped test, as in Automake.
const skipStatus = 77

// Step is all that it needs.
type Step struct {
	Test        addon.Test
	API         cluster.Connector
	Environment cluster.Environment
	Timeout     time.Duration
	// Kata is nil when the run leaves it alone.
	Kata *state.Kata
	// HasServiceDNS is set unless the health check leaves that out.
	HasServiceDNS bool
	// WebhookClass returns the RuntimeClass that new pods get, or "".
	WebhookClass func() string
}

// Work returns the step's.
func (s Step) Work() engine.Work {
	return engine.Work{Run: cluster.Connected(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) error {
		env := append(s.Environment.Variables(ctx, client),
			"KATA_WEBHOOK_CLASS="+s.WebhookClass(), "KUD_TEST_LIBRARY="+s.Environment.Work.Path("tests", "_scratch.sh"))
		if s.Kata != nil {
			env = append(env, "KATA_RUNTIMECLASSES=kata-"+strings.Join(s.Kata.Shims, " kata-"))
		}
		if s.HasServiceDNS {
			env = append(env, "KATA_SERVICE=kubernetes.default.svc")
		}
		return run(ctx, s.Test, env, s.Timeout, out)
	})}
}

// run runs the test in its script's folder. The script's last line is the reason for a failure or a skip.
func run(ctx context.Context, test addon.Test, env []string, timeout time.Duration, log io.Writer) error {
	source, err := os.ReadFile(test.Script)
	if err != nil {
		return err
	}
	// bash would take the CR for a part of each line's last word, and `set -e` would not take.
	if bytes.Contains(source, []byte("\r\n")) || bytes.HasPrefix(source, []byte(bom.Mark)) {
		return fmt.Errorf("%s has CR LF line ends or a byte order mark, which bash misreads; convert it with dos2unix", test.Script)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("still running after %s; --test-timeout raises the limit", timeout))
	defer cancel()

	var tail process.Tail
	output := io.MultiWriter(log, &tail)
	cmd := exec.Command("bash", append([]string{filepath.Base(test.Script)}, test.Args...)...)
	cmd.Dir = filepath.Dir(test.Script)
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
