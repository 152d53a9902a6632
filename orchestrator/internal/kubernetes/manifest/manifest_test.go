package manifest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const sample = `# A comment alone is no object.
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a, namespace: one}
data:
  text: |
    first
    ---
--- # the next
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: one}, big: 9007199254740993}
---
`

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	want, err := Parse("m.yaml", strings.NewReader(sample))
	require.NoError(t, err)
	require.Equal(t, []string{"ConfigMap one/a", "m.yaml:2", "Namespace one", "m.yaml:10"}, []string{want[0].String(), want[0].Place, want[1].String(), want[1].Place})
	require.Equal(t, map[string]any{"text": "first\n---\n"}, want[0].Content["data"])
	require.Equal(t, json.Number("9007199254740993"), want[1].Content["big"])
	require.Equal(t, Namespace, InOrder(want)[0].Kind)

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for name, saved := range map[string]string{"BOM": "\ufeff" + sample, "CR LF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": utf16} {
		got, err := Parse("m.yaml", strings.NewReader(saved))
		require.NoError(t, err, name)
		require.Equal(t, want, got, name)
	}
}

func TestFaultsHaveTheirLine(t *testing.T) {
	for more, said := range map[string]string{
		"kind: A\nkind: B\n":             "line 17: key \"kind\" already set",
		"kind: A\n":                      "m.yaml:15: an object needs",
		"<html>":                         "m.yaml:15: an object needs",
		"a: [\n":                         "m.yaml: error converting YAML to JSON: yaml: line 16",
		strings.Repeat("#", MaxBytes):    "larger than 32 MiB",
		strings.Repeat("[", 100_000):     "exceeded max depth",
		"{apiVersion: v1, kind: A}\n...": "an object needs",
	} {
		_, err := Parse("m.yaml", strings.NewReader(sample+more))
		require.ErrorContains(t, err, said)
	}
}
