//go:build lab

package e2e

import (
	"fmt"
	"os"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// atTerminal starts kud with a terminal for its input, at which an answer is typed.
func (j *job) atTerminal(answer string, args ...string) *run {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	require.NoError(j.t, err)
	require.NoError(j.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	require.NoError(j.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(j.t, err)
	j.t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	_, err = fmt.Fprintln(keyboard, answer)
	require.NoError(j.t, err)
	r := j.command(args...)
	r.Stdin = terminal
	require.NoError(j.t, r.Start())
	return r
}
