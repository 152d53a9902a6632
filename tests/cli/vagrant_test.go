package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// project is a copy of the Vagrantfile for the real Vagrant, with no way to a hypervisor or a box.
type project struct {
	*testing.T
	dir, calls string
	env        []string
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	return path
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func newProject(t *testing.T, example string) project {
	if _, err := exec.LookPath("vagrant"); err != nil {
		t.Skip("Vagrant is not installed: apt-get install --no-install-recommends vagrant vagrant-libvirt")
	}
	t.Parallel()
	_, root := makeRoot(t)
	base := t.TempDir()
	p := project{T: t, dir: filepath.Join(base, "kud's lab"), calls: filepath.Join(base, "calls")}
	write(t, filepath.Join(p.dir, "Vagrantfile"), read(t, "../../Vagrantfile"))
	require.NoError(t, os.CopyFS(filepath.Join(p.dir, "examples", "vagrant"), os.DirFS("../../examples/vagrant")))
	if example != "default" {
		require.NoError(t, os.Symlink(filepath.Join("examples", "vagrant", example, "pdf.yml"), filepath.Join(p.dir, "pdf.yml")))
	}
	home := filepath.Dir(write(t, filepath.Join(base, "home", "Vagrantfile"), read(t, "../standin/vagrant/plugin.rb")))
	p.env = slices.Concat(root, []string{
		"VAGRANT_HOME=" + home, "VAGRANT_CWD=" + p.dir, "VAGRANT_DOTFILE_PATH=" + filepath.Join(p.dir, ".vagrant"),
		"VAGRANT_DEFAULT_PROVIDER=standin", "VAGRANT_CHECKPOINT_DISABLE=1", "VAGRANT_EXPERIMENTAL=0",
		"LIBVIRT_DEFAULT_URI=qemu+unix:///system?socket=" + filepath.Join(base, "none"),
		"KUD_BIN=" + absolute(t, "../standin/vagrant/kud.sh"), "REAL_KUD=" + absolute(t, os.Args[0]), "CALLS=" + p.calls,
		"KUBESPRAY_DIR=" + absolute(t, "../standin/kubespray"), "http_proxy=", "https_proxy=",
	})
	return p
}

// vagrant takes settings, such as A=b, before its arguments.
func (p project) vagrant(code int, line ...string) string {
	p.Helper()
	write(p.T, p.calls, "")
	cmd := exec.CommandContext(p.Context(), "vagrant")
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), p.env...)
	for ; strings.Contains(line[0], "="); line = line[1:] {
		cmd.Env = append(cmd.Env, line[0])
	}
	cmd.Args = append(cmd.Args, line...)
	output, _ := cmd.CombinedOutput()
	require.Equal(p, code, cmd.ProcessState.ExitCode(), "%s", output)
	return string(output)
}

// describe reads what a real provider would be given for each machine.
func (p project) describe(machines any, provider string, settings ...string) {
	output := p.vagrant(0, append(settings, "VAGRANT_EXPERIMENTAL=disks", "describe", provider)...)
	require.NoError(p, json.Unmarshal([]byte(output[max(0, strings.Index(output, "[{")):]), machines), output)
}

func (p project) called() string {
	return strings.ReplaceAll(strings.TrimSpace(read(p.T, p.calls)), "\n", ", ")
}

// applied returns the plan that the last `kud apply` would have followed.
func (p project) applied() (steps plan, settings filePlan) {
	content := []byte(read(p.T, p.calls+".plan"))
	require.NoError(p, json.Unmarshal(content, &steps))
	require.NoError(p, json.Unmarshal(content, &settings))
	return steps, settings
}

func (p project) state(name string) string { return filepath.Join(p.dir, ".vagrant", "kud", name) }

func TestVagrantfileDescribesBothExamples(t *testing.T) {
	type machine struct {
		Name, IP, Box string
		Memory, CPUs  int
		Nested        bool
		Disks         []int
		Args          []string
	}
	node := func(name, ip string, memory int, disks ...int) machine {
		return machine{Name: name, IP: ip, Box: "kud-centos-stream-9", Memory: memory, CPUs: 2, Nested: true, Disks: append([]int{}, disks...)}
	}
	for example, want := range map[string][]machine{
		"default": {node("control1", "192.168.61.11", 3072), node("worker1", "192.168.61.21", 4096)},
		"ha": {
			node("control1", "192.168.62.11", 3072), node("control2", "192.168.62.12", 3072), node("control3", "192.168.62.13", 3072),
			node("worker1", "192.168.62.21", 4096, 30), node("worker2", "192.168.62.22", 4096, 30),
		},
	} {
		t.Run(example, func(t *testing.T) {
			p := newProject(t, example)
			if !strings.Contains(p.vagrant(0, "plugin", "list"), "vagrant-libvirt") {
				t.Skip("Vagrant has no libvirt provider: apt-get install --no-install-recommends vagrant-libvirt")
			}
			require.Contains(t, p.vagrant(0, "VAGRANT_DEFAULT_PROVIDER=libvirt", "validate"), "validated successfully")
			for i, m := range want {
				if want[i].Args = []string{strings.TrimSpace(read(t, p.state("id_ed25519.pub")))}; len(m.Disks) > 0 {
					want[i].Args = append(want[i].Args, "sdb", "30", "/var/lib/containerd")
				}
			}
			for _, provider := range []string{"libvirt", "virtualbox"} {
				var got []machine
				p.describe(&got, provider)
				require.Equal(t, want, got, provider)
			}
		})
	}
}

func TestVagrantNeedsNoCatalogueOfBoxes(t *testing.T) {
	p := newProject(t, "default")
	type box struct{ Box, URL string }
	boxOf := func(provider string, settings ...string) box {
		var boxes []box
		p.describe(&boxes, provider, settings...)
		return boxes[0]
	}
	const centos = "https://cloud.centos.org/centos/9-stream/x86_64/images/CentOS-Stream-Vagrant-9-latest.x86_64.vagrant-"
	require.Equal(t, box{"kud-centos-stream-9", centos + "virtualbox.box"}, boxOf("virtualbox"))
	require.Equal(t, box{"mine", ""}, boxOf("virtualbox", "KUD_BOX=mine"))
	require.Equal(t, box{"mine", "file:///a.box"}, boxOf("virtualbox", "KUD_BOX=mine", "KUD_BOX_URL=file:///a.box"))
	a, b := boxOf("virtualbox", "KUD_BOX_URL=file:///a.box"), boxOf("virtualbox", "KUD_BOX_URL=file:///b.box")
	require.Equal(t, "file:///a.box", a.URL)
	require.NotEqual(t, a.Box, b.Box, "Vagrant would boot the box that it has kept")
	if strings.Contains(p.vagrant(0, "plugin", "list"), "vagrant-libvirt") {
		require.Equal(t, box{"kud-centos-stream-9", centos + "libvirt.box"}, boxOf("libvirt"))
	}
}

func TestVagrantUpRunsKudOnceAfterAllNodes(t *testing.T) {
	p := newProject(t, "ha")
	p.vagrant(0, "up", "--parallel")
	require.Equal(t, "kud --install_pkg, kud init, kud plan, boot control1, boot control2, boot control3, boot worker1, boot worker2, kud apply", p.called())
	steps, settings := p.applied()
	require.Len(t, steps.Hosts, 5)
	require.Empty(t, steps.Findings)
	require.Contains(t, steps.stepNames(), "kata addon/nfd kata-webhook test/kata test/nfd")
	require.Equal(t, `"vagrant"`, settings.settingAsJSON(t, "ssh.user"))
	require.Contains(t, settings.settingAsJSON(t, "ssh.key"), ".vagrant/kud/id_ed25519")
	require.Equal(t, `"eth1"`, settings.settingAsJSON(t, "ovnCentralInterface"))

	p.vagrant(0, "CONTAINER_RUNTIME=docker", "KUD_ADDONS=", "KUD_ENABLE_TESTS=false", "https_proxy=http://proxy.example:3128", "provision")
	require.Equal(t, "kud --install_pkg, kud init, kud plan, kud apply", p.called())
	steps, settings = p.applied()
	require.Equal(t, "preflight preconfigure kubespray kubeconfig health", steps.stepNames())
	require.Equal(t, "docker from environment", settings.variable("container_manager"))
	require.Contains(t, settings.variable("https_proxy"), "proxy.example:3128")
}

func TestVagrantFailsWithKudAndKeepsTheNodes(t *testing.T) {
	p := newProject(t, "default")
	require.Contains(t, p.vagrant(1, "APPLY_STATUS=1", "up"), "run `vagrant up` again")
	p.vagrant(0, "up")
	require.Equal(t, "kud --install_pkg, kud init, kud plan, kud apply", p.called())
}

func TestVagrantBootsNothingOfAFaultyFile(t *testing.T) {
	p := newProject(t, "default")
	path := write(t, filepath.Join(p.dir, "pdf.yml"), "\ufeff- name: one\r\n  memory: 4G\r\n  cpus: 2\r\n  roles: [kube-master]\r\n  volumes: sdb\r\n")
	require.Contains(t, p.vagrant(2, "up"), "pdf.yml:2: node.memory is no number of MiB")
	require.NotContains(t, p.called(), "boot")

	write(t, path, "- name: [one\n")
	require.Contains(t, p.vagrant(1, "up"), "pdf.yml is no list of named nodes")
}

func TestVagrantForgetsDestroyedNodes(t *testing.T) {
	p := newProject(t, "default")
	require.Contains(t, p.vagrant(0, "up", "worker1", "--no-provision"), "kud waits for control1")
	p.vagrant(0, "up", "--no-provision")
	require.Equal(t, "boot control1", p.called())

	key := read(t, p.state("id_ed25519.pub"))
	known := write(t, p.state("vagrant/known_hosts"), "192.168.61.11 "+key+"192.168.61.21 "+key)
	p.vagrant(0, "destroy", "--force", "worker1")
	p.vagrant(0, "up", "--no-provision")
	require.Equal(t, "192.168.61.11 "+key, read(t, known))

	p.vagrant(0, "destroy", "--force")
	require.FileExists(t, known, "the logs outlive the nodes")
	backup := write(t, p.state("vagrant/backups/one.tar.gz"), "")
	p.vagrant(0, "up", "--no-provision")
	require.NoFileExists(t, known)
	require.FileExists(t, backup)
}
