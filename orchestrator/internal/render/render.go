// Package render has Ansible evaluate a cluster's variables and render kubespray's templates, without a connection.
// Its other half is playbooks/renderer.
package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/kubespray"
)

// A template of the user's can loop for ever. The timeout grows with the hosts that are rendered.
const timeout, timeoutPerHost = time.Minute, 10 * time.Second

// Renderer is a cluster as kubespray would be given it.
type Renderer struct {
	Ansible  ansible.Runner
	Work     workdir.Dir
	Checkout string
	// Cache is the folder for the compiled form of its templates.
	Cache string
	// Defaults and Imposed are kud's own variables, of the lowest and of the highest precedence.
	Defaults, Imposed map[string]any
	Inventory         *inventory.Inventory
	// Extra holds the user's variables that Ansible has beside the inventory.
	Extra map[string]any
	// Facts holds, by host, real facts and registered results in place of placeholders.
	Facts map[string]map[string]any
	// EveryHost gives each host its own files. Without it, one host stands for all that have the same variables.
	EveryHost bool
	// Changed names the variables to trace.
	Changed []string
}

type request struct {
	Dir      string                    `json:"dir"`
	Cache    string                    `json:"cache"`
	Playbook string                    `json:"playbook"`
	Hosts    []class                   `json:"hosts"`
	Written  []string                  `json:"written"`
	Personal []string                  `json:"personal"`
	Facts    map[string]map[string]any `json:"facts"`
	Doubted  []FileID                  `json:"doubted"`
	Changed  []string                  `json:"changed"`
}

// Render goes through cluster.yml. The files that are doubted come with their variants.
func (r Renderer) Render(ctx context.Context, doubted ...FileID) (*Report, error) {
	checkout, err := filepath.Abs(r.Checkout)
	if err != nil {
		return nil, err
	}
	report := &Report{classes: classify(r.Inventory, r.EveryHost)}
	exchange, err := r.Ansible.WriteJSON("render", request{
		Dir: checkout, Cache: r.Cache, Playbook: kubespray.Cluster, Hosts: report.classes, Written: r.written(), Personal: personal,
		Facts: r.Facts, Doubted: doubted, Changed: r.Changed,
	})
	if err != nil {
		return nil, err
	}
	runner, err := r.Ansible.WithDefaults(r.Defaults)
	if err != nil {
		return nil, err
	}
	vars := map[string]any{"kud_render": ansible.Text(exchange)}
	maps.Copy(vars, r.Imposed)

	limit := timeout + time.Duration(len(report.classes))*timeoutPerHost
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %s", limit))
	defer cancel()
	if err := runner.Consult(ctx, ansible.Playbook{Path: r.Work.Path("playbooks", "render.yml"), Vars: vars}, exchange, report); err != nil {
		return nil, err
	} else if report.Unable != "" {
		return nil, errors.New(report.Unable)
	}
	return report, nil
}

// written names the variables that the user sets.
func (r Renderer) written() []string {
	names := map[string]any{}
	maps.Copy(names, r.Extra)
	for _, host := range r.Inventory.Hosts {
		maps.Copy(names, host.Vars)
	}
	return slices.Sorted(maps.Keys(names))
}
