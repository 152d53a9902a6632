package load

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/render"
)

var (
	traceRuns  = flag.Int("trace", 3, "how many groups of variables to change; each takes seconds")
	traceStart = flag.Int("trace-from", 0, "how many of them to pass over first")
)

// another returns a value of the same kind that differs.
func another(value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case float64:
		return value + 1
	case []any:
		return append(slices.Clone(value), "swept")
	case map[string]any:
		return map[string]any{"swept": "yes"}
	case string:
		if !ansible.IsTemplate(value) {
			return value + "1"
		}
	}
	return "swept"
}

// TestTracingSweep changes each variable that kubespray knows. A file that then renders otherwise must be one that the trace names.
// Variables that are said to reach no file go in groups, and the others alone, so that none hides behind another.
func TestTracingSweep(t *testing.T) {
	source, sample := realCheckout(t)
	c, p := planWith(t, source, sample)
	renderer, err := c.Renderer(p)
	require.NoError(t, err)
	renderer.Facts = map[string]map[string]any{"n1": kubespray.RunningResults(), "n2": kubespray.RunningResults()}
	values := maps.Clone(c.Release.Facts().Defaults)
	maps.Copy(values, sample)
	// Most of these are no variables, and a value for one could stand in for a loop's or a task's.
	for _, name := range c.Release.Facts().Mentioned {
		if strings.Count(name, "_") > 1 && !strings.HasPrefix(name, "ansible_") {
			values[name] = sample[name]
		}
	}
	trace := func(names []string, change bool) *render.Report {
		changed := renderer
		changed.Changed, changed.Imposed = names, maps.Clone(renderer.Imposed)
		for _, name := range names {
			if change {
				changed.Imposed[name] = another(values[name])
			}
		}
		report, err := changed.Render(t.Context())
		require.NoError(t, err, names)
		return report
	}

	names := slices.Sorted(maps.Keys(values))
	base, before, reaching := trace(names, false), map[render.FileID]string{}, map[string]bool{}
	for _, file := range base.Files {
		if before[file.FileID] = file.Content; file.Task != nil {
			for _, name := range base.Trace.Tasks[*file.Task].Causes {
				reaching[name] = true
			}
		}
	}
	random := rand.New(rand.NewPCG(17, 0))
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	groups := slices.Collect(slices.Chunk(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return reaching[name] }), 25))
	groups = slices.AppendSeq(groups, slices.Chunk(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !reaching[name] }), 1))
	random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	all := len(groups)
	groups = groups[min(*traceStart, all):min(*traceStart+*traceRuns, all)]

	var swept, differing, untraced int
	for _, group := range groups {
		report := trace(group, true)
		if swept += len(group); report.Trace == nil {
			t.Logf("%v: a task fails, so all of cluster.yml would run", group)
			untraced += len(group)
			continue
		}
		for _, file := range report.Files {
			if old, had := before[file.FileID]; (!had || old != file.Content) && !kubespray.IsTransient(file.Path) {
				differing++
				assert.NotNil(t, file.Task, "%v changes %s on %s, and the trace does not say so", group, file.Name, file.Host)
			}
		}
	}
	t.Logf("%d of %d variables, in %d of %d runs: %d files differ, and %d variables give no trace", swept, len(names), len(groups), all, differing, untraced)
}

// TestATraceEntersWhatOnlyAHostCouldDecide has kubespray take a key from the host, which no walk can read.
func TestATraceEntersWhatOnlyAHostCouldDecide(t *testing.T) {
	source, sample := realCheckout(t)
	sample["kube_encrypt_secret_data"] = true
	c, p := planWith(t, source, sample)
	renderer, err := c.Renderer(p)
	require.NoError(t, err)
	renderer.Changed = []string{"kube_encryption_resources"}
	report, err := renderer.Render(t.Context())
	require.NoError(t, err)
	require.True(t, slices.ContainsFunc(report.Trace.Tasks, func(task render.Task) bool { return strings.HasPrefix(task.Name, "Slurp secrets_encryption") }))
}
