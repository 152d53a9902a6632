// Package toolchain fetches kubespray and builds the Ansible that it needs, in
// kud's own cache. It needs no root and changes nothing outside that cache.
package toolchain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/state"
)

// Toolchain is a kubespray and an Ansible that can run it.
type Toolchain struct {
	Kubespray  string
	AnsibleBin string
}

// Ensure returns the toolchain of a release, and makes what is missing of it.
func Ensure(ctx context.Context, cfg config.Toolchain, release kubespray.Release, note func(string)) (Toolchain, error) {
	tools := Toolchain{Kubespray: cfg.KubesprayDir}
	var err error
	if tools.Kubespray == "" {
		if tools.Kubespray, err = fetch(ctx, cfg, release, note); err != nil {
			return tools, err
		}
	}
	if cfg.AnsibleDir != "" {
		if tools.AnsibleBin, err = binFolder(cfg.AnsibleDir); err != nil {
			return tools, err
		}
		return tools, checkAnsibleVersion(ctx, tools.AnsibleBin, release)
	}
	tools.AnsibleBin, err = buildEnvironment(ctx, cfg, release, tools.Kubespray, note)
	return tools, err
}

// AtHand returns what there is of a release's toolchain without the network. What is missing is "".
func AtHand(cfg config.Toolchain, release kubespray.Release) (tools Toolchain) {
	if dir := KubesprayDir(cfg, release); cfg.KubesprayDir != "" || state.Exists(dir+".done") {
		tools.Kubespray = dir
	}
	requirements, err := os.ReadFile(filepath.Join(tools.Kubespray, "requirements.txt"))
	if dir := environmentDir(cfg, requirements); err == nil && cfg.AnsibleDir == "" && state.Exists(dir+".done") {
		tools.AnsibleBin = filepath.Join(dir, "bin")
	}
	return tools
}

// KubesprayDir returns where the release's checkout is, or will be.
func KubesprayDir(cfg config.Toolchain, release kubespray.Release) string {
	folder := "kubespray"
	if fromMirror(cfg, release) {
		// Nothing proves a mirror's archive to be the release, so it serves only that mirror's clusters.
		folder = fmt.Sprintf("kubespray-%.6x", sha256.Sum256([]byte(cfg.Mirror.File(""))))
	}
	return cmp.Or(cfg.KubesprayDir, filepath.Join(cfg.CacheDir, folder, release.Tag))
}

// once has build make dir, unless that is done. Concurrent runs take turns, and
// what a crash left half done is thrown away. The mark comes last, in place of
// a rename, because a virtual environment cannot be moved.
func once(ctx context.Context, dir string, usable func() bool, build func() error) error {
	done := func() bool { return state.Exists(dir+".done") && usable() }
	if done() {
		return nil
	}
	lock := flock.New(dir + ".lock")
	err := os.MkdirAll(filepath.Dir(dir), 0o755)
	if err == nil {
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("cannot use the toolchain cache: %w\nSet KUD_CACHE_DIR to a folder that you can write to", err)
	}
	defer func() { _ = lock.Unlock() }()
	if done() {
		return nil
	}
	for _, leftover := range []string{dir + ".done", dir} {
		if err := os.RemoveAll(leftover); err != nil {
			return err
		}
	}
	if err := build(); err != nil {
		_ = os.RemoveAll(dir) // the next attempt clears it too
		return err
	}
	return os.WriteFile(dir+".done", nil, 0o644)
}
