package nodes

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/playbooks"
)

// The script only reads, and dials only this test's own listener.
func TestTheScriptAnswersInTheWordsThatAreRead(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	serving := listener.Addr().String()
	data := filepath.Join(t.TempDir(), "etcd data")
	require.NoError(t, os.MkdirAll(filepath.Join(data, "lost+found"), 0o700))
	python := filepath.Join(t.TempDir(), "python")
	require.NoError(t, os.WriteFile(python, []byte("#!/bin/sh\necho Python 3.6.8 >&2\n"), 0o700))
	script, err := playbooks.FS.ReadFile("files/inspect.sh")
	require.NoError(t, err)
	modules, err := playbooks.FS.ReadFile("files/modules.sh")
	require.NoError(t, err)

	output, err := exec.Command("sh", "-c", string(modules)+string(script), "kud", "reach="+serving, "etcd-data="+data, "disk="+data+"/not/yet",
		"python="+python,
		"packages=tar no-such-package").Output()
	require.NoError(t, err)
	facts := Parse(strings.Split(string(output), "\n"), time.Now())

	require.Equal(t, open, facts.reach(serving))
	require.Equal(t, []string{"lost+found"}, facts.values["etcd-data"])
	require.Equal(t, "3.6.8", facts.text("python"))
	require.NotContains(t, facts.values["no-package"], "tar")
	if facts.text("os") == "debian" || facts.text("os") == "ubuntu" {
		require.Equal(t, []string{"no-such-package"}, facts.values["no-package"])
	}
	require.NotEmpty(t, facts.text("kernel"))
	require.True(t, facts.timed)
	for _, name := range []string{"cpus", "memory-mb", "free-mb"} {
		_, known := facts.number(name)
		require.True(t, known, name)
	}
}
