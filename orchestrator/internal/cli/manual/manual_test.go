package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/plan"
)

func TestTheReferenceIsUpToDate(t *testing.T) {
	pages, err := reference()
	require.NoError(t, err)
	for name, text := range pages {
		committed, err := os.ReadFile(filepath.Join("../../../../docs/reference", name))
		require.NoError(t, err)
		require.Equal(t, text, strings.ReplaceAll(string(committed), "\r\n", "\n"),
			"docs/reference/%s is out of date: run `make reference`", name)
	}
}

func TestTheReferenceHasEveryKey(t *testing.T) {
	page, err := keysPage()
	require.NoError(t, err)
	for _, key := range clusterfile.Keys() {
		require.Contains(t, strings.ReplaceAll(page, "[]", ""), "| `"+key+"` |")
	}
}

func TestManPagesAndCompletions(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, writeForDist(dir))
	for name, part := range map[string]string{
		"man/kud.1": "kud-apply(1)", "man/kud-pool-claim.1": "--lifetime",
		"completions/kud.bash": "__start_kud", "completions/_kud": "#compdef kud", "completions/kud.fish": "complete -c kud",
	} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		require.Contains(t, string(content), part)
	}
}

func TestEveryStepIsDescribed(t *testing.T) {
	for _, spec := range plan.Specs() {
		described := plan.Descriptions[spec.Kind]
		require.NotEmpty(t, described.Does, "describe the step %s in plan/descriptions.go", spec.Kind)
		require.Equal(t, spec.Resumable, described.Inputs+described.LiveCheck != "", "when does %s run again?", spec.Kind)
	}
}

func TestTheReferenceHasEveryKeyOfAnAddon(t *testing.T) {
	var requireAll func(parent string, section reflect.Type)
	requireAll = func(parent string, section reflect.Type) {
		for field := range section.Fields() {
			if key := field.Tag.Get("yaml"); key != "-" {
				require.Contains(t, addonKeysPage(), "| `"+parent+key+"` |", "give the field %s a tag named doc", field.Name)
				if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct {
					requireAll(parent+key+"[].", field.Type.Elem())
				}
			}
		}
	}
	requireAll("", reflect.TypeFor[addon.Descriptor]())
}
