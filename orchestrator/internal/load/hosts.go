package load

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/config/pdf"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/origin"
)

// readInventory fills in the input's hosts and variables, and hands them to the runner.
func readInventory(ctx context.Context, in *plan.Input, runner *ansible.Runner, request Request, found *finding.Findings) (err error) {
	if err := readPDF(&in.Config, found); err != nil {
		return err
	}
	if err := readVariables(ctx, in, runner, request.Secrets); err != nil {
		return err
	}
	if in.Inventory, err = useHosts(ctx, *in, runner, request.Work); err != nil {
		return err
	}
	cfg := in.Config
	if in.Outline = runner.Outline; hasInventoryFiles(cfg) && !cfg.Waived(origin.SlipCheck) {
		for _, path := range cfg.Inventories() {
			*found = append(*found, origin.Slips(path)...)
		}
	}
	for _, host := range in.Inventory.Hosts {
		// A plan would show that name, and with it a value that may be a secret.
		if strings.Contains(host.Name, "=") {
			return finding.Refuse("inventory", strings.Join(cfg.Inventories(), ", ")+": a member of the cluster has NAME=VALUE for a name",
				"Start each line of a group with a host's name.")
		}
	}
	for _, host := range slices.Concat(in.Inventory.Hosts, in.Outline.Others) {
		request.Secrets.AddVariables(host.Vars)
	}
	in.ImageTools = slices.DeleteFunc([]string{"docker", "nerdctl", "crictl"}, func(tool string) bool { return !process.OnPath(tool) })
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value != "" {
			in.Environment = append(in.Environment, name)
		}
	}
	in.OwnCredentials = slices.ContainsFunc(BesideInventories(cfg, "credentials"), func(credentials string) bool {
		return state.Exists(credentials) && credentials != in.Folder.Path("credentials")
	})
	return nil
}

func hasInventoryFiles(cfg config.Config) bool { return !cfg.AllInOne && len(cfg.File.Hosts) == 0 }

func placeInInventory(in plan.Input, findings finding.Findings) {
	sources := origin.Sources{Inventory: in.Inventory, Outline: in.Outline, ExtraArgs: in.Config.ExtraVars, Extra: in.Extra}
	if hasInventoryFiles(in.Config) {
		sources.Files = in.Config.Inventories()
	}
	origin.Place(findings, sources)
}

// readPDF takes the hosts from an inventory in the format of KUD's pdf.yml, which Ansible cannot read.
func readPDF(cfg *config.Config, found *finding.Findings) error {
	if len(cfg.File.Hosts) > 0 {
		return nil
	}
	for _, path := range cfg.Inventories() {
		hosts, problems := pdf.Load(path)
		if len(cfg.EarlierInventories) > 0 && len(hosts)+len(problems) > 0 {
			return finding.Refuse("inventory", path+" is a list of nodes like pdf.yml, which cannot be merged with another inventory",
				"Give it as the only -i, and put variables into group_vars beside it.")
		} else if problems.Err() != nil {
			return finding.Refusal(problems)
		}
		*found, cfg.File.Hosts, cfg.Vagrant = append(*found, problems...), hosts, len(hosts) > 0
	}
	return nil
}

// useHosts has Ansible read the inventory, with the hosts and logins of cluster.yaml.
func useHosts(ctx context.Context, in plan.Input, runner *ansible.Runner, work workdir.Dir) (_ *inventory.Inventory, err error) {
	cfg := in.Config
	file, source, overlay := cfg.File, cfg.Inventory, kubespray.Groups()
	if len(file.Hosts) > 0 {
		if source, err = writeInlineInventory(file.Hosts, filepath.Dir(cfg.Inventory), work); err != nil {
			return nil, err
		}
	}
	if bastion := file.Bastion; bastion != nil {
		maps.Copy(overlay, ansible.Group("bastion", map[string]any{bastion.Name: config.Values(bastion.Vars)}))
	}
	dirs := BesideInventories(cfg, "")
	if cfg.AllInOne {
		dirs = []string{string(in.Folder)}
	}
	hosts, err := runner.UseInventories(ctx, append(slices.Clone(cfg.EarlierInventories), source), dirs, overlay)
	if refusal, ok := errors.AsType[finding.Refusal](err); ok && len(file.Hosts) > 0 {
		own := strings.NewReplacer(source, "the variables beside "+cfg.Inventory, filepath.Dir(source), filepath.Dir(cfg.Inventory))
		for i := range refusal {
			refusal[i].Message = own.Replace(refusal[i].Message)
		}
	}
	if err == nil && len(file.Login) > 0 {
		*runner, err = runner.WithDefaults(config.Values(file.Login))
	}
	return hosts, err
}

// writeInlineInventory keeps the file's order: the first host of a group is special.
func writeInlineInventory(hosts []config.Host, beside string, work workdir.Dir) (string, error) {
	var all ansible.OrderedMap
	members := map[string]ansible.OrderedMap{}
	for _, host := range hosts {
		all = append(all, ansible.Pair{Key: host.Name, Value: config.Values(host.Vars)})
		for _, group := range host.Groups {
			members[group] = append(members[group], ansible.Pair{Key: host.Name})
		}
	}
	groups := ansible.OrderedMap{{Key: "all", Value: map[string]any{"hosts": all}}}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, ansible.Pair{Key: group, Value: map[string]any{"hosts": members[group]}})
	}
	// Links to every neighbour: the variables there may name files under inventory_dir.
	neighbours, _ := os.ReadDir(beside) // a folder may allow its files to be opened, but not listed
	names := []string{"group_vars", "host_vars"}
	for _, entry := range neighbours {
		if name := entry.Name(); name != writtenInventory && !slices.Contains(names[:2], name) {
			names = append(names, name)
		}
	}
	return writeInventory(work.Path("inline"), groups, beside, names)
}

const writtenInventory = "hosts.json"

// writeInventory writes one into a new folder, with links to some entries of another.
func writeInventory(dir string, groups any, beside string, links []string) (string, error) {
	content, err := json.Marshal(groups)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, writtenInventory)
	err = errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(path, content, 0o600))
	for _, name := range links {
		err = errors.Join(err, os.Symlink(filepath.Join(beside, name), filepath.Join(dir, name)))
	}
	return path, err
}
