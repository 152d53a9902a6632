package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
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
		cmd := exec.Command("sh", "-c", "sleep 1; "+withGrandchild)
		cmd.Stdout = os.Stdout
		require.NoError(t, Run(t.Context(), cmd))
		return
	}
	reader, writer := pipe(t)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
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
}

func TestOutputQuotesTheEndOfStandardError(t *testing.T) {
	_, err := Output(t.Context(), exec.Command("sh", "-c", "seq 100000 >&2; exit 7"))
	require.EqualError(t, err, "exit status 7: 99995\n99996\n99997\n99998\n99999\n100000")
	require.Equal(t, 7, ExitCode(err))
}
