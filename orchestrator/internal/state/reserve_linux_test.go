package state

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReserveIsMadeOnceAndMendedWhenShort(t *testing.T) {
	folder := Folder(t.TempDir())
	write(t, folder.Path(reserveFile), "short")
	require.NoError(t, folder.Reserve())
	made := read(t, folder.Path(reserveFile))
	require.Len(t, made, reserveSize)
	require.NoError(t, folder.Reserve())
	require.True(t, made == read(t, folder.Path(reserveFile)), "it was written again")
	files, err := os.ReadDir(string(folder))
	require.NoError(t, err)
	require.Len(t, files, 1)
}

// smallDisk runs the test again in a process of its own, which can mount a
// file system without root. It returns a folder only in that process.
func smallDisk(t *testing.T) Folder {
	const variable = "KUD_TEST_SMALL_DISK"
	if dir := os.Getenv(variable); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=3m"); err != nil {
			t.Skipf("cannot mount a small disk: %v", err)
		}
		return Folder(dir)
	}
	child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+t.TempDir())
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := child.CombinedOutput()
	if child.ProcessState == nil || bytes.Contains(output, []byte("--- SKIP")) {
		t.Skipf("this needs user namespaces: %v\n%s", err, output)
	}
	require.NoError(t, err, "%s", output)
	return ""
}

func TestAFullDiskLosesNothingAndSaysSo(t *testing.T) {
	folder := smallDisk(t)
	if folder == "" {
		return
	}
	fill := func(name string) {
		require.ErrorIs(t, os.WriteFile(folder.Path(name), make([]byte, 3*reserveSize), 0o600), syscall.ENOSPC)
	}
	var journal Journal
	journal.Put(Entry{Step: "kubespray", Status: Started})
	require.NoError(t, folder.Reserve())
	require.NoError(t, folder.SaveJournal(journal))

	fill("the step's log")
	journal.Put(Entry{Step: "kubespray", Status: Passed})
	require.NoError(t, folder.SaveJournal(journal), "the reserve pays for the result")
	require.ErrorContains(t, folder.Reserve(), "is full, and nothing that was recorded is lost")

	require.NoError(t, os.Remove(folder.Path(reserveFile)))
	fill("the rest")
	journal.Put(Entry{Step: "health", Status: Started})
	require.ErrorContains(t, folder.SaveJournal(journal), "is full, and nothing that was recorded is lost")
	kept, found := load(folder)
	require.Empty(t, found)
	require.Equal(t, []Entry{{Step: "kubespray", Status: Passed}}, kept.Steps)
}
