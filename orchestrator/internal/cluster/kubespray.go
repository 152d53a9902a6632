package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/marks"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
)

// Kubespray makes the playbooks that get kubespray's variables: its own, and those of kud's that read them.
type Kubespray struct {
	Plan    *plan.Plan
	Tools   toolchain.Toolchain
	Source  config.Toolchain
	Work    workdir.Dir
	Members []string
	// AnyHostKey is set when host keys are not checked.
	AnyHostKey bool
}

// Own returns one of kud's own playbooks, with the variables that kubespray gets.
func (k Kubespray) Own(name string, hosts ...string) Playbook {
	playbook := Own(name, hosts...)
	playbook.Defaults, playbook.Vars = k.Plan.AnsibleVariables()
	return playbook
}

// Playbook returns one of kubespray's. Without a limit, it must reach every member.
func (k Kubespray) Playbook(name string, limit []string) Playbook {
	playbook := k.withForks(k.Own(filepath.Join(k.Tools.Kubespray, name), limit...))
	// Only for these does a test compare the cluster with a plain one. The plan cannot decide that: one run may also remove a host.
	if slices.Contains([]string{kubespray.Cluster, kubespray.Scale, kubespray.GatherFacts}, name) {
		playbook = k.withShortcuts(k.Optimized(playbook))
	}
	// With the renderer's seed, filters such as union give their items in the same order in each run.
	playbook = playbook.WithEnv("PYTHONHASHSEED=0")
	// That role writes into kubespray's tree; kud has its own way through a bastion.
	playbook.Become, playbook.Limit, playbook.SkipTags = true, limit, append([]string{"bastion"}, k.Plan.DeadTags...)
	if limit == nil {
		playbook.Hosts = k.Members
	}
	return playbook
}

// Optimized returns a playbook with the optimizations that cost nothing to start.
func (k Kubespray) Optimized(playbook Playbook) Playbook {
	if k.Plan.Uses(plan.WarmWorkers) {
		playbook = playbook.WithEnv("KUD_WARM=1", "ANSIBLE_CACHE_PLUGIN=memory")
	}
	if k.Plan.Uses(plan.QuickSkips) {
		playbook = playbook.WithEnv("KUD_SKIPS=1")
	}
	return k.withForks(playbook)
}

func (k Kubespray) withShortcuts(playbook Playbook) Playbook {
	if len(k.Plan.Amendments) == 0 {
		return playbook
	}
	amendments, _ := json.Marshal(k.Plan.Amendments) // only text
	plugins := ansible.SearchPath(k.Work.Path("playbooks", "action_plugins"), os.Getenv("ANSIBLE_ACTION_PLUGINS"))
	return playbook.WithEnv("KUD_SHORTCUTS="+string(amendments), "ANSIBLE_ACTION_PLUGINS="+plugins)
}

func (k Kubespray) withForks(playbook Playbook) Playbook {
	if k.Plan.Uses(plan.Forks) && os.Getenv("ANSIBLE_FORKS") == "" {
		playbook = playbook.WithEnv("ANSIBLE_FORKS=" + strconv.Itoa(ansible.Forks(len(k.Members), runtime.GOMAXPROCS(0), ansible.Memory())))
	}
	return playbook
}

// WithoutMitogen starts the warning of a run that cannot have it.
const WithoutMitogen = "kubespray runs without Mitogen, which is slower: "

// Mitogen returns what has a playbook keep one Python running on each node. That takes longer to start than it saves in a short one.
// Mitogen accepts no new host key, but preflight has recorded them all.
func (k Kubespray) Mitogen(ctx context.Context, out *engine.Output) func(Playbook) Playbook {
	unchanged := func(playbook Playbook) Playbook { return playbook }
	if !k.Plan.Uses(plan.Mitogen) {
		return unchanged
	}
	dir, err := k.Tools.Mitogen(ctx, k.Source)
	if err == nil && strings.ContainsAny(k.Tools.AnsibleBin, ` '"`) {
		// For a task on the control node, it splits the path of Ansible's Python as a shell would.
		err = fmt.Errorf("the path %s has a space or a quote; set KUD_CACHE_DIR to one without", k.Tools.AnsibleBin)
	}
	if err != nil {
		out.Warnf("%s%s", WithoutMitogen, out.Summary(err))
		return unchanged
	}
	plugins := ansible.SearchPath(k.Work.Path("playbooks", "strategy_plugins"), os.Getenv("ANSIBLE_STRATEGY_PLUGINS"))
	env := []string{"KUD_MITOGEN=" + dir, "ANSIBLE_STRATEGY=kud_mitogen", "ANSIBLE_STRATEGY_PLUGINS=" + plugins}
	if k.AnyHostKey {
		env = append(env, "ANSIBLE_HOST_KEY_CHECKING=0")
	}
	return func(playbook Playbook) Playbook {
		// Mitogen's own options come first on ssh's command line.
		playbook.Defaults = merged(playbook.Defaults, map[string]any{
			"mitogen_ssh_keepalive_interval": ssh.AliveInterval, "mitogen_ssh_keepalive_count": ssh.AliveCount,
			"mitogen_ssh_compression": false, // as kubespray has it
		})
		return playbook.WithEnv(env...)
	}
}

// GivenGates is a host's report of gates.yml.
type GivenGates struct {
	Node string
	// Lists holds each component's gates, as kubespray's templates work them out.
	Lists         map[string][]string
	RuntimeConfig []string
}

// Gates returns the feature gates that each node is given.
func (k Kubespray) Gates(ctx context.Context, nodes Runner, out ansible.Reporter) (map[string]GivenGates, error) {
	return ansible.Decode[GivenGates](nodes.Run(ctx, k.Own("gates.yml"), out))
}

// GivenMarks is a host's report of marks.yml.
type GivenMarks struct {
	Node string
	marks.Marks
}

// Marks returns the labels and taints that each node is given.
func (k Kubespray) Marks(ctx context.Context, nodes Runner, out ansible.Reporter) (map[string]GivenMarks, error) {
	return ansible.Decode[GivenMarks](nodes.Run(ctx, k.Own("marks.yml"), out))
}

// Facts gathers those of some hosts, as kubespray would.
func (k Kubespray) Facts(ctx context.Context, nodes Runner, hosts []string, out ansible.Reporter) (map[string]map[string]any, error) {
	playbook := k.Optimized(Own("facts.yml", hosts...)).WithEnv("ANSIBLE_CACHE_PLUGIN=memory", "ANSIBLE_PIPELINING=1")
	playbook.Limit = hosts
	return ansible.Decode[map[string]any](nodes.Run(ctx, playbook, out))
}
