package poolfile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config/strictyaml"
)

func TestPatchesAgreeWithTheLibraryForJSON(t *testing.T) {
	random, applied := rand.New(rand.NewPCG(6, 902)), 0
	pick := func(all ...string) string { return all[random.IntN(len(all))] }
	somewhere := func() strictyaml.Pointer {
		return strictyaml.Pointer(pick("/a", "/b", "/l", "/l", "/m~1~0") + pick("", "", "/0", "/1", "/2", "/-", "/a") + pick("", "", "",
			"/a"))
	}
	tree := func(text string) *yaml.Node { return newReader("").Parse([]byte(`{"it": ` + text + "}")).Content[1] }
	options := jsonpatch.NewApplyOptions()
	options.SupportNegativeIndices = false
	for range 600 {
		document := []byte(`{"a": {"a": 1}, "l": ["x", {"a": true}], "m/~": []}`)
		own := patcher{reader: newReader(""), top: &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{tree(string(document))}}}
		for range 4 {
			value := pick(`1`, `"1"`, `"x"`, `{"a": 1}`, `[]`, `true`)
			o := operation{pick("add", "add", "remove", "replace", "move", "copy", "test"), new(somewhere()), somewhere(), *tree(value)}
			text := fmt.Sprintf(`[{"op": %q, "path": %q, "from": %q, "value": %s}]`, o.Op, *o.Path, o.From, value)
			patch, err := jsonpatch.DecodePatch([]byte(text))
			require.NoError(t, err)
			next, err := patch.ApplyWithOptions(document, options)
			if failed := own.apply(o); err != nil || failed != nil {
				require.Equal(t, err != nil, failed != nil, "%s on %s: %v, %v", text, document, err, failed)
				break
			}
			result, err := json.Marshal(strictyaml.Plain(own.top.Content[0], false, strictyaml.HoldsSecret, strictyaml.AsWritten))
			require.NoError(t, err)
			require.JSONEq(t, string(next), string(result), "%s on %s", text, document)
			document, applied = next, applied+1
		}
	}
	require.Greater(t, applied, 100)
}
