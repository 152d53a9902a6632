package addons

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubespray"
)

// Playbooks runs addons' playbooks as those of KUD's time expect it: with the old groups, KUD's environment, and the roles of their requirements.
type Playbooks struct {
	Nodes       *cluster.Nodes
	Environment cluster.Environment
	Groups      map[string][]string
	// Kubespray is the checkout, whose roles they may use. It may be empty.
	Kubespray string
	// Requirements is the Galaxy file of the addons' folder, or "".
	Requirements string
	// Defaults are the variables that kud gives kubespray beneath the user's, Extra the user's extra ones, and Values each addon's own.
	Defaults, Extra map[string]any
	Values          map[string]map[string]any
	WebhookClass    string
	SkipSyntax      bool
}

// Run runs an addon's playbook.
func (p Playbooks) Run(ctx context.Context, client *kube.Client, a addon.Addon, out *engine.Output) error {
	playbook := p.playbook(ctx, client).With(p.variables()).With(p.Values[a.Name])
	playbook.Path = a.Playbook
	_, err := p.Nodes.Run(ctx, playbook, out)
	return err
}

// prepare installs the requirements, and parses the playbooks.
func (p Playbooks) prepare(ctx context.Context, addons []addon.Addon, out *engine.Output) error {
	var paths []string
	for _, a := range addons {
		if a.HasPlaybook() {
			paths = append(paths, a.Playbook)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	runner, err := p.Nodes.Prepare(p.playbook(ctx, nil))
	if err != nil {
		return err
	}
	if p.Requirements != "" {
		if err := runner.Galaxy(ctx, p.Requirements, out); err != nil {
			return fmt.Errorf("installing %s: %w", p.Requirements, err)
		}
	}
	if p.SkipSyntax {
		return nil
	}
	if err := runner.CheckSyntax(ctx, paths, p.variables(), out); err != nil {
		return fmt.Errorf("%w\nCorrect the playbook. If it needs what an earlier step brings, give --skip-check addon-syntax", err)
	}
	return nil
}

func (p Playbooks) playbook(ctx context.Context, client *kube.Client) cluster.Playbook {
	folder := p.Environment.Folder
	roles := ansible.SearchPath(folder.Path("galaxy", "roles"), cmp.Or(os.Getenv("ANSIBLE_ROLES_PATH"), "~/.ansible/roles:/etc/ansible/roles"))
	if p.Kubespray != "" {
		roles = ansible.SearchPath(roles, filepath.Join(p.Kubespray, "roles"))
	}
	collections := ansible.SearchPath(folder.Path("galaxy", "collections"),
		cmp.Or(os.Getenv("ANSIBLE_COLLECTIONS_PATH"), "~/.ansible/collections:/usr/share/ansible/collections"))
	return cluster.Playbook{
		Defaults: p.Defaults, Overlays: []any{kubespray.OldGroups(p.Groups)},
		Env: append(p.Environment.Variables(ctx, client), "ANSIBLE_ROLES_PATH="+roles, "ANSIBLE_COLLECTIONS_PATH="+collections),
	}
}

func (p Playbooks) variables() map[string]any {
	vars := map[string]any{"base_dest": ansible.Text(process.Home()), "kata_webhook_runtimeclass": p.WebhookClass}
	for name := range p.Extra {
		delete(vars, name)
	}
	return vars
}
