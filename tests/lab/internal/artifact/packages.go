package artifact

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kud/tests/lab/internal/host"
)

// packages rebuilds upstream's files and images from Debian, conda-forge and Go modules.
type packages struct {
	cache
	kubeVersion string
}

const nerdctlTests = "github.com/containerd/nerdctl/mod/tigron"

var (
	containerd = goModule{name: "containerd", path: "github.com/containerd/containerd/v2", version: ContainerdVersion,
		programs: []string{"./cmd/containerd", "./cmd/containerd-shim-runc-v2", "./cmd/ctr"}}
	nerdctl = goModule{name: "nerdctl", path: "github.com/containerd/nerdctl/v2", version: "2.4.2", programs: []string{"./cmd/nerdctl"},
		edits: []string{"-dropreplace=" + nerdctlTests + "@v0.0.0", "-droprequire=" + nerdctlTests}}
	// Its UDP backend is written in C.
	flannel = goModule{name: "flannel", path: "github.com/flannel-io/flannel", version: FlannelVersion, programs: []string{"."}, cgo: true,
		// Not every proxy has each of this library's daily versions.
		edits: []string{"-require=github.com/tencentcloud/tencentcloud-sdk-go/tencentcloud/common@v1.3.218"}}
	// The last version of the plugin before it moved to a repository of its own.
	flannelPlugin = goModule{name: "flannel-plugin", path: "github.com/containernetworking/plugins", version: "0.9.1",
		programs: []string{"./plugins/meta/flannel"}}
)

func (p packages) file(ctx context.Context, name, out string) error {
	switch name {
	case "containerd":
		return p.archive(ctx, containerd, "bin/", out)
	case "nerdctl":
		return p.archive(ctx, nerdctl, "", out)
	case "kubeadm", "kubelet", "kubectl":
		binary, err := p.kubernetes(ctx, name)
		if err != nil {
			return err
		}
		return os.Link(binary, out)
	case "crictl":
		binary, err := p.goInstall(ctx, "sigs.k8s.io/cri-tools/cmd/crictl", CrictlVersion)
		if err != nil {
			return err
		}
		return repack(out, "", binary)
	}

	root, err := p.ensure("packages/debian", func(out string) error {
		return runConfined(ctx, "mmdebstrap", "--mode=root", "--variant=extract",
			"--include=containerd,runc,etcd-server,etcd-client,containernetworking-plugins", "trixie", out)
	})
	if err != nil {
		return err
	}
	switch name {
	case oldContainerd:
		return repack(out, "bin/", root+"/usr/bin/containerd*", root+"/usr/bin/ctr")
	case "etcd":
		return repack(out, "etcd-v"+EtcdVersion+"-linux-amd64/", root+"/usr/bin/etcd*")
	case "cni":
		return repack(out, "./", root+"/usr/lib/cni/*")
	default:
		binary, err := filepath.EvalSymlinks(root + "/usr/sbin/" + name)
		if err != nil {
			return err
		}
		return os.Link(binary, out)
	}
}

func (p packages) archive(ctx context.Context, module goModule, prefix, out string) error {
	dir, err := p.build(ctx, module)
	if err != nil {
		return err
	}
	return repack(out, prefix, dir+"/*")
}

func (p packages) image(ctx context.Context, repository, _ string) (v1.Image, error) {
	switch repository {
	case "pause":
		// kubeadm's check before an upgrade runs it with -v, and waits for its end.
		return p.assemble(ctx, v1.Config{Entrypoint: []string{"sh", "-c", `[ "$0" = -v ] || exec sleep inf`}, User: "65535:65535"}, "", "")
	case "coredns/coredns":
		binary, err := p.goInstall(ctx, "github.com/coredns/coredns", CoreDNSVersion)
		if err != nil {
			return nil, err
		}
		return p.assemble(ctx, v1.Config{Entrypoint: []string{"coredns"}}, "coredns", binary)
	case flannelImage:
		return p.flannelImage(ctx, flannel, "/opt/bin/flanneld")
	case flannelPluginImage:
		return p.flannelImage(ctx, flannelPlugin, "/flannel")
	default:
		binary, err := p.kubernetes(ctx, repository)
		if err != nil {
			return nil, err
		}
		return p.assemble(ctx, v1.Config{}, repository, binary)
	}
}

func (p packages) flannelImage(ctx context.Context, module goModule, at string) (v1.Image, error) {
	dir, err := p.build(ctx, module)
	if err != nil {
		return nil, err
	}
	return p.assemble(ctx, v1.Config{}, at, filepath.Join(dir, "flannel"))
}

func (p packages) kubernetes(ctx context.Context, binary string) (string, error) {
	prefix, err := p.ensure("packages/kubernetes-"+p.kubeVersion, func(out string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return errors.New("micromamba is not on PATH: install it, or set LAB_SOURCE=upstream on a machine with internet")
		}
		return host.Run(exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--no-deps", "--prefix", out,
			"--override-channels", "--channel", "conda-forge",
			"kubernetes-server="+p.kubeVersion, "kubernetes-node="+p.kubeVersion, "kubernetes-client="+p.kubeVersion))
	})
	return filepath.Join(prefix, "bin", binary), err
}

func (p packages) goInstall(ctx context.Context, pkg, version string) (string, error) {
	binary := path.Base(pkg)
	dir, err := p.ensure("packages/"+binary+"-"+version, func(out string) error {
		cmd := exec.CommandContext(ctx, "go", "install", pkg+"@v"+version)
		cmd.Dir, cmd.Env = filepath.Dir(out), append(os.Environ(), "CGO_ENABLED=0", "GOBIN="+out)
		return host.Run(cmd)
	})
	return filepath.Join(dir, binary), err
}
