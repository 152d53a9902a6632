package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/state"
)

// fetch uses git, not a tarball, because git proves that the files are the commit's.
func fetch(ctx context.Context, cfg config.Toolchain, release kubespray.Release, note func(string)) (string, error) {
	dir := KubesprayDir(cfg, release)
	usable := func() bool { return state.Exists(filepath.Join(dir, "cluster.yml")) }
	return dir, once(ctx, dir, usable, func() error {
		if fromMirror(cfg, release) {
			return fetchFromMirror(ctx, cfg.Mirror, release, dir, note)
		}
		repo := cmp.Or(cfg.KubesprayRepo, kubespray.Repository)
		note(fmt.Sprintf("fetching kubespray %s from %s", release.Tag, repo))
		_, err := git(ctx, "clone", "--quiet", "--depth=1", "--no-local", "--config=core.autocrlf=false",
			"--branch="+release.Tag, "--", repo, dir)
		if errors.Is(err, exec.ErrNotFound) {
			return errors.New("fetching kubespray needs git\nInstall git, or set KUBESPRAY_DIR to a checkout")
		}
		if err != nil {
			return fmt.Errorf("cannot fetch kubespray %s from %s: %w\n"+
				"Set https_proxy if you need one, KUBESPRAY_REPO to a git mirror, or KUBESPRAY_DIR to a checkout", release.Tag, repo, err)
		}
		head, err := git(ctx, "-C", dir, "rev-parse", "HEAD")
		if err != nil {
			return err
		}
		if head = strings.TrimSpace(head); head != release.Commit {
			return fmt.Errorf("tag %s of %s is commit %s, but that release is %s\nSet KUBESPRAY_REPO to a faithful mirror",
				release.Tag, repo, head, release.Commit)
		}
		return nil
	})
}

func git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	// In a git hook these point to the user's own repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, name)
	})
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0")
	return process.Output(ctx, cmd)
}
