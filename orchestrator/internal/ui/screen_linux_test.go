package ui

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

// onATerminal returns all that a run writes to a terminal, with one variable set.
func onATerminal(t *testing.T, variable, value string) string {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("there is no terminal to be had: %v", err)
	}
	defer func() { _ = terminal.Close() }()
	for _, name := range []string{"CI", "NO_COLOR", "TERM"} {
		t.Setenv(name, "")
	}
	t.Setenv(variable, value)
	var written strings.Builder
	screen := NewScreen(terminal, &written)
	screen.stdout = &written
	synctest.Test(t, func(*testing.T) { showRun(screen) })
	return written.String()
}

var eraseLines = regexp.MustCompile(`^\r\x1b\[(\d+)A\x1b\[J`)

// whatStays applies the erasing of lines, as a terminal would.
func whatStays(written string) string {
	var lines []string
	for line := range strings.Lines(written) {
		for erase := eraseLines.FindStringSubmatch(line); erase != nil; erase = eraseLines.FindStringSubmatch(line) {
			count, _ := strconv.Atoi(erase[1])
			lines, line = lines[:len(lines)-count], line[len(erase[0]):]
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "")
}

func TestATerminalShowsTheTaskLiveAndKeepsOnlyOutcomes(t *testing.T) {
	written := onATerminal(t, "NO_COLOR", "1")
	require.Contains(t, written, " ... kubespray          30s  Install etcd\n     etcd : Wait\n     on n2\nnext test/kata\n[---")
	require.Equal(t, `warning: it is slow
pass kubespray          45s
fail test/kata          no pod started
    likely cause: No KVM. Turn it on.
    its log is kata.log
Test cases failed: kata
`, whatStays(written))
}

func TestColourAndRedrawingFollowTheEnvironment(t *testing.T) {
	require.Contains(t, onATerminal(t, "TERM", "xterm"), fmt.Sprintf("\x1b[%smpass\x1b[0m", green))
	require.NotRegexp(t, `\x1b\[\d+m`, onATerminal(t, "NO_COLOR", "1"))
	require.NotContains(t, onATerminal(t, "CI", "true"), "\x1b")
	require.NotContains(t, onATerminal(t, "TERM", "dumb"), "\x1b")
}
