package toolchain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/state"
)

// WheelIndex is the page in a folder of wheels that links them all.
const WheelIndex = "index.html"

// KubesprayPath is where a mirror of files keeps a release.
func KubesprayPath(release kubespray.Release) string {
	return "kud/kubespray-" + release.Tag + ".tar.gz"
}

// wheelsPath is where a mirror of files keeps the wheels of some requirements.
func wheelsPath(requirements []byte) string {
	return fmt.Sprintf("kud/wheels-%.6x", sha256.Sum256(requirements))
}

// pipSource returns the arguments that keep pip on the mirror, unless the site has an index of its own.
func pipSource(mirror config.Mirror, requirements []byte) []string {
	parsed, err := url.Parse(mirror.Files)
	if mirror.Files == "" || err != nil || os.Getenv("PIP_INDEX_URL") != "" {
		return nil
	}
	args := []string{"--no-index", "--find-links", mirror.File(wheelsPath(requirements) + "/" + WheelIndex)}
	if parsed.Scheme == "http" {
		args = append(args, "--trusted-host", parsed.Host)
	}
	return args
}

// fromMirror reports whether the release is to come from the mirror. A clone is better: git has proven it.
func fromMirror(cfg config.Toolchain, release kubespray.Release) bool {
	return cfg.Mirror.Files != "" && cfg.KubesprayRepo == "" && !state.Exists(filepath.Join(cfg.CacheDir, "kubespray", release.Tag+".done"))
}

func fetchFromMirror(ctx context.Context, mirror config.Mirror, release kubespray.Release, dir string, note func(string)) error {
	source := mirror.File(KubesprayPath(release))
	note(fmt.Sprintf("fetching kubespray %s from %s", release.Tag, source))
	if err := download(ctx, source, dir); err != nil {
		return fmt.Errorf("cannot fetch %s: %w\nServe or push a bundle of kubespray %s there, or set KUBESPRAY_VERSION to the bundle's, or KUBESPRAY_DIR to a checkout",
			source, err, release.Tag)
	}
	return nil
}

func download(ctx context.Context, source, dir string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept-Encoding", "identity") // some servers call a .gz file an encoding, which Go would undo
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New("the server answers " + response.Status)
	}
	return unpack(response.Body, dir)
}
