package host

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startSleeper(t *testing.T) (process Process) {
	t.Helper()
	daemon := Daemon{Args: []string{"sleep", "60"}, Log: filepath.Join(t.TempDir(), "log")}
	require.NoError(t, daemon.Start(func(p Process) error { process = p; return nil }))
	return process
}

func TestKillEndsOnlyTheRecordedProcess(t *testing.T) {
	process := startSleeper(t)

	earlierOwner := Process{PID: process.PID, Started: "another-boot/1"}
	require.NoError(t, earlierOwner.Kill(t.Context()))
	time.Sleep(50 * time.Millisecond)
	assert.True(t, process.Alive(), "a reused pid was killed")

	require.NoError(t, process.Kill(t.Context()))
	assert.False(t, process.Alive())
	assert.NoError(t, process.Kill(t.Context()), "a second kill")
}

func TestUnrecordedDaemonNeverRuns(t *testing.T) {
	dir := t.TempDir()
	daemon := Daemon{Args: []string{"touch", filepath.Join(dir, "ran")}, Log: filepath.Join(dir, "log")}
	full := errors.New("disk full")
	var process Process

	require.ErrorIs(t, daemon.Start(func(p Process) error { process = p; return full }), full)

	require.Eventually(t, func() bool { return !process.Alive() }, 5*time.Second, 10*time.Millisecond)
	assert.NoFileExists(t, filepath.Join(dir, "ran"))
}

func TestPointsBelow(t *testing.T) {
	mounts := parseMounts(`1 0 8:1 / / rw - ext4 /dev/sda rw
2 1 8:2 / /lab rw - ext4 /dev/sdb rw
3 2 0:4 net:[1] /lab/a\040b rw shared:1 - nsfs nsfs rw
4 1 0:5 / /lab2/x rw - tmpfs tmpfs rw
5 3 0:6 / /lab/a\040b/c rw - tmpfs  rw
`)
	assert.Equal(t, []string{"/lab/a b/c", "/lab/a b"}, pointsBelow(mounts, "/lab"))
}

func TestFindHierarchies(t *testing.T) {
	for name, test := range map[string]struct {
		mounts, membership string
		want               []Hierarchy
	}{
		"hybrid": {
			mounts: `1 0 0:1 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset
2 0 0:2 /outer /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct
3 0 0:3 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw`,
			membership: "3:unmounted:/\n2:cpu,cpuacct:/outer/job\n0::/\n",
			want: []Hierarchy{
				{"/sys/fs/cgroup/cpu,cpuacct", "cpu,cpuacct", "/sys/fs/cgroup/cpu,cpuacct/job"},
				{"/sys/fs/cgroup/unified", "", "/sys/fs/cgroup/unified"},
			},
		},
		"v2, having stepped aside for an earlier lab": {
			mounts:     "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw,nsdelegate",
			membership: "0::/run-1.scope/kud-lab-launcher\n",
			want:       []Hierarchy{{"/sys/fs/cgroup", "", "/sys/fs/cgroup/run-1.scope"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, findHierarchies(parseMounts(test.mounts), test.membership))
		})
	}
}

func TestStepAsideMovesNoOtherProcess(t *testing.T) {
	group := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(group, "cgroup.type"), []byte("domain\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(group, "cgroup.procs"), []byte("0\n"), 0o644))

	require.ErrorIs(t, Hierarchy{Own: group}.stepAside(), ErrSharedCgroup)
	assert.NoDirExists(t, filepath.Join(group, launcherGroup))
}
