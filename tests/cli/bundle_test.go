package cli_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/require"
)

// everySite is a stand-in for all download sites and registries: it has every file, and one image under every name.
type everySite struct {
	host   string
	broken atomic.Bool
}

func pod(host string) []byte {
	return fmt.Appendf(nil, "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {initContainers: [{image: '%s/of-manifest:1'}]}}", host)
}

func newEverySite(t *testing.T) *everySite {
	s, images := &everySite{}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	anyName, anyTag := regexp.MustCompile(`^/v2/.+/(manifests|blobs)/`), regexp.MustCompile(`/manifests/[^:]+$`)
	chart, err := exec.Command("tar", "-C", "../standin", "-czf", "-", "gadget").Output()
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, "/v2/"):
			r.URL.Path = anyTag.ReplaceAllString(anyName.ReplaceAllString(path, "/v2/any/$1/"), "/manifests/any")
			images.ServeHTTP(w, r)
		case path == "/charts/index.yaml":
			_, _ = io.WriteString(w, "apiVersion: v1\nentries: {gadget: [{apiVersion: v2, name: gadget, version: 1.0.0, urls: [elsewhere/g.tgz]}]}\n")
		case path == "/charts/elsewhere/g.tgz":
			_, _ = w.Write(chart)
		case path == "/pod.yaml":
			_, _ = w.Write(pod(r.Host))
		case strings.HasSuffix(path, "/kubelet") && s.broken.Load():
			_, _ = io.WriteString(w, "another file")
		default:
			_, _ = io.WriteString(w, "a file")
		}
	}))
	t.Cleanup(server.Close)
	s.host = server.Listener.Addr().String()

	index := v1.ImageIndex(empty.Index)
	for _, architecture := range []string{"amd64", "arm64"} {
		image, err := random.Image(100, 1)
		require.NoError(t, err)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}})
	}
	ref, err := name.ParseReference(s.host + "/any:any")
	require.NoError(t, err)
	require.NoError(t, remote.WriteIndex(ref, index))
	return s
}

func (s *everySite) clusterFile(t *testing.T) string {
	text := `apiVersion: kud/v1
kind: Cluster
name: gap
hosts:
  - {name: n1, address: 192.0.2.1, roles: [control-plane, etcd]}
  - {name: n2, address: 192.0.2.2, roles: [worker]}
mirror: {files: "http://mirror.invalid", registry: mirror.invalid}
kubernetes: {version: 1.33.4}
kata: {chart: KATA, valuesFile: kata.yaml}
addons:
  - {name: gadget, chart: gadget, version: 1.0.0, repo: "http://SITE/charts", values: {image: "SITE/of-chart:1"}}
  - {name: pod, manifest: "http://user:hush-hush@SITE/pod.yaml?token=hush-hush", sha256: "SUM"}
kubespray:
  vars:
    kube_network_plugin: flannel
    github_url: http://SITE/github
    dl_k8s_io_url: http://SITE/k8s
    kube_image_repo: SITE
    docker_image_repo: SITE
`
	for _, file := range strings.Fields("etcd_binary cni_binary kubeadm_binary kubelet_binary kubectl_binary crictl_binary runc_binary containerd_archive nerdctl_archive") {
		text += fmt.Sprintf("    %s_checksum: sha256:%x\n", file, sha256.Sum256([]byte("a file")))
	}
	kata, err := filepath.Abs("../standin/kata-deploy")
	require.NoError(t, err)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "kata.yaml"), "image: {reference: "+s.host+"/of-kata}")
	return write(t, filepath.Join(dir, "cluster.yaml"), strings.NewReplacer("SITE", s.host, "KATA", kata, "SUM", fmt.Sprintf("%x", sha256.Sum256(pod(s.host)))).Replace(text))
}

func TestABundleHoldsWhatTheClusterNeeds(t *testing.T) {
	useCheckout(t)
	site, dir := newEverySite(t), filepath.Join(t.TempDir(), "bundle")
	create := []string{"kud", "bundle", "create", dir, "-f", site.clusterFile(t), "--arch"}
	_, said := kud(t, 2, append(create, "vax")...)
	require.Contains(t, said, "[arch]")
	require.NoDirExists(t, dir)

	site.broken.Store(true)
	_, said = kud(t, 1, append(create, "arm64")...)
	require.Regexp(t, `cannot fetch .*/arm64/kubelet: its sha256 is`, said)
	_, said = kud(t, 2, "kud", "bundle", "verify", dir)
	require.Contains(t, said, "it is unfinished")
	site.broken.Store(false)
	said, _ = kud(t, 0, append(create, "arm64")...)
	require.Equal(t, 1, strings.Count(said, "fetching"), said)

	said, _ = kud(t, 0, "kud", "bundle", "verify", dir, "-o", "json")
	require.NotContains(t, said, "hush")
	var list struct {
		Images   []struct{ Repository string }
		Files    []struct{ Path string }
		Packages map[string][]string
	}
	require.NoError(t, json.Unmarshal([]byte(said), &list))
	var images, files []string
	for _, image := range list.Images {
		images = append(images, image.Repository)
	}
	require.ElementsMatch(t, strings.Fields(`kube-apiserver kube-controller-manager kube-scheduler kube-proxy pause coredns/coredns dns/k8s-dns-node-cache
		cpa/cluster-proportional-autoscaler flannel/flannel flannel/flannel-cni-plugin library/nginx library/busybox of-chart of-manifest of-kata`), images)
	for _, file := range list.Files {
		if path, ok := strings.CutPrefix(file.Path, "files/"+strings.Replace(site.host, ":", "_", 1)+"/"); ok {
			files = append(files, path)
		}
	}
	require.Len(t, files, 11, "%q", files)
	require.Subset(t, files, []string{"k8s/release/v1.33.4/bin/linux/arm64/kubeadm", "charts/gadget-1.0.0.tgz", "pod.yaml"})
	requireKubespraysPackages(t, list.Packages)

	_, said = kud(t, 0, append(create, "arm64", "--skip-image", site.host+"/of-chart:1,unheard-of")...)
	require.Contains(t, said, "the bundle lacks the image "+site.host+"/of-chart:1")
	require.Contains(t, said, "--skip-image unheard-of names no image")
	said, _ = kud(t, 0, "kud", "bundle", "verify", dir, "-o", "json")
	require.NotContains(t, said, "of-chart")
}

// requireKubespraysPackages has Ansible work the lists out from kubespray's own conditions.
func requireKubespraysPackages(t *testing.T, listed map[string][]string) {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	programs, err := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud")), "ansible", "*", "bin", "ansible-playbook"))
	require.NoError(t, err)
	dir, hosts := t.TempDir(), "[k8s_cluster]\n"
	facts := map[string]string{"debian": "Debian Debian", "ubuntu": "Debian Ubuntu", "rhel": "RedHat RedHat", "rocky": "RedHat Rocky", "fedora": "RedHat Fedora", "opensuse-leap": "Suse openSUSE"}
	require.NotEmpty(t, listed)
	for system := range listed {
		id, major, _ := strings.Cut(system, " ")
		family, distribution, _ := strings.Cut(facts[id], " ")
		hosts += fmt.Sprintf("%s%s ansible_os_family=%s ansible_distribution=%s major=%[2]s\n", id, major, family, distribution)
	}
	play := exec.Command(programs[0], "-c", "local", "-i", write(t, filepath.Join(dir, "hosts"), hosts), write(t, filepath.Join(dir, "play.yml"), `
- hosts: all
  gather_facts: false
  vars_files: [`+checkout+`/roles/system_packages/vars/main.yml]
  vars: {ntp_enabled: false, ntp_package: ntp, kube_proxy_mode: ipvs, ping_access_ip: true, main_access_ip: x, is_fedora_coreos: false,
    ansible_distribution_major_version: "{{ major | string }}", ansible_distribution_version: "{{ major }}.6"}
  tasks:
    - debug: {msg: "{{ inventory_hostname }}={{ pkgs | dict2items | selectattr('value', 'all') | map(attribute='key') | sort | join(' ') }};"}
`))
	play.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_JINJA2_NATIVE=0")
	said, err := play.CombinedOutput()
	require.NoError(t, err, "%s", said)
	for system, names := range listed {
		// A task of its own installs that one.
		names = slices.DeleteFunc(names, func(name string) bool { return name == "python3-libdnf5" })
		require.Contains(t, string(said), strings.ReplaceAll(system, " ", "")+"="+strings.Join(names, " ")+";")
	}
}

func TestAMirrorOfTheWrongFormIsRefusedWithItsLine(t *testing.T) {
	file := write(t, filepath.Join(newRoot(t), "cluster.yaml"),
		"apiVersion: kud/v1\nkind: Cluster\nmirror:\n  files: http://user:hush-hush@mirror.invalid\n  registry: mirror.invalid/{{ x }}\n")
	stdout, stderr := kud(t, 2, "kud", "plan", "-f", file)
	require.Regexp(t, `(?s)cluster.yaml:4: .*\[mirror-files\].*cluster.yaml:5: .*\[mirror-registry\]`, stdout+stderr)
	require.NotContains(t, stdout+stderr, "hush")
}
