package artifact

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// The versions that Debian trixie and the Go module proxy have. The upstream source takes the same ones.
const (
	ContainerdVersion    = "2.2.3"
	OldContainerdVersion = "1.7.24"
	FlannelVersion       = "0.28.4"
	FlannelPluginVersion = "1.7.1-flannel1"
	RuncVersion          = "1.1.15"
	EtcdVersion          = "3.5.16"
	CrictlVersion        = "1.34.0"
	CoreDNSVersion       = "1.12.1"
	PauseVersion         = "3.10.1"
)

// Options say what to prepare, and where.
type Options struct {
	Dir         string
	Source      string // "upstream", "packages", or empty to probe
	KubeVersion string
	// Minimal takes containerd 1.7, and neither nerdctl nor flannel. Without the official releases, Go needs minutes to build those.
	Minimal bool
	// Emulated adds what an emulated node boots.
	Emulated bool
	Log      io.Writer
}

// Set is everything one lab needs.
type Set struct {
	RootFS   string
	Machine  string // the folder with the kernel, initrd and root of an emulated node
	Registry string // the registry server's binary
	Mirror   string // the folder to serve
	Files    map[string]File
	Images   []Image
}

// File is a download on the mirror.
type File struct {
	Path   string // relative to the mirror
	SHA256 string
}

// preparer builds what is missing from a cache. It picks its source only when something has to come from one.
type preparer struct {
	cache
	kubeVersion       string
	minimal, emulated bool
	source            func() source
}

// Prepare returns the artifacts, building those that the cache lacks.
func Prepare(ctx context.Context, opts Options) (*Set, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(opts.Dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(opts.Dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock the cache: %w", err)
	}
	defer func() { _ = lock.Close() }()

	p := preparer{cache: cache{opts.Dir, opts.Log}, kubeVersion: opts.KubeVersion, minimal: opts.Minimal, emulated: opts.Emulated}
	p.source = sync.OnceValue(func() source { return p.pickSource(ctx, opts.Source, officialSites) })
	return p.prepare(ctx)
}

func (o Options) validate() error {
	switch {
	case runtime.GOARCH != "amd64":
		return fmt.Errorf("the lab runs on amd64 only, and this machine is %s", runtime.GOARCH)
	case o.Source != "" && o.Source != "upstream" && o.Source != "packages":
		return fmt.Errorf("LAB_SOURCE is %q: set it to upstream or packages, or unset it", o.Source)
	case !regexp.MustCompile(`^\d+\.\d+\.\d+$`).MatchString(o.KubeVersion):
		return fmt.Errorf("%q is no Kubernetes version: write it like 1.34.3", o.KubeVersion)
	}
	return nil
}

func (p preparer) prepare(ctx context.Context) (set *Set, err error) {
	if err := p.installHostPackages(ctx, hostPackages); err != nil {
		return nil, err
	}
	set = &Set{Mirror: filepath.Join(p.dir, "mirror")}
	if set.Registry, err = p.registryServer(ctx); err != nil {
		return nil, err
	}
	if set.RootFS, err = p.scripted(ctx, "rootfs"); err != nil {
		return nil, err
	}
	if p.emulated {
		if err := p.installHostPackages(ctx, emulationPackages); err != nil {
			return nil, err
		}
		if set.Machine, err = p.scripted(ctx, "machine", set.RootFS); err != nil {
			return nil, err
		}
	}
	if set.Files, err = p.files(ctx); err != nil {
		return nil, err
	}
	if set.Images, err = p.images(ctx, filepath.Join(set.Mirror, set.Files["kubectl"].Path)); err != nil {
		return nil, err
	}
	return set, nil
}

// The two artifacts of a minimal lab that take another's place.
const oldContainerd, nerdctlPlaceholder = "containerd-1", "nerdctl-placeholder"

// files fills the mirror. The keys are the prefixes of kubespray's download variables.
func (p preparer) files(ctx context.Context) (map[string]File, error) {
	kubernetes := "kubernetes-" + p.kubeVersion + "/"
	type download struct{ name, path string }
	downloads := map[string]download{
		"kubeadm":    {"kubeadm", kubernetes + "kubeadm"},
		"kubelet":    {"kubelet", kubernetes + "kubelet"},
		"kubectl":    {"kubectl", kubernetes + "kubectl"},
		"containerd": {"containerd", "containerd-" + ContainerdVersion + ".tar.gz"},
		"runc":       {"runc", "runc-" + RuncVersion},
		"etcd":       {"etcd", "etcd-" + EtcdVersion + ".tar.gz"},
		"cni":        {"cni", "cni-plugins.tgz"},
		"crictl":     {"crictl", "crictl-" + CrictlVersion + ".tar.gz"},
		"nerdctl":    {"nerdctl", "nerdctl.tar.gz"},
	}
	if p.minimal {
		downloads["containerd"] = download{oldContainerd, "containerd-" + OldContainerdVersion + ".tar.gz"}
		downloads["nerdctl"] = download{nerdctlPlaceholder, "nerdctl-placeholder.tar.gz"}
	}
	files := map[string]File{}
	for key, file := range downloads {
		path, err := p.ensure("mirror/"+file.path, func(out string) error {
			if file.name == nerdctlPlaceholder {
				return writeNerdctlPlaceholder(out)
			}
			return p.source().file(ctx, file.name, out)
		})
		if err != nil {
			return nil, err
		}
		sum, err := checksum(path)
		if err != nil {
			return nil, err
		}
		files[key] = File{file.path, sum}
	}
	return files, nil
}

func writeNerdctlPlaceholder(out string) error {
	script, err := scripts.ReadFile("scripts/nerdctl.sh")
	if err != nil {
		return err
	}
	return writeArchive(out, map[string][]byte{"nerdctl": script})
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
