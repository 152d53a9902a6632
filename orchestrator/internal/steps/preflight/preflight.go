// Package preflight looks at a cluster before anything changes: at its nodes or, where kud has only a kubeconfig, at its API.
package preflight

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/cluster/rolling"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// mostForks bounds the logins at once. They wait on the network, and need little of this machine.
const mostForks = 50

// Step asks all nodes at once, and adds what they show to what was loaded.
type Step struct {
	Cluster *load.Cluster
	Nodes   cluster.Runner
	API     *cluster.API
	Store   *cluster.Store
	// Lock has no hosts in a command that only looks.
	Lock *cluster.Lock
	// Questions are the arguments of inspect.sh, by host.
	Questions map[string][]string
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: s.Run} }

// Run makes an error of the hosts that fail, but keeps the others' answers.
func (s Step) Run(ctx context.Context, out *engine.Output) error {
	observed, answers, err := s.observe(ctx, out)
	if observed == nil {
		return err
	} else if observed.Suffices(s.Cluster.Goal) {
		err = nil
	}
	c := s.Cluster
	c.Observe(observed)
	s.API.Host = cluster.Hosts{Inventory: c.Inventory, Observed: observed}.RunningControlPlane()
	trust := trustOf(c.Folder, observed)
	another := observed.Authority != "" && trust.Authority != "" && trust.Authority != observed.Authority
	identity := slices.Concat(guardPooled(c.Input, s.Store.Journal(), another), plan.CheckIdentity(c.Input, trust))
	locked, lockErr := s.Lock.Hold(ctx, answers, out)
	if c.Findings = slices.Concat(c.Findings, identity, locked); identity.Err() != nil {
		// Nothing of a cluster that may be another's gets into this one's state.
		return errors.Join(err, lockErr)
	}
	if s.API.Distrusted = another; another {
		out.Warnf("the state in %s is of another cluster than these nodes hold; going by the nodes", c.Folder)
		c.Forget()
		s.Store.Amend(func(journal *state.Journal) { *journal = state.Journal{Run: journal.Run} })
	}
	if open := openChanges(answers); len(open) > 0 && (len(s.Lock.Hosts) == 0 || c.Goal != plan.Apply) {
		c.Findings.Add(finding.Warning, "drift", "a change was interrupted on "+finding.List(open), "`kud apply` undoes it there first.")
	} else if len(open) > 0 && errors.Join(err, lockErr, locked.Err()) == nil {
		if observed, answers, err = s.undo(ctx, open, out); observed == nil {
			return err
		}
		c.Observe(observed)
	}
	s.recallRecord(observed, out)
	return errors.Join(err, lockErr, s.recallDeployed(answers))
}

func openChanges(answers cluster.Answers) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(answers)), func(host string) bool { return answers[host].First("change/open") == "" })
}

// undo ends what a killed run has begun, since no plan could be made of a host that is half changed. It then looks again.
func (s Step) undo(ctx context.Context, hosts []string, out *engine.Output) (*plan.Observed, cluster.Answers, error) {
	answers, err := rolling.Undo(ctx, s.Nodes, "abandon", hosts, out)
	if err != nil {
		out.Warnf("undoing an interrupted change: %v", err)
	}
	for _, host := range hosts {
		if answers[host].First("undone") != "" {
			out.Notef("%s: an interrupted change is undone", host)
		}
	}
	return s.observe(ctx, out)
}

// Playbook returns one that gives each host its questions, and has little patience.
func (s Step) Playbook(name string) cluster.Playbook {
	c, hosts := s.Cluster, map[string]any{}
	for host, questions := range s.Questions {
		var asked []string
		if c.Goal == plan.Apply {
			asked = append(slices.Clone(questions), cluster.ComponentsQuestion)
		}
		if c.Config.Prune {
			asked = append(asked, "ledger=yes")
		}
		if slices.Contains(s.Lock.Hosts, host) {
			asked = append(asked, s.Lock.Question())
		}
		hosts[host] = map[string]any{"kud_questions": cluster.Texts(asked)}
	}
	playbook := cluster.Own(name, cluster.Hosts{Inventory: c.Inventory}.Members()...)
	playbook.Overlays, playbook.Impatient = []any{ansible.Group("all", hosts)}, true
	return playbook.WithEnv("ANSIBLE_FORKS=" + cmp.Or(os.Getenv("ANSIBLE_FORKS"), strconv.Itoa(min(len(playbook.Hosts), mostForks))))
}

func (s Step) observe(ctx context.Context, out *engine.Output) (*plan.Observed, cluster.Answers, error) {
	// When each host first answers, to compare its clock with.
	answered, playbook := map[string]time.Time{}, s.Playbook("preflight.yml")
	said, err := ansible.Decode[[]string](s.Nodes.Run(ctx, playbook, ansible.Watched{Reporter: out, Watch: func(kind event.Kind, host string) {
		if kind == event.HostEnded && answered[host].IsZero() {
			answered[host] = time.Now()
		}
	}}))
	observed, answers := &plan.Observed{Machines: map[string]*nodes.Facts{}}, cluster.Answers{}
	if failed, ok := errors.AsType[*ansible.Error](err); ok && len(failed.Failures) > 0 {
		explainHops(ctx, s.Nodes, playbook, failed.Failures, out)
		observed.Silent = loginFindings(failed.Failures)
	} else if err != nil {
		return nil, nil, err
	}
	for _, host := range s.Cluster.AffectedHosts() {
		if lines, has := said[host.Name]; has {
			observed.Add(host, lines)
			answers[host.Name] = ansible.ParseAnswer(ansible.ScriptPrefix, lines)
			observed.Machines[host.Name] = nodes.Parse(lines, answered[host.Name])
		}
	}
	return observed, answers, err
}

// recallRecord takes the cluster's own record where another machine has written it since this one did.
func (s Step) recallRecord(observed *plan.Observed, out *engine.Output) {
	c := s.Cluster
	if observed.Record == "" {
		if len(observed.APIVersions) == 0 {
			return
		}
		if s.Store.MarkUnshared(); c.Record.Kubespray == "" {
			// Neither has a record, so kud did not build it.
			c.Recall(c.Record, kubespray.ForKubernetes(observed.APIVersions[0]).Tag)
		}
		return
	}
	switch shared, err := decodeRecord(observed.Record); {
	case errors.Is(err, state.ErrNewerFormat):
		c.Findings.Refuse("state", "cannot read the cluster's state, the Secret kube-system/kud-record: "+err.Error(), "Use that kud.")
	case err != nil:
		out.Warnf("the Secret kube-system/kud-record is damaged, and is written anew: %v", err)
		s.Store.MarkUnshared()
	case s.Store.Recall(shared.Journal):
		out.Notef("using the state that is stored in the cluster")
		c.Recall(c.Record.With(shared.Record), "")
	}
}

func decodeRecord(encoded string) (state.Shared, error) {
	packed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return state.Shared{}, err
	}
	return state.DecodeShared(packed)
}

// recallDeployed prefers the cluster's own list to the journal's.
func (s Step) recallDeployed(answers cluster.Answers) error {
	s.Cluster.Deployed = s.Store.Journal().Deployed
	for _, host := range s.Cluster.Inventory.Names(inventory.ControlPlane) {
		if answers[host].First("ledger") != "" {
			ledger, err := deploy.ParseLedger(answers[host]["ledger-entry"])
			s.Cluster.Deployed = ledger.Deployed()
			return err
		}
	}
	return nil
}
