package preflight

import (
	"os"
	"path/filepath"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// trustOf gathers what this machine and the nodes say of which cluster a folder stands for.
func trustOf(folder state.Folder, observed *plan.Observed) plan.Trust {
	trust := plan.Trust{Authority: kube.AuthorityIn(folder.Kubeconfig())}
	if observed.Authority == "" || observed.Authority == trust.Authority {
		return trust
	}
	if shared, err := decodeRecord(observed.Record); err == nil {
		trust.Name = shared.Record.Name
	}
	root := filepath.Dir(string(folder))
	neighbours, _ := os.ReadDir(root) // there are none before the first run
	for _, entry := range neighbours {
		if kube.AuthorityIn(state.Folder(filepath.Join(root, entry.Name())).Kubeconfig()) == observed.Authority {
			trust.Neighbour = entry.Name()
		}
	}
	return trust
}

// guardPooled keeps a pool, which builds and wipes without asking, to the cluster that it has begun itself.
func guardPooled(in plan.Input, journal state.Journal, anotherCA bool) (found finding.Findings) {
	if !in.Config.Pooled {
		return nil
	}
	begun := (journal.Entry(plan.Kubespray).Status != "" || journal.Entry(plan.ResetCluster).Status != "") && !anotherCA
	var taken, lost []string
	machines := map[string]bool{}
	for _, member := range in.Record.Members {
		machines[member.Machine] = begun
		if !slices.ContainsFunc(in.Inventory.Hosts, func(h inventory.Host) bool { return h.Address == member.Address }) {
			lost = append(lost, member.Name)
		}
	}
	for _, host := range in.Inventory.Hosts {
		if facts := in.Observed.Machines[host.Name]; facts != nil && !machines[facts.MachineID()] && (facts.Joined() || facts.HasEtcd()) {
			taken = append(taken, host.Name)
		}
	}
	if len(taken) > 0 {
		found.Refuse("pool", finding.List(taken)+": this pool did not build the cluster that is there",
			"If it can go, run `kud reset -f "+in.Config.File.Path+"`.")
	}
	if len(lost) > 0 {
		found.Refuse("pool", finding.List(lost)+" has the slot's old cluster, and is no longer among its hosts", "Put it back until the slot is wiped.")
	}
	return found
}
