package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// needCheckout are the cases that only kubespray's own templates show.
var needCheckout = []string{
	"containerd-runtime", "domain-behind-template", "kubeadm-patches-map", "kubelet-flags-text", "metallb-shape", "mirror-shape",
	"null-list", "undefined-in-template",
}

// expectation is a case's expect.json.
type expectation struct {
	Valid bool
	Hosts map[string]host
	// Mentions must all be in the errors, Warns in one warning, and NeverMentions in no finding.
	Mentions, Warns []string
	NeverMentions   []string `json:"never_mentions"`
	// Inventories are the arguments of -i. Without any, the folder is.
	Inventories []string
	// OrValid lets kud mend the value, in which case it passes what Mentions names.
	OrValid bool `json:"or_valid"`
}

func TestInventories(t *testing.T) {
	cases, err := filepath.Glob("testdata/*/expect.json")
	require.NoError(t, err)
	variables, err := filepath.Glob("testdata/variables/*/expect.json")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	require.NotEmpty(t, variables)
	if checkout != "" {
		useCheckout(t)
	}
	for _, path := range append(cases, variables...) {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			if checkout == "" && slices.Contains(needCheckout, filepath.Base(dir)) {
				t.Skip(noCheckout)
			}
			var expected expectation
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(content, &expected))
			root := filepath.Join(t.TempDir(), "root")
			expected.check(t, process{env: append(os.Environ(), "KUD_ROOT="+root)}, dir)
			require.NoDirExists(t, root)
		})
	}
}

func (e expectation) check(t *testing.T, program process, dir string) {
	var args []string
	for _, name := range e.Inventories {
		args = append(args, "-i", filepath.Join(dir, name))
	}
	if args == nil {
		args = []string{"-i", dir}
	}
	code := 2
	if e.Valid || e.OrValid {
		code = 0
	}
	stdout, _ := program.kud(t, code, append([]string{"kud", "plan", "-o", "json"}, args...)...)
	p := decodePlan(t, stdout)
	if e.Valid {
		found := map[string]host{}
		for _, h := range p.Hosts {
			found[h.Name] = host{Address: h.Address, Roles: h.Roles}
		}
		require.Equal(t, e.Hosts, found)
	}
	evidence := fmt.Sprint(p.saidAs("error"))
	if e.OrValid {
		evidence = fmt.Sprint(p.Steps)
	}
	for _, token := range e.Mentions {
		require.Contains(t, evidence, token)
	}
	require.True(t, e.Warns == nil || slices.ContainsFunc(p.saidAs("warning"), func(warning string) bool {
		return !slices.ContainsFunc(e.Warns, func(token string) bool { return !strings.Contains(warning, token) })
	}), "no warning holds %q: %s", e.Warns, p.said())
	for _, token := range e.NeverMentions {
		require.NotContains(t, p.said(), token)
	}
}

// saidAs returns the findings of one severity.
func (p plan) saidAs(severity string) (texts []string) {
	for _, f := range p.Findings {
		if f.Severity == severity {
			texts = append(texts, fmt.Sprint(f))
		}
	}
	return texts
}
