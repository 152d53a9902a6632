package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/render"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/rendered"
)

// Renderer returns one for the cluster, with the plan's variables.
func (c *Cluster) Renderer(p *plan.Plan) (render.Renderer, error) {
	tools := toolchain.AtHand(c.Config.Toolchain, c.Release)
	renderer := render.Renderer{Ansible: c.Ansible, Work: c.request.Work, Checkout: tools.Kubespray, Inventory: c.Inventory, Extra: c.Extra}
	renderer.Cache = filepath.Join(c.Config.Toolchain.CacheDir, "templates")
	renderer.Ansible.Bin = cmp.Or(tools.AnsibleBin, c.Ansible.Bin)
	renderer.Defaults, renderer.Imposed = p.AnsibleVariables()
	if tools.Kubespray == "" {
		return renderer, errors.New("there is no checkout here, which `kud setup` would fetch")
	} else if !state.Exists(filepath.Join(tools.Kubespray, "roles", "kubespray_defaults")) {
		return renderer, fmt.Errorf("%s has no role kubespray_defaults", tools.Kubespray)
	}
	return renderer, nil
}

// Foresee adds to a plan what kubespray's own tasks and templates make of its variables. Unless facts is nil,
// each host gets its own files. The error is also in the plan.
func (c *Cluster) Foresee(ctx context.Context, p *plan.Plan, facts map[string]map[string]any, onNodes ...rendered.Validator) (*render.Report, error) {
	if c.IsExternal() || len(c.Inventory.Hosts) == 0 || c.Release.Tag == "" {
		return nil, errors.New("the cluster has no kubespray")
	}
	report, err := c.foresee(ctx, p, facts, onNodes)
	if err != nil {
		p.Unchecked = fmt.Sprintf("Values with templates, and the files that kubespray would write, were not checked: %v.", err)
	}
	return report, err
}

func (c *Cluster) foresee(ctx context.Context, p *plan.Plan, facts map[string]map[string]any, onNodes []rendered.Validator) (*render.Report, error) {
	renderer, err := c.Renderer(p)
	if err != nil {
		return nil, err
	}
	if renderer.Changed, renderer.Facts = p.Change.Traced(), map[string]map[string]any{}; facts != nil {
		renderer.Changed, renderer.EveryHost = p.Change.Variables, true
	}
	for _, host := range c.Inventory.Hosts {
		// No host joins beside a change that is traced.
		if gathered, runs := facts[host.Name]; runs || len(p.Change.Traced()) > 0 {
			renderer.Facts[host.Name] = kubespray.RunningResults()
			maps.Copy(renderer.Facts[host.Name], gathered)
		}
	}
	report, err := renderer.Render(ctx)
	if err != nil {
		return nil, err
	}
	judge := rendered.Judge{Release: c.Release, Lenient: c.Config.Installer}
	flaws, err := judge.Files(report.Files, func(doubted ...render.FileID) (*render.Report, error) {
		return renderer.Render(ctx, doubted...)
	}, append([]rendered.Validator{rendered.Decode}, onNodes...)...)
	c.PlaceInInventory(p.AddForeseen(&c.Input, report.Values(), append(judge.Faults(report), flaws...)))
	return report, err
}
