package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// breaks lists where JSON differs from the release's in a way that the promise forbids: only keys, steps and optimizations may be new.
func breaks(path string, released, now any) (found []string) {
	switch released := released.(type) {
	case map[string]any:
		if now, ok := now.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(released)) {
				if value, kept := now[key]; kept {
					found = append(found, breaks(path+"."+key, released[key], value)...)
				} else {
					found = append(found, path+"."+key+" is gone")
				}
			}
			return found
		}
	case []any:
		items, ok := now.([]any)
		if ok && (path == ".steps" || path == ".levers") {
			items = slices.DeleteFunc(slices.Clone(items), func(step any) bool {
				return !slices.ContainsFunc(released, func(old any) bool { return old.(map[string]any)["name"] == step.(map[string]any)["name"] })
			})
		}
		if ok && len(items) == len(released) {
			for i := range items {
				found = append(found, breaks(fmt.Sprintf("%s[%d]", path, i), released[i], items[i])...)
			}
			return found
		}
	}
	if reflect.DeepEqual(released, now) {
		return nil
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, released, now)}
}

func decoded(t *testing.T, text string) (value any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func TestOnlyKeysAndStepsMayBeNew(t *testing.T) {
	released := decoded(t, `{"steps": [{"name": "a"}, {"name": "b"}], "hosts": [1], "change": null}`)
	for now, kept := range map[string]bool{
		`{"steps": [{"name": "a", "x": 1}, {"name": "x"}, {"name": "b"}], "hosts": [1], "change": null, "x": 1}`: true,
		`{"steps": [{"name": "b"}, {"name": "a"}], "hosts": [1], "change": null}`:                                false,
		`{"steps": [{"name": "a"}], "hosts": [1], "change": null}`:                                               false,
		`{"steps": [{"name": "a"}, {"name": "b"}], "hosts": [1, 2], "change": null}`:                             false,
		`{"steps": [{"name": "a"}, {"name": "b"}], "hosts": ["1"], "change": null}`:                              false,
		`{"steps": [{"name": "a"}, {"name": "b"}], "hosts": [1]}`:                                                false,
	} {
		require.Equal(t, kept, len(breaks("", released, decoded(t, now))) == 0, now)
	}
}
