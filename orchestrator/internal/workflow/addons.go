package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// addonReady names the wait for an addon's workloads, webhooks and signs, for --skip-check.
const addonReady = "addon-ready"

// setUpAddons shows a wrong source or playbook before kubespray's minutes.
func (s *session) setUpAddons(ctx context.Context, out *engine.Output) error {
	var playbooks []string
	var faults []error
	for _, step := range s.plan.Steps {
		if step.Addon.Playbook != "" {
			playbooks = append(playbooks, step.Addon.Playbook)
		}
		if plan.Kind(step.Name) == plan.Addon && step.Decision == plan.Run {
			_, err := s.fetchAddon(ctx, step.Addon)
			faults = append(faults, err)
		}
	}
	if err := errors.Join(faults...); err != nil || len(playbooks) == 0 {
		return err
	}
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
	if err := runner.CheckSyntax(ctx, playbooks, s.addonVariables(), out); err != nil {
		return fmt.Errorf("%w\nCorrect the playbook. If it needs what an earlier step brings, give --skip-check addon-syntax", err)
	}
	return nil
}

func hasPlaybook(a addon.Addon) bool { return a.Playbook != "" }

func (s *session) fetchAddon(ctx context.Context, a addon.Addon) (_ *deploy.Package, err error) {
	if s.packages[a.Name] == nil {
		s.packages[a.Name], err = deploy.Fetch(ctx, a.From(s.Config.Mirror), s.workPath("helm"))
	}
	return s.packages[a.Name], err
}

func (s *session) cluster(out *engine.Output) deploy.Cluster {
	return deploy.Cluster{
		Client: s.client, Log: out, Limit: s.Config.AddonTimeout, NoWait: s.Config.Waived(addonReady), TakeOver: s.Config.Waived("addon-release"), Notef: out.Notef,
		Waiting: func(what string) { out.Progress(event.Task, what) },
	}
}

func (s *session) installAddon(ctx context.Context, a addon.Addon, out *engine.Output) error {
	fetched, err := s.fetchAddon(ctx, a)
	if err != nil {
		return err
	}
	return kata.Exempt(ctx, s.client, func() error {
		stale, err := s.cluster(out).Install(ctx, fetched, func() ([]manifest.Ref, error) {
			if err := s.runAddonPlaybook(ctx, a, out); err != nil {
				return nil, err
			}
			return s.extensionsOf(ctx, s.journal.Entry(plan.Addon+"/"+a.Name))
		})
		s.reportStale(a.Name, stale, out)
		return err
	}, func(namespace string) {
		out.Notef("the new namespace %s counts as the addon's: its label %s keeps the Kata webhook out", namespace, kata.SkipLabel)
	})
}

func (s *session) runAddonPlaybook(ctx context.Context, a addon.Addon, out *engine.Output) error {
	if err := s.reachNodes(ctx, out); err != nil {
		return err
	}
	runner, err := s.addonRunner()
	if err != nil {
		return err
	}
	vars := s.addonVariables()
	maps.Copy(vars, s.input.Config.AddonValues[a.Name])
	_, err = runner.Run(ctx, ansible.Playbook{Path: a.Playbook, Vars: vars}, out)
	return err
}

// extensionsOf returns the definitions, webhooks and workloads that a step's playbook made, now or before.
func (s *session) extensionsOf(ctx context.Context, entry state.Entry) (refs []manifest.Ref, err error) {
	present, err := s.client.Objects(ctx)
	for _, object := range present {
		ref, is := kube.Extension(object)
		if !is {
			ref, is = kube.Workload(object)
		}
		if is && (!slices.Contains(entry.Before, object) || slices.Contains(entry.Objects, object)) {
			refs = append(refs, ref)
		}
	}
	return refs, err
}

// addonRunner returns an Ansible as KUD-era playbooks expect it: with the old
// groups, KUD's environment, and the roles of the folder's requirements.
func (s *session) addonRunner() (*ansible.Runner, error) {
	runner, err := withInventory(s.ansible, kubespray.OldGroups(s.input.Inventory.Groups))
	roles := ansible.SearchPath(s.input.Folder.Path("galaxy", "roles"), cmp.Or(os.Getenv("ANSIBLE_ROLES_PATH"), "~/.ansible/roles:/etc/ansible/roles"))
	if s.tools.Kubespray != "" {
		roles = ansible.SearchPath(roles, filepath.Join(s.tools.Kubespray, "roles"))
	}
	runner.Env = slices.Concat(runner.Env, s.childEnvironment(), []string{
		"ANSIBLE_ROLES_PATH=" + roles,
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
	env := append(s.childEnvironment(), "KATA_WEBHOOK_CLASS="+s.webhookClass, "KUD_TEST_LIBRARY="+s.workPath("tests", "_scratch.sh"))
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
		"TMPDIR=" + s.workPath("tmp"), // one for the run, so that a playbook can leave a file for its test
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
