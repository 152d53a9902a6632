package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The grandchild holds the pipe open for as long as it lives.
const withGrandchild = "sleep 600 & echo started; wait"

func pipe(t *testing.T) (*bufio.Reader, *os.File) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	return bufio.NewReader(reader), writer
}

func TestCancelEndsGrandchildren(t *testing.T) {
	reader, writer := pipe(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	go func() {
		_, _ = reader.ReadString('\n')
		cancel(cause)
	}()
	cmd := exec.Command("sh", "-c", withGrandchild)
	cmd.Stdout = writer

	require.ErrorIs(t, Run(ctx, cmd), cause)

	require.NoError(t, writer.Close())
	_, err := io.ReadAll(reader)
	require.NoError(t, err)
}

func TestChildrenDieWithAKilledParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		cmd := exec.Command("sh", "-c", `sleep 1; touch "$TMPDIR/left"; `+withGrandchild)
		cmd.Stdout = os.Stdout
		require.NoError(t, Run(t.Context(), cmd))
		return
	}
	reader, writer := pipe(t)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	temp := shortTemp(t)
	parent.Env, parent.Stdout = append(os.Environ(), "BE_THE_PARENT=1"), writer
	require.NoError(t, parent.Start())
	require.NoError(t, writer.Close())
	line, err := reader.ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "started\n", line)

	require.NoError(t, parent.Process.Kill())
	_ = parent.Wait()

	_, err = io.ReadAll(reader)
	require.NoError(t, err)
	require.Eventually(t, func() bool { return isEmpty(temp) }, time.Minute, 10*time.Millisecond, "files stay in TMPDIR")
}

// shortTemp sets TMPDIR. The names of t.TempDir are too long for a socket.
func shortTemp(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	t.Setenv("TMPDIR", dir)
	return dir
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

func TestAChildLeavesNothingInTMPDIR(t *testing.T) {
	temp := shortTemp(t)
	leave := func(env ...string) string {
		cmd := exec.Command("sh", "-ec", `touch "$TMPDIR/left"; printf %s "$TMPDIR"`)
		cmd.Env = append(os.Environ(), env...)
		dir, err := Output(t.Context(), cmd)
		require.NoError(t, err)
		return dir
	}
	require.Equal(t, temp, filepath.Dir(leave()))
	require.Error(t, Run(t.Context(), exec.Command(filepath.Join(temp, "absent"))))
	require.True(t, isEmpty(temp))

	long := filepath.Join(temp, strings.Repeat("x", 80))
	require.NoError(t, os.Mkdir(long, 0o700))
	require.FileExists(t, filepath.Join(leave("TMPDIR="+long), "left"), "the caller's folder is the caller's to remove")

	t.Setenv("TMPDIR", long)
	dir := leave()
	require.Equal(t, "/tmp", filepath.Dir(dir), "a socket's path would be too long")
	require.NoDirExists(t, dir)
}

func TestOutputQuotesTheEndOfStandardError(t *testing.T) {
	_, err := Output(t.Context(), exec.Command("sh", "-c", "seq 100000 >&2; exit 7"))
	require.EqualError(t, err, "exit status 7: 99995\n99996\n99997\n99998\n99999\n100000")
	require.Equal(t, 7, ExitCode(err))
}
