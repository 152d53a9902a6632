// Package artifact builds and caches what a lab is made of: the nodes' root file system, binaries and images.
package artifact

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"kud/tests/lab/internal/host"
)

//go:embed scripts
var scripts embed.FS

// cache is a folder of finished artifacts. Its user holds the folder's lock.
type cache struct {
	dir string
	log io.Writer
}

// ensure returns the path of an artifact, building it first if it is missing. build creates a file or folder at the
// path it is given, and may leave scratch files beside it. Only a complete result gets the artifact's name.
func (c cache) ensure(name string, build func(out string) error) (string, error) {
	path := filepath.Join(c.dir, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	scratch := filepath.Join(c.dir, "partial", strings.ReplaceAll(name, "/", "_"))
	if err := host.RemoveTree(scratch); err != nil {
		return "", err
	}
	for _, dir := range []string{scratch, filepath.Dir(path)} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return "", err
		}
	}

	_, _ = fmt.Fprintf(c.log, "lab: building %s\n", name)
	start, out := time.Now(), filepath.Join(scratch, "out")
	if err := build(out); err != nil {
		return "", fmt.Errorf("build %s: %w", name, err)
	}
	if err := os.Rename(out, path); err != nil {
		return "", err
	}
	_, _ = fmt.Fprintf(c.log, "lab: built %s in %.0f s\n", name, time.Since(start).Seconds())
	return path, host.RemoveTree(scratch)
}

// scripted is an artifact that an embedded script builds from other artifacts. A change to either gives it a new name.
func (c cache) scripted(ctx context.Context, name string, inputs ...string) (string, error) {
	script, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(string(script) + strings.Join(inputs, " ")))
	return c.ensure(fmt.Sprintf("%s-%x", name, sum[:4]), func(out string) error {
		if err := os.WriteFile(out+".sh", script, 0o644); err != nil {
			return err
		}
		return runConfined(ctx, append([]string{"bash", out + ".sh", out}, inputs...)...)
	})
}

// runConfined runs a program whose mounts and children must not outlast it, however it ends.
func runConfined(ctx context.Context, program ...string) error {
	args := append([]string{"--mount", "--pid", "--mount-proc", "--fork", "--kill-child"}, program...)
	return host.Run(exec.CommandContext(ctx, "unshare", args...))
}
