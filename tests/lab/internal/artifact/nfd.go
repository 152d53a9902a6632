package artifact

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"kud/tests/lab/internal/host"
)

// NFD returns a folder with the programs of Node Feature Discovery, built from its Go module.
func NFD(ctx context.Context, opts Options, version string) (string, error) {
	const module = "sigs.k8s.io/node-feature-discovery"
	return cache{opts.Dir, opts.Log}.ensure("packages/nfd-"+version, func(out string) error {
		download := exec.CommandContext(ctx, "go", "mod", "download", "-json", module+"@v"+version)
		download.Dir = filepath.Dir(out)
		said, err := download.Output()
		var source struct{ Dir string }
		if err := errors.Join(err, json.Unmarshal(said, &source), os.Mkdir(out, 0o755)); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		// go install takes no module with replace directives, and one of them names a folder that the module leaves out.
		const build = `install -m 644 go.mod go.sum "$1"
			go mod edit -modfile "$1/go.mod" -replace "$2=$2@v$3"
			go build -mod=mod -modfile "$1/go.mod" -o "$1" ./cmd/nfd-master ./cmd/nfd-worker ./cmd/nfd-gc`
		cmd := exec.CommandContext(ctx, "sh", "-ec", build, "sh", out, module+"/api/nfd", version)
		cmd.Dir, cmd.Env = source.Dir, append(os.Environ(), "CGO_ENABLED=0")
		return host.Run(cmd)
	})
}
