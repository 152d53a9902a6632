package ansible

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"kud/orchestrator/internal/driver/process"
)

// LookupRequest is what playbooks/strategy_plugins/kud_lookups.py is to evaluate.
type LookupRequest struct {
	Scopes map[string]LookupScope `json:"scopes"`
	// Folders differ between runs and control nodes, and are left out of the digests. So are the variables of OwnEnvironment.
	Folders        []string `json:"folders"`
	OwnEnvironment []string `json:"ownEnvironment"`
	// Written holds the starts of the paths that a run writes to.
	Written []string `json:"written"`
	Report  string   `json:"report"`
}

// LookupScope is the surroundings of one step's playbook.
type LookupScope struct {
	// Dir is its playbook_dir.
	Dir       string                    `json:"dir"`
	Hosts     []string                  `json:"hosts,omitempty"`
	Variables map[string]LookupVariable `json:"variables,omitempty"`
	// Defaults are files of variables of the lowest precedence. Extra has the highest.
	Defaults []string       `json:"defaults,omitempty"`
	Extra    map[string]any `json:"extra,omitempty"`
	// Files holds, by name, the paths of the files whose own lookups count. Playbook is the name of one.
	Files    map[string]string `json:"files,omitempty"`
	Playbook string            `json:"playbook,omitempty"`
}

// LookupVariable is a variable to evaluate.
type LookupVariable struct {
	// Search holds the folders in which a relative path is tried before playbook_dir.
	Search []string `json:"search,omitempty"`
	// Paths is "files" or "templates" when the value itself names some.
	Paths string `json:"paths,omitempty"`
}

// LookupResult is what the lookups of a variable or a file gave. It holds no value.
type LookupResult struct {
	// Digests are by host.
	Digests map[string]string `json:"digests"`
	// Doubts says, as KIND:NAME, why some lookups have no part in them.
	Doubts []string `json:"doubts"`
}

// Lookups evaluates the lookups that only read this machine, and connects to no host. The results are by scope and name.
func (r *Runner) Lookups(ctx context.Context, playbook string, request LookupRequest) (map[string]map[string]LookupResult, error) {
	var err error
	if request.Report, err = r.WriteFile("lookups-*.json", nil); err != nil {
		return nil, err
	}
	var results map[string]map[string]LookupResult
	err = r.Consult(ctx, Playbook{Path: playbook, Vars: map[string]any{"kud_lookups": request}}, request.Report, &results)
	return results, err
}

// Consult runs a playbook whose strategy only evaluates, and decodes the report that it leaves in a file.
func (r *Runner) Consult(ctx context.Context, playbook Playbook, file string, report any) error {
	args, err := r.playbookArgs(playbook)
	if err != nil {
		return err
	}
	// Its output is dropped, since a warning may quote a value.
	cmd := r.command("ansible-playbook", append(args, playbook.Path)...)
	// Filters such as difference give their items in the order of a set.
	cmd.Env = append(cmd.Env, "PYTHONHASHSEED=0", "ANSIBLE_LOG_PATH="+os.DevNull)
	if err := process.Run(ctx, cmd); err != nil {
		return fmt.Errorf("%s: %w", cmd.Path, err)
	}
	written, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return json.Unmarshal(written, report)
}
