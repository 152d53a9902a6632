//go:build lab

package e2e

import (
	"encoding/base64"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// ansibleTool finds a program of a toolchain in the cache.
func (s *site) ansibleTool(t *testing.T, name string) string {
	found, err := filepath.Glob(filepath.Join(s.cache, "ansible", "*", "bin", name))
	require.NoError(t, err)
	require.NotEmpty(t, found)
	return found[0]
}

func testPasswordsAndProxies(t *testing.T, s *site) {
	const vaultPassword, proxyPassword = "open-sesame", "proxy-hush"
	proxy := "http://someone:" + proxyPassword + "@10.77.0.1:3128"
	j := s.newJob(t, quick, "KUD_KATA=false", "KUD_DEBUG=yes", "https_proxy="+proxy, "KUD_ENABLE_TESTS=true")
	j.write(j.path("hosts.ini"), strings.ReplaceAll(j.read(j.path("hosts.ini")), "ansible_user=kud", "ansible_user=guarded"))
	vaultFile := j.write(filepath.Join(j.home, "vault-password"), vaultPassword+"\r\n")
	secrets := j.write(j.path("group_vars", "all", "vault.yml"), "greeting: out of the vault\n")
	out, err := exec.Command(s.ansibleTool(t, "ansible-vault"), "encrypt", "--vault-password-file", vaultFile, secrets).CombinedOutput()
	require.NoError(t, err, "%s", out)
	install := []string{"--cluster", "lab", "--plugins", "witness", "-e", `{"helm_enabled": "{{ 1 > 2 }}"}`}

	j.kud(1, install...).requireSaid("no vault secrets", "--vault-password-file")
	install = append(install, "--vault-password-file", vaultFile)
	j.kud(2, install...).requireSaid("Missing sudo password", "--become-password-file")
	r := j.kud(0, append(install, "--become-password-file", j.write(filepath.Join(j.home, "sudo-password"), s.SudoPassword()+"\n"))...)

	require.Contains(t, j.read(filepath.Join(j.home, "witness.json")), "out of the vault")
	vars := s.givenToKubespray(t)
	require.Equal(t, proxy, vars["https_proxy"])
	require.EqualValues(t, 5, vars["kube_log_level"])
	require.Equal(t, false, vars["helm_enabled"])

	shown := r.stdout.String() + r.stderr.String() + j.read(j.path("state.json"))
	require.NoError(t, filepath.WalkDir(j.path("log"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			shown += j.read(path)
		}
		return err
	}))
	require.True(t, strings.Contains(shown, "SSH: EXEC"), "Ansible did not run with -vvv")
	adminConf := j.read(j.path("artifacts", "admin.conf"))
	_, key, _ := strings.Cut(adminConf, "client-key-data: ")
	for name, secret := range map[string]string{
		"vault": vaultPassword, "proxy": proxyPassword, "sudo": s.SudoPassword(),
		"key": key[100:160], "admin.conf": base64.StdEncoding.EncodeToString([]byte(adminConf))[:200],
	} {
		require.False(t, strings.Contains(shown, secret), "the %s secret shows", name)
	}
}

func testGuards(t *testing.T, s *site) {
	j := s.newJob(t)
	r := j.kud(2, "apply", "--name", "lab", "--runtime", "docker").requireSaid("the cluster runs on containerd", "--skip-check runtime-change")
	require.NotContains(t, r.stdout.String(), "==> preconfigure")
	require.NoFileExists(t, j.path("state.json"))

	r = j.kud(1, "apply", "--name", "lab", "--kata-version", "0.0.404").requireSaid("cannot fetch the chart", "0.0.404")
	require.NotContains(t, r.stdout.String(), "==> preconfigure")

	r = j.kud(1, "apply", "--name", "lab", "--kata-runtime-class", "kata-qmu").requireSaid(`no shim "qmu"`, "clh, qemu")
	require.NotContains(t, r.stdout.String(), "==> preconfigure")

	// The state of another cluster: it is not dialled, and gives way.
	own := j.read(j.path("artifacts", "admin.conf"))
	j.write(j.path("artifacts", "admin.conf"), regexp.MustCompile(`certificate-authority-data: .*`).ReplaceAllString(own,
		"certificate-authority-data: "+s.on(t, "node1", "base64 -w0 /etc/kubernetes/pki/front-proxy-ca.crt")))
	j.kud(0, "test", "--name", "lab", "--kata=false", "--skip-check", "health").requireSaid("is of another cluster")
	require.True(t, own == j.read(j.path("artifacts", "admin.conf")))
	require.NotContains(t, j.kud(0, "test", "--name", "lab", "--kata=false", "--skip-check", "health").stderr.String(), "warning")

	// As if node2 had been replaced: it is known by node1's key.
	var firstKeys string
	for line := range strings.Lines(j.read(j.path("known_hosts"))) {
		if _, key, _ := strings.Cut(line, " "); strings.Contains(s.on(t, "node1", "cat /etc/ssh/*.pub"), strings.TrimSpace(key)) {
			firstKeys += line + s.Nodes[1].Address + " " + key
		}
	}
	j.write(j.path("known_hosts"), firstKeys)
	j.kud(4, "--cluster", "lab").requireSaid("node2: Host key verification failed", "ssh-keygen -R")
}
