package command

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/plan"
)

// TestAPlanTracesAChange has Ansible go through the stand-in's roles.
func TestAPlanTracesAChange(t *testing.T) {
	const variables = "inventory/group_vars/all.yml"
	const before = "site: east\nproxy_mirrors: [{prefix: '{{ site }}', server: a}]\nregistry_password: hunter-old\n"
	s := newLookupSite(t, map[string]string{variables: before})
	require.NoError(t, os.RemoveAll(s.path("kubespray")))
	require.NoError(t, os.CopyFS(s.path("kubespray"), os.DirFS(filepath.Join("..", "..", "..", "tests", "standin", "templates"))))
	s.pass()

	for name, c := range map[string]struct {
		files        map[string]string
		roles, hosts []string
		untraced     string
		shown        string
	}{
		"directly": {files: map[string]string{variables: before + "kubelet_max_pods: 90"}, roles: []string{"node"}, hosts: []string{"n1", "n2"},
			shown: "variable kubelet_max_pods: (not set) -> 90\n"},
		"through another": {files: map[string]string{variables: before + "site: west"}, roles: []string{"proxy"}, hosts: []string{"n1"},
			shown: `variable site: "east" -> "west"` + "\n"},
		"on one host": {files: map[string]string{"inventory/host_vars/n2.yml": "kubelet_max_pods: 90"}, roles: []string{"node"}, hosts: []string{"n2"}},
		"by nothing": {files: map[string]string{variables: before + "registry_password: hunter-new"}, roles: []string{}, hosts: []string{},
			shown: `variable registry_password: "***" -> "***": its secret has changed` + "\n"},
		"by an installer": {files: map[string]string{variables: before + "proxy_version: 2"},
			untraced: "roles/proxy/tasks/main.yml:15 reads proxy_version, and installs or restarts something"},
	} {
		s.write(map[string]string{variables: before, "inventory/host_vars/n2.yml": "{}"})
		s.write(c.files)
		p := s.plan()
		require.Empty(t, p.Unchecked)
		require.Equal(t, c.untraced, p.Change.Untraced, name)
		require.Contains(t, stepOf(p, plan.Kubespray).Description, c.untraced, name)
		require.Contains(t, p.Changes.Text(0), c.shown, name)
		if c.untraced == "" {
			require.Equal(t, c.roles, p.Change.Smallest.Roles, name)
			require.Equal(t, c.hosts, p.Change.Smallest.Hosts, name)
		}
	}
	journal, err := os.ReadFile(filepath.Join(s.cfg.Root, s.cfg.Name, "journal.json"))
	require.NoError(t, err)
	require.Contains(t, string(journal), "east")
	require.NotContains(t, string(journal), "hunter")
}

func TestAValueFromAnEncryptedFileIsNeitherShownNorStored(t *testing.T) {
	s := newLookupSite(t, map[string]string{
		"password": "open-sesame", "inventory/group_vars/all/plain.yml": "# innocent: an example\nsite: east-side\n",
	})
	s.cfg.Access.VaultPasswordFile = s.path("password")
	bin, err := toolchain.FindAnsible(s.cfg.Toolchain)
	require.NoError(t, err)
	encrypt := func(value string) {
		s.fill("innocent: "+value+"\n", "inventory/group_vars/all/vault.yml")
		vault := exec.Command(filepath.Join(bin, "ansible-vault"), "encrypt", "--vault-password-file", s.path("password"), s.path("inventory/group_vars/all/vault.yml"))
		vault.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
		said, err := vault.CombinedOutput()
		require.NoError(t, err, "%s", said)
	}
	encrypt("hunter-old")
	require.NotContains(t, fmt.Sprint(s.pass().given.Applied), "hunter")
	encrypt("hunter-new")
	s.fill("site: west-side\n", "inventory/group_vars/all/plain.yml")
	require.Equal(t, `variable innocent: "***" -> "***": its secret has changed
variable site: "east-side" -> "west-side"
`, s.plan().Changes.Text(0))
}
