// Package bench_test measures kud beside the tools that it drives. It holds benchmarks only.
package bench_test

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// tools are a fresh build of kud, and the one Ansible that both sides use.
type tools struct {
	kud, ansibleInventory string
	env                   []string
}

func findTools(b *testing.B) tools {
	dir := b.TempDir()
	t := tools{kud: filepath.Join(dir, "kud"), ansibleInventory: findAnsibleInventory(b)}
	build := exec.Command("go", "build", "-o", t.kud, "kud/cmd/kud")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	said, err := build.CombinedOutput()
	require.NoError(b, err, "%s", said)

	t.env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "KU") || strings.HasPrefix(entry, "ANSIBLE_") })
	t.env = append(t.env, "LC_ALL=C.UTF-8", "KUD_ROOT="+filepath.Join(dir, "root"), "KUD_ANSIBLE_DIR="+filepath.Dir(t.ansibleInventory))
	return t
}

func findAnsibleInventory(b *testing.B) string {
	cache, _ := os.UserCacheDir() // without one, PATH is left
	built, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud")), "ansible", "*", "bin", "ansible-inventory"))
	if len(built) > 0 {
		return built[0]
	}
	path, err := exec.LookPath("ansible-inventory")
	require.NoError(b, err, "run `kud setup` first")
	return path
}

// cost counts a command's children too. Its memory is that of the largest process.
type cost struct {
	wall, cpu time.Duration
	memory    int64
}

func (t tools) measure(b *testing.B, status int, argv ...string) cost {
	var stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr = t.env, &stderr
	start := time.Now()
	err := cmd.Run()
	wall, state := time.Since(start), cmd.ProcessState
	require.Equal(b, status, state.ExitCode(), "%q: %v\n%s", argv, err, &stderr)
	return cost{wall, state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss}
}

// compare runs the two in turns, so that both meet the same load, and reports the ratios of their medians.
func compare(b *testing.B, subject, baseline func() cost) {
	var subjects, baselines []cost
	for b.Loop() {
		subjects, baselines = append(subjects, subject()), append(baselines, baseline())
	}
	for unit, of := range map[string]func(cost) float64{
		"x-wall":   func(c cost) float64 { return c.wall.Seconds() },
		"x-cpu":    func(c cost) float64 { return c.cpu.Seconds() },
		"x-memory": func(c cost) float64 { return float64(c.memory) },
	} {
		b.ReportMetric(median(subjects, of)/median(baselines, of), unit)
	}
	b.ReportMetric(median(subjects, func(c cost) float64 { return c.cpu.Seconds() }), "cpu-s")
	b.ReportMetric(0, "ns/op") // a zero hides it
}

func median(costs []cost, of func(cost) float64) float64 {
	values := make([]float64, len(costs))
	for i, c := range costs {
		values[i] = of(c)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
