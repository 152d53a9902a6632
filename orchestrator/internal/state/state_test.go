package state

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFormat1OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	folder := Folder(t.TempDir())
	require.NoError(t, os.WriteFile(folder.Path(recordFile), stored, 0o600))

	record, err := folder.Load()
	require.NoError(t, err)
	require.NoError(t, folder.Save(record))

	saved, err := os.ReadFile(folder.Path(recordFile))
	require.NoError(t, err)
	require.JSONEq(t, string(stored), string(saved))
}

func TestARecordThatCannotBeReadIsRefused(t *testing.T) {
	for content, message := range map[string]string{
		`{"format": 2, "kata": "otherwise"}`: "has format 2",
		`{"format": 1, "insta`:               "move it away",
		`{}`:                                 "no format number",
	} {
		folder := Folder(t.TempDir())
		require.NoError(t, os.WriteFile(folder.Path(recordFile), []byte(content), 0o600))
		_, err := folder.Load()
		require.ErrorContains(t, err, message)
	}
}

func TestLockKeepsASecondRunOut(t *testing.T) {
	folder := Folder(t.TempDir() + "/new")
	unlock, err := folder.Lock()
	require.NoError(t, err)
	_, err = folder.Lock()
	require.ErrorContains(t, err, "locked by another run of kud (process")
	require.NoError(t, unlock())
	_, err = folder.Lock()
	require.NoError(t, err)
}

func TestCreateIfAbsentSparesFilesAndDanglingLinks(t *testing.T) {
	folder := Folder(t.TempDir())
	require.NoError(t, os.Symlink("elsewhere", folder.Path("link")))
	for _, attempt := range []struct {
		name, content string
		created       bool
	}{{"dir/file", "first", true}, {"dir/file", "second", false}, {"link", "third", false}} {
		created, err := CreateIfAbsent(folder.Path(attempt.name), []byte(attempt.content), 0o600)
		require.NoError(t, err)
		require.Equal(t, attempt.created, created)
	}
	content, err := os.ReadFile(folder.Path("dir/file"))
	require.NoError(t, err)
	require.Equal(t, "first", string(content))
	require.NoFileExists(t, folder.Path("elsewhere"))
}

func TestBusyTellsOfTheLockAndMakesNothing(t *testing.T) {
	folder := Folder(t.TempDir())
	require.False(t, folder.Busy())
	require.NoFileExists(t, folder.Path("lock"))
	unlock, err := folder.Lock()
	require.NoError(t, err)
	require.True(t, folder.Busy())
	require.True(t, folder.Busy(), "asking does not release it")
	require.NoError(t, unlock())
	require.False(t, folder.Busy())
	_, err = folder.Lock()
	require.NoError(t, err, "asking does not hold it")
}
