package ansible

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"kud/orchestrator/internal/event"
)

// WithInventory returns an Ansible that has one more inventory, which takes precedence over the others.
func (r Runner) WithInventory(content any) (Runner, error) {
	path, err := r.WriteJSON("hosts", content)
	r.Inventories = append(slices.Clone(r.Inventories), path)
	return r, err
}

// WithDefaults returns an Ansible that has variables for all hosts, which the user's own override.
func (r Runner) WithDefaults(vars map[string]any) (Runner, error) {
	path, err := r.WriteJSON("defaults", map[string]any{"all": map[string]any{"vars": vars}})
	r.Inventories = slices.Concat([]string{path}, r.Inventories)
	return r, err
}

// Group returns an inventory with one group, whose hosts are a map or an OrderedMap of their variables.
func Group(name string, hosts any) map[string]any {
	return map[string]any{name: map[string]any{"hosts": hosts}}
}

// Decode gives each host's report its type. It passes on the error of a run in which only some hosts failed.
func Decode[T any](reports Reports, failed error) (map[string]T, error) {
	decoded := make(map[string]T, len(reports))
	for host, report := range reports {
		var value T
		if err := json.Unmarshal(report, &value); err != nil {
			return nil, cmp.Or(failed, fmt.Errorf("the report of host %s: %w", host, err))
		}
		decoded[host] = value
	}
	return decoded, failed
}

// Quiet keeps a run's progress out of the display.
type Quiet struct{ io.Writer }

// Progress does nothing.
func (Quiet) Progress(event.Kind, string) {}

// Watched is a Reporter that also calls a function.
type Watched struct {
	Reporter
	Watch func(kind event.Kind, name string)
}

// Progress tells both.
func (w Watched) Progress(kind event.Kind, name string) {
	w.Reporter.Progress(kind, name)
	w.Watch(kind, name)
}
