package artifact

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

type sites struct{ kubernetes, github, images, flannel string }

var officialSites = sites{kubernetes: "https://dl.k8s.io", github: "https://github.com", images: "registry.k8s.io", flannel: "docker.io"}

var githubReleases = map[string]struct{ project, version, file, sha256 string }{
	"containerd": {"containerd/containerd", ContainerdVersion, "containerd-" + ContainerdVersion + "-linux-amd64.tar.gz",
		"ca26ef5138f17b847bbeeec36d4bf5e002b54d25858197a870c125d57f44d32f"},
	"nerdctl": {"containerd/nerdctl", "2.2.2", "nerdctl-2.2.2-linux-amd64.tar.gz",
		"6f637760fb2875e3454e97c3de7438fd17281b5996908cbd8ee1c872b0653cc8"},
	oldContainerd: {"containerd/containerd", OldContainerdVersion, "containerd-" + OldContainerdVersion + "-linux-amd64.tar.gz",
		"1a94f15139f37633f39e24f08a4071f4533b285df3cbee6478972d26147bcaef"},
	"runc": {"opencontainers/runc", RuncVersion, "runc.amd64",
		"d218e1f8be4dcb1f288dea754faee342375a36f695eac5ab37fc8b7270a78763"},
	"etcd": {"etcd-io/etcd", EtcdVersion, "etcd-v" + EtcdVersion + "-linux-amd64.tar.gz",
		"b414b27a5ad05f7cb01395c447c85d3227e3fb1c176e51757a283b817f645ccc"},
	"cni": {"containernetworking/plugins", "1.8.0", "cni-plugins-linux-amd64-v1.8.0.tgz",
		"ab3bda535f9d90766cccc90d3dddb5482003dd744d7f22bcf98186bf8eea8be6"},
	"crictl": {"kubernetes-sigs/cri-tools", CrictlVersion, "crictl-v" + CrictlVersion + "-linux-amd64.tar.gz",
		"a8ff2a3edb37a98daf3aba7c3b284fe0aa5bff24166d896ab9ef64c8913c9f51"},
}

// upstream takes the official releases.
type upstream struct {
	sites
	kubeVersion string
}

func (u upstream) kubernetesURL(file string) string {
	return fmt.Sprintf("%s/release/v%s/bin/linux/amd64/%s", u.kubernetes, u.kubeVersion, file)
}

func (u upstream) reachable(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	return fetch(ctx, u.kubernetesURL("kubeadm.sha256"), io.Discard) == nil
}

func (u upstream) file(ctx context.Context, name, out string) error {
	if r, ok := githubReleases[name]; ok {
		return download(ctx, fmt.Sprintf("%s/%s/releases/download/v%s/%s", u.github, r.project, r.version, r.file), r.sha256, out)
	}
	var published bytes.Buffer
	if err := fetch(ctx, u.kubernetesURL(name+".sha256"), &published); err != nil {
		return err
	}
	return download(ctx, u.kubernetesURL(name), strings.TrimSpace(published.String()), out)
}

func (u upstream) image(ctx context.Context, repository, tag string) (v1.Image, error) {
	registry := u.images
	if strings.HasPrefix(repository, flannelImage) {
		registry = u.flannel
	}
	ref, err := name.NewTag(registry + "/" + repository + ":" + tag)
	if err != nil {
		return nil, err
	}
	return remote.Image(ref, remote.WithContext(ctx))
}

func download(ctx context.Context, url, want, out string) error {
	file, err := os.OpenFile(out, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	if err := errors.Join(fetch(ctx, url, file), file.Close()); err != nil {
		return err
	}
	got, err := checksum(out)
	if err == nil && got != want {
		return fmt.Errorf("%s has SHA-256 %s instead of %s: check what stands between this machine and that site", url, got, want)
	}
	return err
}

func fetch(ctx context.Context, url string, to io.Writer) error {
	const hint = "without access to it, set LAB_SOURCE=packages"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("%w; %s", err, hint)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s; %s", url, response.Status, hint)
	}
	_, err = io.Copy(to, response.Body)
	return err
}
