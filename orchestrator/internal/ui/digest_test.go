package ui

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/event"
)

func TestADigestHasAllThatIsKnown(t *testing.T) {
	require.Equal(t, `error: step kubespray failed
  host:  a, b, c, d, e and 2 more
  task:  etcd : Start
  | non-zero return code
  | E: no disk
  cause: A disk is full.
  fix:   Make room.
  log:   /state/setup.log
  next:  kud apply`, Digest(&event.Failure{
		Step: "kubespray", Hosts: strings.Split("abcdefg", ""), Task: "etcd : Start", Message: "non-zero return code\r\n\n\x1b[1;31mE:\x1b[0m\tno disk\a",
		Cause: "A disk is full.", Fix: "Make room.", Log: "/state/setup.log", Next: "kud apply",
	}))
}

// rowsOnATerminal wraps text at 80 columns. Its only wide character is 語.
func rowsOnATerminal(text string) int {
	rows, column := 1, 0
	for _, r := range text {
		width := 1 + strings.Count(string(r), "語")
		if r == '\n' {
			rows, column = rows+1, 0
		} else if column += width; column > 80 {
			rows, column = rows+1, width
		}
	}
	return rows
}

func TestADigestFitsTwentyRowsAndKeepsBothEndsOfTheMessage(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	text := func() string {
		pieces := [][]string{{"a", "word ", "é"}, {"a", "語", "語語"}, {"a", "line\n", "\t", "\r", "\x1b[2J", "語", strings.Repeat("long", 30)}}[random.IntN(3)]
		var text strings.Builder
		for range random.IntN([]int{2, 40, 400}[random.IntN(3)]) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	for range 1000 {
		digest := Digest(&event.Failure{
			Step: text(), Hosts: []string{text(), text()}, Task: text(), Message: "FIRST" + text() + "LAST", Cause: text(), Fix: text(), Log: text(), Next: text(),
		})
		require.LessOrEqual(t, rowsOnATerminal(digest), 20, digest)
		require.Regexp(t, `(?s)FIRST.*LAST`, digest)
		require.False(t, strings.ContainsAny(digest, "\x1b\r\t"), "%q", digest)
	}
}
