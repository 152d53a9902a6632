package clusterfile

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	text, err := Schema()
	require.NoError(t, err)
	require.Equal(t, len(Keys()), bytes.Count(text, []byte(`"description"`)))
	resource, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", resource))
	schema, err := compiler.Compile("schema.json")
	require.NoError(t, err)

	t.Setenv("PORT", "22")
	for content, valid := range map[string]bool{
		strings.Replace(readSample(t), "4.30", `"4.30"`, 1): true,
		head + "ssh:\n  port: ${PORT}":                      true,
		head + "runtime: rkt":                               false,
		head + "kata: {enable: true}":                       false,
		head + "hosts: [{name: a, roles: [master]}]":        false,
		head + "addons: [{values: {}}]":                     false,
		head + "tests: {timeout: soon}":                     false,
		"kind: Cluster":                                     false,
	} {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(content), &value))
		_, found := parse(content)
		require.Equal(t, valid, len(found) == 0, content)
		require.Equal(t, valid, schema.Validate(value) == nil, content)
	}
}

func TestADraftsExamplesWorkOnceUncommented(t *testing.T) {
	t.Setenv("SUDO_PASSWORD", "hush")
	content := Draft{Path: "/site/cluster.yaml", Values: map[string]any{"name": "edge"}}.Content()
	cfg := good(t, regexp.MustCompile(`(?m)^# ([a-z]+: )`).ReplaceAllString(string(content), "$1"))
	require.Equal(t, []string{"nfd"}, cfg.Addons)
	require.Len(t, cfg.File.Hosts, 2)
}

func TestADraftReadsBackAsItWasGiven(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "null", "no", "1.30", "$", "${", "X}", "{{", ": ", " #", `"`, "'", `\`, "*", "~", ",", "é", "-", "."}
	for range 500 {
		var text string
		for range 1 + random.IntN(3) {
			text += pieces[random.IntN(len(pieces))]
		}
		text = strings.TrimSpace(text)
		draft := Draft{Path: "/site/cluster.yaml",
			Values: map[string]any{"name": text, "tests.skip": []string{text}, "addonsDir": "/site/" + text + "x/y"}}
		cfg := good(t, string(draft.Content()))
		require.Equal(t, []string{text, text, "/site/" + text + "x/y"}, []string{cfg.Name, cfg.Tests.Skip[0], cfg.AddonsDir})
	}
}
