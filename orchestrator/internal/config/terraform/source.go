package terraform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/finding"
)

// advised is an error with its own next step.
type advised struct {
	error
	hint string
}

// Load completes cfg from its source, which is an absolute path or standard input.
func Load(ctx context.Context, cfg *config.Config) finding.Findings {
	from := origin{name: cfg.Terraform.Source, dir: filepath.Dir(cfg.Terraform.Source)}
	var content []byte
	var err error
	switch info, missing := os.Stat(from.name); {
	case from.name != config.StandardInput && missing != nil:
		err = missing
	case from.name == config.StandardInput || from.name == "/dev/stdin" || (!info.IsDir() && !info.Mode().IsRegular()):
		content, err = readFile(ctx, from.name)
		cfg.Terraform.Source, from.name, from.once = config.StandardInput, "standard input", true
		from.dir, _ = os.Getwd() // only a relative path in the output needs it
	case info.IsDir():
		from.dir, from.noLines = from.name, true
		content, err = askProgram(ctx, from.dir)
	default:
		content, err = readFile(ctx, from.name)
	}
	if err != nil {
		cfg.File.Broken = true
		hint := "Give a file of `terraform output -json`, a state file, a working folder, or - for standard input."
		if known, ok := errors.AsType[advised](err); ok {
			hint = known.hint
		}
		return finding.Findings{{Check: checkName, Severity: finding.Error, Final: true, File: from.name,
			Message: "cannot read it: " + err.Error(), Hint: hint}}
	}
	return parse(from, content, cfg)
}

// Recall is Load for the copy that an earlier run kept of standard input, in the file at path.
func Recall(path string, kept *config.OutputCopy, cfg *config.Config) finding.Findings {
	cfg.Terraform.Copy, cfg.Terraform.Recalled = kept, true
	return parse(origin{name: path, dir: kept.Dir, noLines: true}, kept.Outputs, cfg)
}

// readFile gives way to a signal: the other end of a pipe may never write.
func readFile(ctx context.Context, path string) ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = readAll(path)
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func readAll(path string) (_ []byte, err error) {
	file := os.Stdin
	if path != config.StandardInput {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	if term.IsTerminal(int(file.Fd())) {
		return nil, advised{errors.New("it is a terminal"), "Pipe `terraform output -json` into kud."}
	}
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// askProgram leaves backends, workspaces and encryption to the program that knows them.
func askProgram(ctx context.Context, dir string) ([]byte, error) {
	programs := []string{"terraform", "tofu"}
	if isOpenTofus(dir) {
		slices.Reverse(programs)
	}
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err != nil {
			continue
		}
		cmd := exec.Command(path, "output", "-json", "-no-color")
		cmd.Dir = dir
		output, err := process.Output(ctx, cmd)
		if err != nil {
			return nil, advised{fmt.Errorf("`%s output -json`: %w", program, err),
				fmt.Sprintf("Make that command work in the folder. It may need `%s init`, or the backend's credentials.", program)}
		}
		return []byte(output), nil
	}
	return nil, advised{errors.New("it is a folder, and neither terraform nor tofu is on PATH"),
		"Install one of them, or give a state file or a file of `terraform output -json`."}
}

func isOpenTofus(dir string) bool {
	lock, _ := os.ReadFile(filepath.Join(dir, ".terraform.lock.hcl")) // a folder without providers has none
	files, _ := os.ReadDir(dir)                                       // the program reports a folder that it cannot read
	return bytes.Contains(lock, []byte("tofu init")) ||
		slices.ContainsFunc(files, func(file os.DirEntry) bool { return filepath.Ext(file.Name()) == ".tofu" })
}
