package ssh

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// With -G, the real ssh prints its settings, and connects to nothing.
func TestPinAndIdentityAsSSHReadsThem(t *testing.T) {
	const dir = `/it's 100%h "mine"`
	pin, line := Pin("ssh-rsa AAAA", dir+"/pins")
	out, err := exec.Command("ssh", slices.Concat([]string{"-G", "-F", "/dev/null"}, pin, Identity("", dir+"/agent"), []string{"node.invalid"})...).Output()
	require.NoError(t, err)
	require.Subset(t, strings.Split(string(out), "\n"), []string{
		"hostkeyalias " + strings.TrimSuffix(line, " ssh-rsa AAAA\n"), "hostkeyalgorithms rsa-sha2-512,rsa-sha2-256",
		"globalknownhostsfile " + dir + "/pins", "identityagent " + dir + "/agent",
	})
	_, other := Pin("ssh-rsa BBBB", dir+"/pins")
	require.NotEqual(t, strings.Fields(line)[0], strings.Fields(other)[0])
}
