package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// printed is the output of kud job.
type printed struct {
	text, warnings string
	files          core.Secret
	claim          core.PersistentVolumeClaim
	job            batch.Job
}

func jobOf(t *testing.T, args ...string) (p printed) {
	t.Helper()
	p.text, p.warnings = kud(t, 0, append([]string{"kud", "job", "--image", "example.com/kud:1"}, args...)...)
	for _, document := range strings.Split(p.text, "\n---\n")[1:] {
		var head struct{ Kind string }
		require.NoError(t, yaml.Unmarshal([]byte(document), &head))
		require.NoError(t, yaml.UnmarshalStrict([]byte(document), map[string]any{"Secret": &p.files, "PersistentVolumeClaim": &p.claim, "Job": &p.job}[head.Kind]))
	}
	return p
}

func (p printed) container() core.Container { return p.job.Spec.Template.Spec.Containers[0] }

// mount writes the pod's files into a folder, and returns their names and the pod's flags for that folder.
func (p printed) mount(t *testing.T) (names, flags []string) {
	dir := t.TempDir()
	for _, volume := range p.job.Spec.Template.Spec.Volumes {
		if volume.Secret == nil || volume.Secret.SecretName != p.files.Name {
			continue
		}
		for _, item := range volume.Secret.Items {
			path := write(t, filepath.Join(dir, item.Path), string(p.files.Data[item.Key]))
			if names = append(names, strings.TrimPrefix(item.Path, "all/cluster/")); item.Mode != nil {
				require.NoError(t, os.Chmod(path, fs.FileMode(*item.Mode)))
			}
		}
	}
	for _, arg := range p.container().Args[1:] {
		flags = append(flags, strings.Replace(arg, "/etc/kud/files", dir, 1))
	}
	return names, flags
}

const jobHead = "apiVersion: kud/v1\nkind: Cluster\n"

func TestAJobsPodPlansWhatThisMachineDoes(t *testing.T) {
	newRoot(t)
	fleet := t.TempDir()
	t.Setenv("SITE_ADDRESS", "192.0.2.7")
	t.Setenv("SUDO_PASSWORD", "open-sesame")
	file := write(t, fleet+"/edge-1/cluster.yaml", jobHead+`
hosts: [{name: n1, address: "${SITE_ADDRESS}", roles: [control-plane, etcd, worker]}]
ssh: {key: "${HOME}/key", becomePassword: "${SUDO_PASSWORD}"}
manifests: [../shared/manifests]
addonsDir: ../shared/addons
addons: [mine, {name: own, manifest: ../edge-1/own.yaml}]
`)
	const object = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"
	for name, content := range map[string]string{
		"edge-1/own.yaml": object, "edge-1/group_vars/all.yml": "container_manager: docker", "edge-1/notes.txt": "", "edge-2/cluster.yaml": "",
		"linked.yaml": object, "shared/addons/configure-mine.yml": "[]", "shared/addons/.env": "A=b",
		"shared/addons/id_rsa": "-----BEGIN OPENSSH PRIVATE KEY-----\n",
	} {
		write(t, filepath.Join(fleet, name), content)
	}
	require.NoError(t, os.Mkdir(fleet+"/shared/manifests", 0o755))
	require.NoError(t, os.Symlink("../../linked.yaml", fleet+"/shared/manifests/a: \"b\" é.yaml"))
	here := planOf(t, 0, "-f", file, "--tests", "--skip-check", "ssh-key")

	p := jobOf(t, "-f", file, "--", "--tests")
	require.NoError(t, os.RemoveAll(fleet))
	names, flags := p.mount(t)
	require.Equal(t, []string{
		"edge-1/cluster.yaml", "edge-1/group_vars/all.yml", "edge-1/own.yaml", "shared/addons/configure-mine.yml", "shared/manifests/a: \"b\" é.yaml",
	}, names)
	require.Contains(t, p.warnings, "id_rsa is a credential")
	require.NotContains(t, p.text, "open-sesame")
	require.Contains(t, p.text, "# with SUDO_PASSWORD")
	require.False(t, *p.container().EnvFrom[0].SecretRef.Optional)
	require.Equal(t, core.EnvVar{Name: "SITE_ADDRESS", Value: "192.0.2.7"}, p.container().Env[0])
	require.NotContains(t, p.text, `"HOME"`)

	there := planOf(t, 0, flags...)
	require.Equal(t, here.Hosts, there.Hosts)
	require.Equal(t, here.stepNames(), there.stepNames())
	require.Contains(t, there.stepNames(), "manifests addon/mine addon/own")
}

func TestAJobOfAnInventory(t *testing.T) {
	folder := newRoot(t)
	write(t, folder+"/host_vars/n1.yml", "ansible_host: 192.0.2.9")
	write(t, folder+"/artifacts/admin.conf", "")
	write(t, folder+"/credentials/key", "")
	require.NoError(t, os.Chmod(write(t, folder+"/vars.yml", "a: b"), 0o700))
	t.Setenv("KUD_ADDONS", "nfd")
	p := jobOf(t, "-i", folder, "--claim", "shared", "--secret", "mine", "--include", folder+"/vars.yml", "--", "-e", "motd=$(KUD_ROOT)")
	names, flags := p.mount(t)
	require.Equal(t, []string{"host_vars/n1.yml", "hosts.ini", "vars.yml"}, names)
	require.Contains(t, p.text, `vars.yml", mode: 360}`)
	require.Equal(t, "192.0.2.9", planOf(t, 0, flags...).Hosts[0].Address)
	require.Contains(t, flags, "motd=$$(KUD_ROOT)")
	require.Empty(t, p.claim.Name)
	require.Equal(t, "shared", p.job.Spec.Template.Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
	require.Equal(t, "mine-env", p.container().EnvFrom[0].SecretRef.Name)
	require.Regexp(t, "credentials is not packed(.|\n)*KUD_ADDONS", p.warnings)
}

func TestAJobsPodKeepsItsOwnVariablesAndFiles(t *testing.T) {
	t.Setenv("CSAR_DIR", "/srv/csar")
	file := write(t, newRoot(t)+"/cluster.yaml", jobHead+"inventory: hosts.ini\ntests: {csarDir: \"${CSAR_DIR}\"}")
	p := jobOf(t, "-f", file, "--", "--vault-id", "dev@/etc/kud/secret/dev", "--junit", "/opt/kud/multi-cluster/junit.xml")
	require.Equal(t, 1, strings.Count(p.text, "CSAR_DIR"))
}

func TestAJobOfTerraformsOutput(t *testing.T) {
	newRoot(t)
	dir := t.TempDir()
	write(t, dir+"/tf.json", `{"kubeone_hosts": {"value": {"control_plane": {"cluster_name": "cloudy", "hostnames": ["a"], "private_address": ["192.0.2.4"]}}}}`)
	p := jobOf(t, "-f", write(t, dir+"/cluster.yaml", jobHead+"terraform: tf.json"))
	require.Equal(t, "kud-cloudy", p.job.Name)
	_, flags := p.mount(t)
	require.Equal(t, "192.0.2.4", planOf(t, 0, flags...).Hosts[0].Address)
}

func TestAJobTakesPasswordFilesFromTheSecret(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/hosts.ini", oneHost)
	write(t, dir+"/sudo", "open-sesame")
	p := jobOf(t, "-f", write(t, dir+"/cluster.yaml", jobHead+
		"inventory: hosts.ini\naddonsDir: .\nmanifests: [/opt/site]\nssh: {becomePasswordFile: sudo}\nvault: {passwordFile: /v, ids: [dev@dev.txt, other.txt]}"))
	names, flags := p.mount(t)
	require.Equal(t, []string{"cluster.yaml", "hosts.ini"}, names)
	require.Contains(t, strings.Join(flags, " "), "--become-password-file /etc/kud/secret/become-password --vault-password-file /etc/kud/secret/vault-password "+
		"--vault-id dev@/etc/kud/secret/vault-id-1 --vault-id /etc/kud/secret/vault-id-2")
	require.Contains(t, p.warnings, "cluster.yaml:5: /opt/site is not packed")
}

func TestEachClusterGetsAJobOfItsOwn(t *testing.T) {
	folder, seen := newRoot(t), map[string]bool{}
	for _, name := range []string{"edge-1", "Edge-1", "edge_1", "edge.1", "edge-1-", "1", strings.Repeat("a", 62) + "b", strings.Repeat("a", 63)} {
		p := jobOf(t, "-i", folder, "--name", name)
		require.Empty(t, validation.IsDNS1123Label(p.job.Name))
		require.False(t, seen[p.job.Name], name)
		require.Equal(t, name, p.container().Args[2])
		seen[p.job.Name] = true
	}
}

func TestWhatNoJobCouldRun(t *testing.T) {
	folder := newRoot(t)
	write(t, folder+"/large.yaml", strings.Repeat("#", 1<<20))
	require.NoError(t, syscall.Mkfifo(folder+"/pipe", 0o600))
	require.NoError(t, os.Symlink(".", filepath.Dir(write(t, folder+"/loop/a", ""))+"/again"))
	const hosts = "inventory: hosts.ini\n"
	for _, bad := range []struct{ file, flags, said string }{
		{hosts, "--image=", `--image "" is no image`},
		{hosts, "--secret My_Key", "no name of an object"},
		{hosts, "--name ../up", "no safe folder name"},
		{hosts, "-i hosts.ini", "or two are"},
		{hosts, "--include nowhere", "nowhere: no such file"},
		{hosts, "edge", "takes no argument"},
		{hosts, "-- --test", "unknown flag: --test"},
		{hosts, "-- --tests false", `"false" is no flag`},
		{hosts, "-- --name other", "another cluster"},
		{hosts, "-- -K", "needs a terminal"},
		{hosts, "-- --kata-chart https://me:hush-hush@example.com/kata.tgz", "a URL has a password"},
		{hosts, "-- --private-key key", "not in the pod's Secret"},
		{hosts, "-- --vault-id dev@/home/me/vault", "not in the pod's Secret"},
		{hosts, "-- --junit junit.xml", "cannot write to"},
		{"", "", "names no hosts"},
		{"inventory: other.ini", "", "cluster.yaml:3: the inventory is missing"},
		{"allInOne: {enabled: true}", "", "cluster.yaml:3: allInOne would make the pod"},
		{"terraform: .", "", "cluster.yaml:3: the pod has no Terraform"},
		{hosts + "runtime: rkt", "", "cluster.yaml:4:"},
		{hosts + "kubespray: {dir: checkout}", "", "cluster.yaml:4: kubespray.dir is not packed"},
		{hosts + "manifests: [missing.yaml]", "", "cluster.yaml:4: cannot pack"},
		{hosts + "manifests: [large.yaml]", "", "pass 1024 KiB"},
		{hosts + "manifests: [pipe]", "", "no regular file"},
		{hosts + "manifests: [loop]", "", "too many levels"},
		{hosts + "cloud: {name: hetzner, external: true, credentials: [{name: HCLOUD_TOKEN, file: token}]}", "", "cluster.yaml:4: the file of HCLOUD_TOKEN"},
	} {
		file := write(t, folder+"/cluster.yaml", jobHead+bad.file)
		stdout, stderr := kud(t, 2, append([]string{"kud", "job", "-f", file, "--image", "kud"}, strings.Fields(bad.flags)...)...)
		require.Empty(t, stdout)
		require.Contains(t, stderr, bad.said)
	}
}
