package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/ansible"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kata"
	"kud/orchestrator/internal/kubespray"
)

func (s *session) setUpAddons(ctx context.Context, out *engine.Output) error {
	runner, err := s.addonRunner()
	if err != nil {
		return err
	}
	if file := s.input.Requirements; file != "" {
		if err := runner.Galaxy(ctx, file, out); err != nil {
			return fmt.Errorf("installing %s: %w", file, err)
		}
	}
	if s.Config.Waived("addon-syntax") {
		return nil
	}
	var playbooks []string
	for _, a := range s.input.Addons {
		playbooks = append(playbooks, a.Playbook)
	}
	if err := runner.CheckSyntax(ctx, playbooks, s.addonVariables(), out); err != nil {
		return fmt.Errorf("%w\nCorrect the playbook. If it needs what an earlier step brings, give --skip-check addon-syntax", err)
	}
	return nil
}

func (s *session) installAddon(ctx context.Context, a addon.Addon, out *engine.Output) error {
	runner, err := s.addonRunner()
	if err != nil {
		return err
	}
	return kata.Exempt(ctx, s.client, func() error {
		vars := s.addonVariables()
		maps.Copy(vars, s.input.Config.AddonValues[a.Name])
		_, err := runner.Run(ctx, ansible.Playbook{Path: a.Playbook, Vars: vars}, out)
		return err
	}, func(namespace string) {
		out.Notef("the new namespace %s counts as the addon's: its label %s keeps the Kata webhook out", namespace, kata.SkipLabel)
	})
}

// addonRunner returns an Ansible as KUD-era playbooks expect it: with the old
// groups, KUD's environment, and the roles of the folder's requirements.
func (s *session) addonRunner() (*ansible.Runner, error) {
	runner := s.ansible
	groups, err := runner.WriteJSON("old-groups", kubespray.OldGroups(s.input.Inventory.Groups))
	runner.Inventories = append(slices.Clone(runner.Inventories), groups)
	runner.Env = slices.Concat(runner.Env, s.childEnvironment(), []string{
		"ANSIBLE_ROLES_PATH=" + ansible.SearchPath(s.input.Folder.Path("galaxy", "roles"),
			cmp.Or(os.Getenv("ANSIBLE_ROLES_PATH"), "~/.ansible/roles:/etc/ansible/roles"), filepath.Join(s.tools.Kubespray, "roles")),
		"ANSIBLE_COLLECTIONS_PATH=" + ansible.SearchPath(s.input.Folder.Path("galaxy", "collections"),
			cmp.Or(os.Getenv("ANSIBLE_COLLECTIONS_PATH"), "~/.ansible/collections:/usr/share/ansible/collections")),
	})
	return &runner, err
}

func (s *session) addonVariables() map[string]any {
	vars := map[string]any{"base_dest": ansible.Text(home()), "kata_webhook_runtimeclass": s.plan.WebhookClass}
	for name := range s.input.Extra {
		delete(vars, name)
	}
	return vars
}

func (s *session) runTest(ctx context.Context, test addon.Test, out *engine.Output) error {
	env := append(s.childEnvironment(), "KATA_WEBHOOK_CLASS="+s.webhookClass)
	if source := s.plan.Kata; source != nil {
		env = append(env, "KATA_RUNTIMECLASSES=kata-"+strings.Join(source.Shims, " kata-"))
	}
	return test.Run(ctx, env, s.Config.Tests.Timeout, out)
}

// childEnvironment is what addon playbooks and test scripts get beyond kud's own.
func (s *session) childEnvironment() []string {
	env := []string{
		"kud_inventory_folder=" + string(s.input.Folder),
		"ANSIBLE_CONFIG=" + s.ansible.Config,
		"CSAR_DIR=" + cmp.Or(s.Config.CSARDir, config.DefaultCSARDir),
		"OVN_CENTRAL_INTERFACE=" + cmp.Or(s.Config.OVNInterface, firstBroadcastInterface()),
		"KUD_TEST_IMAGE=" + s.plan.TestImage,
		"PATH=" + ansible.SearchPath(s.kubectlDir, os.Getenv("PATH"), s.ansible.Bin),
	}
	if s.client != nil {
		noProxy := strings.TrimPrefix(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))+","+s.apiHost, ",")
		env = append(env, "KUBECONFIG="+s.client.Kubeconfig, "K8S_AUTH_KUBECONFIG="+s.client.Kubeconfig, "NO_PROXY="+noProxy, "no_proxy="+noProxy)
	}
	return env
}

func firstBroadcastInterface() string {
	interfaces, _ := net.Interfaces() // the variable is then empty, as it was in KUD
	for _, candidate := range interfaces {
		if candidate.Flags&net.FlagBroadcast != 0 {
			return candidate.Name
		}
	}
	return ""
}

// home is the user's home folder. A container or a service may have no HOME.
func home() string {
	if dir := os.Getenv("HOME"); dir != "" {
		return dir
	}
	if current, err := user.Current(); err == nil {
		return current.HomeDir
	}
	return os.TempDir()
}
