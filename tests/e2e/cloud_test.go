//go:build lab

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

const (
	labCloudToken = "valid-4f9a1c07e2"
	cloudTaint    = "node.cloudprovider.kubernetes.io/uninitialized"
)

// labCloud publishes the stand-in for a cloud, and returns its key of cluster.yaml, on one line.
func (j *job) labCloud() string {
	t := j.t
	program := filepath.Join(t.TempDir(), "labcloud")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, repoPath(t, "tests/standin/labcloud"))
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	said, err := build.CombinedOutput()
	require.NoError(t, err, "%s", said)
	image, err := j.PushImage(t.Context(), "labcloud:lab", program)
	require.NoError(t, err)
	source := func(name string) string {
		charts, err := j.PushChart(t.Context(), os.DirFS(repoPath(t, "tests/standin/labcloud/"+name)))
		require.NoError(t, err)
		return fmt.Sprintf("chart: '%s/labcloud-%s', version: 1.0.0, plainHTTP: true, values: {image: %q}", charts, name, image)
	}
	return fmt.Sprintf("cloud: {name: custom, external: true, secrets: [{name: labcloud, key: token, file: %q}], "+
		"controller: {%s}, csi: {%s, provisioner: labcloud.example.com/disk}}", j.saveCloudToken(labCloudToken), source("controller"), source("storage"))
}

// saveCloudToken saves it as Notepad would.
func (j *job) saveCloudToken(token string) string {
	return j.write(filepath.Join(j.home, "token.txt"), "\ufeff"+token+"\r\n")
}

// requireLabCloud requires nodes that were born tainted and have their provider ids, and a claim that kud proved in this run and cleaned up.
func (j *job) requireLabCloud(seen events) {
	t := j.t
	t.Helper()
	for _, node := range strings.Fields(j.kubectl(t, "get nodes -o 'jsonpath={.items[*].metadata.name}'")) {
		require.Equal(t, "tainted lab://"+node, j.kubectl(t, "get node "+node+` -o 'jsonpath={.metadata.labels.labcloud\.example\.com/born} {.spec.providerID}'`))
		require.Empty(t, j.on(t, node, "ls -A /var/lib/labcloud 2>/dev/null || true"))
	}
	require.NotContains(t, j.kubectl(t, "get nodes -o 'jsonpath={..taints}'"), cloudTaint)
	require.Contains(t, fmt.Sprint(seen), "a claim of the class standard keeps what a pod writes")
	require.Contains(t, j.kubectl(t, "get storageclass standard"), "(default)")
	require.Empty(t, j.kubectl(t, "get persistentvolumes -o name"))
}

func (j *job) cloudFile(cloud string) string {
	return j.write(j.path("cluster.yaml"), "apiVersion: kud/v1\nkind: Cluster\ninventory: hosts.ini\n"+cloud+"\n")
}

func (j *job) requireNowhere(secrets ...string) {
	j.t.Helper()
	// Helm keeps a release's values and objects in base64 twice over, around gzip.
	kept := j.kubectl(j.t, `-n kube-system get secrets -l owner=helm -o 'jsonpath={range .items[*]}{.data.release}{"\n"}{end}' |
		while read -r release; do echo "$release" | base64 -d | base64 -d | gunzip; done; kubectl -n kube-system get configmaps,pods -o yaml`)
	require.Contains(j.t, kept, `"name":"cloud-controller"`)
	require.NoError(j.t, filepath.WalkDir(j.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != "kubectl" {
			kept += j.read(path)
		}
		return err
	}))
	for _, secret := range secrets {
		require.False(j.t, strings.Contains(kept, secret), secret)
	}
}

func TestCloud(t *testing.T) {
	j := boot(t, standIn(t), lab.Options{}).newJob(t, "KUD_KATA=false", "KUD_ADDON_TIMEOUT=90s", "KUD_HEALTH_TIMEOUT=90s")
	cloud, hosts := j.labCloud(), j.read(j.path("hosts.ini"))
	j.write(j.path("hosts.ini"), regexp.MustCompile(`(?m)^node2.*\n`).ReplaceAllString(hosts, ""))

	file := j.cloudFile(strings.Replace(strings.Replace(cloud, "labcloud-storage", "labcloud-typo", 1), "{image:", "{picture:", 1))
	j.kud(1, "apply", "-f", file).requireSaid("cloud.controller: the chart does not render", "it needs an image", "cloud.csi: cannot fetch")
	j.on(t, "node1", "test ! -e /usr/local/bin/kubelet")

	const wrong, renewed = "expired-81d0b3", "valid-b77e5d9a31"
	j.cloudFile(cloud)
	j.saveCloudToken(wrong)
	failed := j.kud(1, "apply", "-f", file, "--addon-timeout", "25s").
		requireSaid("node1 has no provider id and is still tainted as uninitialized", "the lab's cloud refuses the token ***")
	require.NotContains(t, failed.stdout.String()+failed.stderr.String(), wrong)
	require.Contains(t, j.kubectl(t, "get node node1 -o 'jsonpath={.spec.taints}'"), cloudTaint)

	j.saveCloudToken(labCloudToken)
	seen := j.apply("-f", file)
	require.Equal(t, []string{"cloud-controller", "health", "csi"}, seen.worked())
	j.requireLabCloud(seen)
	require.Contains(t, j.kubectl(t, "-n kube-system logs deployment/labcloud-controller"), "the API server is at https://"+j.Nodes[0].Address+":6443")

	j.write(j.path("hosts.ini"), hosts)
	j.requireLabCloud(j.apply("-f", file))
	require.Equal(t, "lab://node2", j.kubectl(t, "get node node2 -o 'jsonpath={.spec.providerID}'"))
	require.Empty(t, j.apply("-f", file).worked())

	j.saveCloudToken(renewed)
	require.Equal(t, []string{"cloud-controller", "csi"}, j.apply("-f", file).worked())
	for _, workload := range []string{"deployment/labcloud-controller", "daemonset/labcloud-storage"} {
		require.Equal(t, renewed, j.kubectl(t, "-n kube-system exec "+workload+` -- sh -c 'echo "$LABCLOUD_TOKEN"'`))
	}
	j.requireNowhere(wrong, labCloudToken, renewed)

	// A test needs no credentials, and fails with the storage.
	require.NoError(t, os.Remove(j.saveCloudToken("")))
	j.kud(0, "test", "-f", file).requireSaid("every node has its provider id", "keeps what a pod writes")
	j.kubectl(t, `-n kube-system patch daemonset labcloud-storage -p '{"spec": {"template": {"spec": {"nodeSelector": {"no": "where"}}}}}'`)
	j.kud(1, "test", "-f", file, "--only", "csi", "--health-timeout", "8s").requireSaid("a claim of the default StorageClass does not work", "the pod that is to write is Pending")

	j.cloudFile("")
	j.kud(2, "apply", "-f", file, "--addons=", "--prune").requireSaid("[cloud-change]")
	j.apply("--kubeconfig", j.path("artifacts", "admin.conf"), "--name", "foreign", "--addons=", "--prune")
	j.kubectl(t, "-n kube-system get secret/labcloud deployment/labcloud-controller daemonset/labcloud-storage storageclass/standard")
}
