package workflow

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan"
)

func (s *session) tunedAnsible() ansible.Runner {
	runner := s.ansible
	runner.Env = slices.Clone(runner.Env)
	if s.plan.Uses(plan.WarmWorkers) {
		runner.Env = append(runner.Env, "KUD_WARM=1", "ANSIBLE_CACHE_PLUGIN=memory")
	}
	if s.plan.Uses(plan.QuickSkips) {
		runner.Env = append(runner.Env, "KUD_SKIPS=1")
	}
	if s.plan.Uses(plan.Forks) && os.Getenv("ANSIBLE_FORKS") == "" {
		runner.Env = append(runner.Env, "ANSIBLE_FORKS="+strconv.Itoa(ansible.Forks(len(s.members()), runtime.GOMAXPROCS(0), ansible.Memory())))
	}
	return runner
}

// useMitogen keeps one Python running on each node. Mitogen accepts no new host key, but preflight has recorded them all.
func (s *session) useMitogen(ctx context.Context, runner *ansible.Runner, out *engine.Output) error {
	if !s.plan.Uses(plan.Mitogen) {
		return nil
	}
	dir, err := s.tools.Mitogen(ctx, s.Config.Toolchain)
	if err == nil && strings.ContainsAny(s.tools.AnsibleBin, ` '"`) {
		// For a task on the controller, it splits the path of Ansible's Python as a shell would.
		err = fmt.Errorf("the path %s has a space or a quote; set KUD_CACHE_DIR to one without", s.tools.AnsibleBin)
	}
	if err != nil {
		out.Warnf("%s", s.withoutMitogen(err))
		return context.Cause(ctx)
	}
	runner.Env = append(runner.Env, "KUD_MITOGEN="+dir, "ANSIBLE_STRATEGY=kud_mitogen",
		"ANSIBLE_STRATEGY_PLUGINS="+ansible.SearchPath(s.workPath("playbooks", "strategy_plugins"), os.Getenv("ANSIBLE_STRATEGY_PLUGINS")))
	if s.Config.Waived("host-keys") {
		runner.Env = append(runner.Env, "ANSIBLE_HOST_KEY_CHECKING=0")
	}
	// Mitogen's own options come first on ssh's command line.
	return addInventoryFirst(runner, map[string]any{"all": map[string]any{"vars": map[string]any{
		"mitogen_ssh_keepalive_interval": ssh.AliveInterval, "mitogen_ssh_keepalive_count": ssh.AliveCount,
		"mitogen_ssh_compression": false, // as kubespray has it
	}}})
}

func (s *session) withoutMitogen(cause error) string {
	return "kubespray runs without Mitogen, which is slower: " + s.gist(cause.Error())
}
