package state

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func started(step string) string { return "=== " + step + " started at 2026-03-01T10:00:00Z\n" }

func TestCopyLastAttempt(t *testing.T) {
	passed := started("kata") + "installed\n=== kata: pass \n"
	skipped := started("kata") + "=== kata: skip nothing has changed\n"
	other := started("kata-chart") + "fetched\n=== kata-chart: pass \n"
	for name, log := range map[string]struct{ before, want, after string }{
		"the later of two":             {passed + other, started("kata") + "again\n=== kata: pass \n", other},
		"work rather than a skip":      {other, passed, other + skipped + skipped},
		"the last skip, without work":  {started("kata") + "=== kata: skip left out\n", skipped, ""},
		"one that still runs":          {passed, started("kata") + "half a li", ""},
		"one that was killed":          {passed, started("kata") + "half\n", other},
		"all lines of its error":       {"", started("kata") + "=== kata: fail no chart\nSet KUD_KATA_CHART\n", other},
		"an error that is like a mark": {"", started("kata") + "=== kata: fail the pod started at noon is gone\n", ""},
		"a script's own headings":      {"", started("kata") + "=== pod started at last\n=== other: skip\nmore\n", skipped},
		"a mark inside a long line":    {"", started("kata") + strings.Repeat("x", 4096) + started("quoted") + "more\n", other},
		"none":                         {"", "", "older lines\n" + other},
	} {
		t.Run(name, func(t *testing.T) {
			path := Folder(t.TempDir()).Path("log")
			write(t, path, log.before+log.want+log.after)
			var got strings.Builder
			end, err := CopyLastAttempt(&got, path, "kata")
			require.NoError(t, err)
			require.Equal(t, log.want, got.String())
			require.EqualValues(t, len(log.before+log.want), end)
		})
	}
}

func TestAnAttemptIsFoundAfterALineThatWasCutShort(t *testing.T) {
	folder := Folder(t.TempDir())
	attempts := []string{started("kata") + "whole\n", started("kata") + "half a li", started("kata") + "again\n"}
	for _, attempt := range attempts {
		log, err := folder.OpenLog("kata.log")
		require.NoError(t, err)
		_, err = log.WriteString(attempt)
		require.NoError(t, err)
		require.NoError(t, log.Close())
	}
	require.Equal(t, attempts[0]+attempts[1]+"\n"+attempts[2], read(t, folder.Path("log", "kata.log")))
}
