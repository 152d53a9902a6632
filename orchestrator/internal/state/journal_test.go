package state

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/finding"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func load(folder Folder) (journal Journal, found finding.Findings) {
	journal = folder.LoadJournal(&found)
	return journal, found
}

// savedSample returns a folder in which the stored sample was opened and saved again.
func savedSample(t *testing.T) (Folder, Journal) {
	t.Helper()
	folder := Folder(t.TempDir())
	write(t, folder.Path(journalFile), read(t, "testdata/journal-format-1.json"))
	journal, found := load(folder)
	require.Empty(t, found)
	require.NoError(t, folder.SaveJournal(journal))
	return folder, journal
}

func TestJournalFormat1OpensWhole(t *testing.T) {
	folder, journal := savedSample(t)
	var statuses []Status
	for _, entry := range journal.Steps {
		statuses = append(statuses, entry.Status)
	}
	require.Equal(t, []Status{Skipped, Passed, Outdated, Started, Failed}, statuses)
	for _, name := range []string{journalFile, journalCopy} {
		require.JSONEq(t, read(t, "testdata/journal-format-1.json"), read(t, folder.Path(name)))
		info, err := os.Stat(folder.Path(name))
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode())
	}
}

func TestAJournalCutAtAnyByteLosesNothingAndSaysSo(t *testing.T) {
	folder, want := savedSample(t)
	// Without its last byte, a newline, it is still whole.
	for size := len(read(t, folder.Path(journalFile))) - 2; size >= 0; size-- {
		require.NoError(t, os.Truncate(folder.Path(journalFile), int64(size)))
		got, found := load(folder)
		require.Equal(t, want, got, "cut to %d bytes", size)
		require.Len(t, found, 1)
		require.Equal(t, finding.Warning, found[0].Severity)
		require.Contains(t, found[0].Message, folder.Path(journalFile))
		require.Contains(t, found[0].Hint, "Nothing is lost")
	}
	require.NoError(t, folder.SaveJournal(want))
	_, found := load(folder)
	require.Empty(t, found, "the next save mends it")
}

func TestWithoutAWholeCopyEveryStepRunsAgain(t *testing.T) {
	for _, damage := range []string{"", "\x00\x00\x00", "null", "{}", `{"format": 1, "steps": [{"step": "kubespray", "status": "pass"}, 7]}`} {
		folder := Folder(t.TempDir())
		write(t, folder.Path(journalFile), damage)
		write(t, folder.Path(journalCopy), damage)
		journal, found := load(folder)
		require.Zero(t, journal, damage)
		require.NoError(t, found.Err())
		require.Contains(t, found[0].Hint, "every step runs again")
	}
}

func TestAJournalOfANewerKudIsRefused(t *testing.T) {
	folder, _ := savedSample(t)
	write(t, folder.Path(journalFile), `{"format": 2, "steps": {}}`)
	journal, found := load(folder)
	require.Zero(t, journal)
	require.ErrorContains(t, found.Err(), "has format 2")
}

func TestARemovedJournalStaysRemoved(t *testing.T) {
	folder, _ := savedSample(t)
	require.NoError(t, os.Remove(folder.Path(journalFile)))
	journal, found := load(folder)
	require.Zero(t, journal)
	require.Empty(t, found)
}

func TestAnotherUsersJournalIsNotCalledDamaged(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads every file")
	}
	folder, _ := savedSample(t)
	require.NoError(t, os.Chmod(folder.Path(journalFile), 0))
	_, found := load(folder)
	require.Contains(t, found[0].Hint, "Only the user who ran")
}

func TestPutKeepsOneEntryOfAStepAndTheLatestLast(t *testing.T) {
	var journal Journal
	journal.Put(Entry{Step: "a", Status: Started})
	journal.Put(Entry{Step: "b", Status: Passed})
	journal.Put(Entry{Step: "a", Status: Failed})
	require.Equal(t, []Entry{{Step: "b", Status: Passed}, {Step: "a", Status: Failed}}, journal.Steps)
	require.Equal(t, Entry{Step: "c"}, journal.Entry("c"))
}

func TestOnlyAMatchingStepThatPassedIsOutdated(t *testing.T) {
	journal := Journal{Steps: []Entry{{Step: "a", Status: Passed}, {Step: "b", Status: Failed}, {Step: "c", Status: Passed}}}
	journal.Outdate("why", func(step string) bool { return step != "c" })
	require.Equal(t, []Entry{{Step: "a", Status: Outdated, Message: "why"}, {Step: "b", Status: Failed}, {Step: "c", Status: Passed}}, journal.Steps)
}
