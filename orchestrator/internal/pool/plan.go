// Package pool keeps clusters from one template ready, and hands them out.
package pool

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/poolfile"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state/fingerprint"
)

const checkName = "pool"

// Plan is what each slot of a pool is to hold. Its JSON form is a released interface.
type Plan struct {
	Format   int              `json:"format"`
	Name     string           `json:"name"`
	Size     int              `json:"size"`
	Slots    []*Wanted        `json:"slots"`
	Findings finding.Findings `json:"findings"`

	file *poolfile.Pool
	base config.Config
}

// Wanted is one slot's cluster.
type Wanted struct {
	Name      string     `json:"name"`
	Spec      any        `json:"spec"`
	Manifests []Manifest `json:"manifests"`

	slot   poolfile.Slot
	files  files
	digest string
	// machines is empty until CheckHosts.
	machines []string
}

// Manifest is a file of objects.
type Manifest struct {
	Name    string            `json:"name"`
	Objects []json.RawMessage `json:"objects"`
}

// renderer reads each file once, however many slots have it.
type renderer struct {
	*poolfile.Pool
	read func(path string) (files, error)
	hash func(path string) (string, error)
}

func remembered[T any](compute func(string) (T, error)) func(string) (T, error) {
	results := map[string]func() (T, error){}
	return func(key string) (T, error) {
		if results[key] == nil {
			results[key] = sync.OnceValues(func() (T, error) { return compute(key) })
		}
		return results[key]()
	}
}

func (r *renderer) fault(line int, message, hint string) finding.Findings {
	return finding.Findings{{Check: checkName, Severity: finding.Error, Final: true, File: r.Path, Line: line, Message: message,
		Hint: hint}}
}

// MakePlan reads a pool's file. base holds the settings of the environment. Errors are among the plan's findings.
func MakePlan(path string, base config.Config) *Plan {
	file, found := poolfile.Load(path)
	plan := &Plan{Format: 1, Name: file.Name, Size: file.Size, Slots: []*Wanted{}, Findings: append(finding.Findings{}, found...),
		file: file, base: base}
	if len(found) > 0 {
		return plan
	}
	r := &renderer{file, remembered(readFiles), remembered(func(path string) (string, error) { return fingerprint.Path(path), nil })}
	var faults slotFaults
	for _, slot := range file.Slots {
		spec, cfg, found := plan.spec(slot)
		if len(found) == 0 {
			wanted := &Wanted{Name: slot.Name, Spec: spec.Shown(), slot: slot}
			var ofSpec []poolfile.Located
			for _, path := range cfg.Manifests {
				ofSpec = append(ofSpec, poolfile.Located{Text: path, Line: cfg.File.Lines["manifests"]})
			}
			if wanted.files, found = r.manifestsOf(ofSpec, slot); len(found) == 0 {
				wanted.Manifests, wanted.digest = wanted.files.shown(), r.digest(spec, cfg, wanted.files)
				plan.Slots = append(plan.Slots, wanted)
			}
		}
		faults.add(slot.Name, found)
	}
	plan.Findings = append(plan.Findings, faults.findings()...)
	return plan
}

// spec is made anew when it is needed: a pool of thousands need not keep them all.
func (p *Plan) spec(slot poolfile.Slot) (poolfile.Spec, config.Config, finding.Findings) {
	cfg := p.base
	cfg.Sources = maps.Clone(cfg.Sources)
	spec, found := p.file.Spec(slot, &cfg)
	if len(found) == 0 {
		found = cfg.Validate()
		cfg.File.Place(found)
	}
	return spec, cfg, found
}

// digest follows the content of all that a cluster is built from. Where kud and its tools are on the controller is no part of it.
func (r *renderer) digest(spec poolfile.Spec, cfg config.Config, manifests files) string {
	paths := []string{cfg.Kata.Chart}
	for _, content := range cfg.Contents() {
		if info, err := os.Stat(content.Path); content.Key == "terraform" && err == nil && info.IsDir() {
			paths = append(paths, filepath.Join(content.Path, "terraform.tfstate")) // the folder also holds the providers
		} else if content.Key != "manifests" {
			paths = append(paths, content.Path)
		}
	}
	beside := filepath.Dir(r.Path)
	if cfg.Inventory != "" {
		if info, err := os.Stat(cfg.Inventory); err != nil || !info.IsDir() {
			beside = filepath.Dir(cfg.Inventory)
		}
	}
	paths = append(paths, filepath.Join(beside, "group_vars"), filepath.Join(beside, "host_vars"))
	for i, path := range paths {
		if filepath.IsAbs(path) {
			paths[i], _ = r.hash(path)
		}
	}
	webhook := fingerprint.Form{}.With("Permanent", cfg.Webhook.Permanent).With("RuntimeClass", cfg.Webhook.RuntimeClass)
	return fingerprint.Of(spec.Content(), manifests, paths, cfg.Runtime, cfg.Addons,
		cfg.Kata.Enabled, cfg.Kata.Version, cfg.Kata.Shims, webhook, cfg.Toolchain.KubesprayVersion)
}

// slotFaults makes one finding of a fault that many slots have from the template.
type slotFaults struct {
	kinds []finding.Finding
	slots map[finding.Finding][]string
}

func (f *slotFaults) add(slot string, found finding.Findings) {
	if f.slots == nil {
		f.slots = map[finding.Finding][]string{}
	}
	for _, finding := range found {
		if f.slots[finding] == nil {
			f.kinds = append(f.kinds, finding)
		}
		f.slots[finding] = append(f.slots[finding], slot)
	}
}

func (f *slotFaults) findings() (found finding.Findings) {
	for _, problem := range f.kinds {
		slots, label := f.slots[problem], "slot"
		if len(slots) > 1 {
			label = "slots"
		}
		problem.Message = fmt.Sprintf("%s %s: %s", label, finding.List(slots), problem.Message)
		found = append(found, problem)
	}
	return found
}
