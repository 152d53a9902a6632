package artifact

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kud/tests/lab/internal/host"
)

// hostPackages maps a program or file that the lab needs on the machine to its Debian package.
var hostPackages = map[string]string{
	"mmdebstrap":       "mmdebstrap",
	"ip":               "iproute2",
	"nft":              "nftables",
	"ssh-keygen":       "openssh-client",
	"nsenter":          "util-linux",
	"/usr/bin/python3": "python3",
	"/usr/share/keyrings/debian-archive-keyring.gpg": "debian-archive-keyring",
}

var emulationPackages = map[string]string{"qemu-system-x86_64": "qemu-system-x86", "mke2fs": "e2fsprogs"}

func (c cache) installHostPackages(ctx context.Context, needs map[string]string) error {
	var missing []string
	for need, pkg := range needs {
		_, err := exec.LookPath(need)
		if filepath.IsAbs(need) {
			_, err = os.Stat(need)
		}
		if err != nil {
			missing = append(missing, pkg)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	_, _ = fmt.Fprintf(c.log, "lab: installing %s\n", strings.Join(missing, ", "))
	if err := aptGet(ctx, "/", append([]string{"install", "--yes", "--no-install-recommends"}, missing...)...); err != nil {
		return fmt.Errorf("install %s yourself, then try again: %w", strings.Join(missing, ", "), err)
	}
	return nil
}

// registryServer unpacks the package rather than installing it, which would start a registry on the machine's network.
func (c cache) registryServer(ctx context.Context) (string, error) {
	return c.ensure("docker-registry", func(out string) error {
		scratch := filepath.Dir(out)
		if err := aptGet(ctx, scratch, "download", "docker-registry"); err != nil {
			return err
		}
		debs, err := filepath.Glob(filepath.Join(scratch, "*.deb"))
		if err != nil || len(debs) != 1 {
			return fmt.Errorf("apt-get left %d packages in %s instead of one", len(debs), scratch)
		}
		if err := host.Run(exec.CommandContext(ctx, "dpkg-deb", "--extract", debs[0], scratch)); err != nil {
			return err
		}
		return os.Rename(filepath.Join(scratch, "usr/bin/docker-registry"), out)
	})
}

// aptGet refreshes the package lists only if it has to: one unreachable source, needed or not, fails the refresh.
func aptGet(ctx context.Context, dir string, args ...string) error {
	run := func(args ...string) error {
		cmd := exec.CommandContext(ctx, "apt-get", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		return host.Run(cmd)
	}
	if run(args...) == nil {
		return nil
	}
	refreshErr := run("update")
	err := run(args...)
	if err != nil && refreshErr != nil {
		return fmt.Errorf("%w\nafter %w", err, refreshErr)
	}
	return err
}
