package load

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
)

var (
	sweepSize  = flag.Int("sweep", 6, "how many of the wrong values to try; each takes seconds")
	sweepStart = flag.Int("sweep-from", 0, "how many of them to pass over first")
)

// sampleVariables returns those that the sample's group_vars set.
func sampleVariables(t *testing.T, checkout string) map[string]any {
	paths, err := filepath.Glob(filepath.Join(checkout, "inventory", "sample", "group_vars", "*", "*.yml"))
	require.NoError(t, err)
	all := map[string]any{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		var variables map[string]any
		require.NoError(t, yaml.Unmarshal(content, &variables))
		maps.Copy(all, variables)
	}
	return all
}

// wrongShape gives a list in place of a map, a map in place of a list, and either in place of a scalar.
func wrongShape(value any, random *rand.Rand) any {
	_, isMap := value.(map[string]any)
	if _, isList := value.([]any); isMap || (!isList && random.IntN(2) == 0) {
		return []any{"one", "two"}
	}
	return map[string]any{"one": "two"}
}

// planWith plans a control-plane host and a worker.
func planWith(t *testing.T, source config.Toolchain, variables map[string]any) (*Cluster, *plan.Plan) {
	dir := t.TempDir()
	inventory, err := json.Marshal(map[string]any{
		"all": map[string]any{"vars": variables}, "etcd": map[string]any{"hosts": map[string]any{"n1": map[string]any{"ansible_host": "192.0.2.1"}}},
		"kube_control_plane": map[string]any{"hosts": map[string]any{"n1": nil}},
		"kube_node":          map[string]any{"hosts": map[string]any{"n2": map[string]any{"ansible_host": "192.0.2.2"}}},
	})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hosts.json"), inventory, 0o600))
	work, cleanUp, err := workdir.New()
	require.NoError(t, err)
	t.Cleanup(cleanUp)
	c, err := Read(t.Context(), Request{Secrets: &redact.Secrets{}, Work: work, Config: config.Config{
		Name: "edge", Root: dir, Inventory: filepath.Join(dir, "hosts.json"), Toolchain: source,
		AddonTimeout: time.Minute, HealthTimeout: time.Minute, Kata: config.Kata{Timeout: time.Minute}, Tests: config.Tests{Timeout: time.Minute},
	}})
	require.NoError(t, err)
	return c, c.Plan()
}

// foreseeWith returns the findings, and the places of all tasks that fail, whatever the cause.
func foreseeWith(t *testing.T, source config.Toolchain, variables map[string]any) (finding.Findings, []string) {
	c, p := planWith(t, source, variables)
	report, err := c.Foresee(t.Context(), p, nil)
	require.NoError(t, err)
	failed := report.Unexplained
	for _, fault := range report.Faults {
		failed = append(failed, fault.Place)
	}
	return p.Findings, failed
}

// realCheckout returns its toolchain and its sample's variables, or skips.
func realCheckout(t *testing.T) (config.Toolchain, map[string]any) {
	checkout := os.Getenv("KUBESPRAY_DIR")
	sample := sampleVariables(t, checkout)
	if checkout == "" || len(sample) == 0 {
		t.Skip("set KUBESPRAY_DIR to the absolute path of a checkout of kubespray")
	}
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	source := config.Toolchain{CacheDir: cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud")), KubesprayDir: checkout}
	_, err = toolchain.Ensure(t.Context(), source, kubespray.Inspect(checkout, new(finding.Findings)), func(string) {})
	require.NoError(t, err)
	return source, sample
}

// TestSweep gives variables of kubespray's sample a null or a wrong shape. A task that fails only then must be an error that names the variable.
func TestSweep(t *testing.T) {
	source, sample := realCheckout(t)
	found, usual := foreseeWith(t, source, sample)
	require.NoError(t, found.Err())

	type mistake struct {
		name  string
		value any
	}
	var mistakes []mistake
	random := rand.New(rand.NewPCG(16, 0))
	for _, name := range slices.Sorted(maps.Keys(sample)) {
		mistakes = append(mistakes, mistake{name, nil}, mistake{name, wrongShape(sample[name], random)})
	}
	random.Shuffle(len(mistakes), func(i, j int) { mistakes[i], mistakes[j] = mistakes[j], mistakes[i] })
	mistakes = mistakes[min(*sweepStart, len(mistakes)):]
	mistakes = mistakes[:min(*sweepSize, len(mistakes))]

	var failing, named, otherErrors int
	for _, m := range mistakes {
		variables := maps.Clone(sample)
		variables[m.name] = m.value
		t.Logf("%s: %v", m.name, m.value)
		found, failed := foreseeWith(t, source, variables)
		failed = slices.DeleteFunc(failed, func(place string) bool { return slices.Contains(usual, place) })
		isNamed := slices.ContainsFunc(found, func(f finding.Finding) bool {
			return f.Severity == finding.Error && (f.Variable == m.name || strings.Contains(f.Message, m.name))
		})
		t.Logf("it fails %d tasks; errors: %v", len(failed), found.Err())
		switch {
		case len(failed) > 0:
			if failing++; assert.True(t, isNamed, "%s: %v fails at %s", m.name, m.value, failed) {
				named++
			}
		case isNamed:
			otherErrors++
		}
	}
	t.Logf("%d variables, %d mistakes: %d fail a task, of which %d are named; %d more are errors by a rule or a rendered file",
		len(sample), len(mistakes), failing, named, otherErrors)
}
