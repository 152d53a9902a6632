package workflow

import (
	"os"
	"path/filepath"

	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// trustOf gathers what this machine and the nodes say of which cluster a folder stands for.
func trustOf(folder state.Folder, observed *plan.Observed) plan.Trust {
	trust := plan.Trust{Authority: authorityIn(folder)}
	if observed.Authority == "" || observed.Authority == trust.Authority {
		return trust
	}
	if shared, err := decodeRecord(observed.Record); err == nil {
		trust.Name = shared.Record.Name
	}
	root := filepath.Dir(string(folder))
	neighbours, _ := os.ReadDir(root) // there are none before the first run
	for _, entry := range neighbours {
		if authorityIn(state.Folder(filepath.Join(root, entry.Name()))) == observed.Authority {
			trust.Neighbour = entry.Name()
		}
	}
	return trust
}

// authorityIn returns the CA that a folder's admin.conf trusts, or "".
func authorityIn(folder state.Folder) string {
	published, _ := os.ReadFile(folder.Kubeconfig()) // then it does not parse
	config, err := kube.ParseKubeconfig(published)
	if err != nil {
		return ""
	}
	return config.Authority()
}

// trustsAnother reports whether the published admin.conf trusts another CA than the nodes have.
func (s *session) trustsAnother(authority string) bool {
	trusted := authorityIn(s.input.Folder)
	return authority != "" && trusted != "" && trusted != authority
}
