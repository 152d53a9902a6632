package ssh

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/stretchr/testify/require"
)

// The real ssh expands and runs the ProxyCommand. The "ssh" that it then finds on
// PATH only records its arguments, so nothing connects.
func TestBastionSettingsStayText(t *testing.T) {
	client, err := exec.LookPath("ssh")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ssh"), []byte("#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$0.args\"\n"), 0o700))
	const key = `/keys/it's 100%h $(of) "mine"`

	args, err := shlex.Split(ThroughBastion(Login{Address: "jump.invalid", Port: "2022", User: "me", Key: key}, Options("/a b/known_hosts")))
	require.NoError(t, err)
	cmd := exec.Command(client, append(args, "-F", "/dev/null", "-p", "2222", "node.invalid")...)
	cmd.Env = []string{"PATH=" + dir, "SHELL=/bin/sh"}
	require.Error(t, cmd.Run())

	recorded, err := os.ReadFile(filepath.Join(dir, "ssh.args"))
	require.NoError(t, err)
	require.Contains(t, string(recorded), `UserKnownHostsFile="/a b/known_hosts" ~/.ssh/known_hosts`)
	require.Contains(t, string(recorded), strings.Join([]string{"-p", "2022", "-l", "me", "-i", key, "-W", "[node.invalid]:2222", "--", "jump.invalid"}, "\n"))
}
