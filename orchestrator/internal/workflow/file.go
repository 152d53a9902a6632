package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
)

// registerSecrets comes once the cluster's paths are known, which must stay readable.
func (s *session) registerSecrets() {
	file := s.Config.File
	s.Secrets.Spare(string(s.input.Folder), s.input.Config.Inventory, file.Path, s.Config.AddonsDir, home())
	s.Secrets.Spare(s.input.Config.EarlierInventories...)
	for _, set := range s.Config.Terraform.Workers {
		s.Secrets.AddVariables(set.ProviderSpec)
	}
	for _, value := range file.Secrets {
		s.Secrets.Add(value)
		// A mirror and a bundle have a URL's file under its host and path.
		if path := config.FilePath(value); strings.Contains(value, "://") && strings.Contains(strings.TrimRight(path, "/"), "/") {
			s.Secrets.Add(path)
		}
	}
}

// placeFindings gives the findings so far, and those of a refusal, their lines in cluster.yaml.
func (s *session) placeFindings(err error) {
	refusal, _ := errors.AsType[finding.Refusal](err)
	s.input.Config.File.Place(refusal)
	s.input.Config.File.Place(s.found)
}

// useFileVariables puts the variables of cluster.yaml beneath those of -e.
func (s *session) useFileVariables() error {
	s.input.DropBeatenVariables()
	file := s.input.Config.File
	// The name of Terraform's endpoint goes with its address.
	const domain = "apiserver_loadbalancer_domain_name"
	if _, beaten := s.input.Extra["loadbalancer_apiserver"]; beaten && file.Variables[domain].File != "" {
		delete(file.Variables, domain)
	}
	if len(file.Variables) == 0 {
		return nil
	}
	content, err := json.Marshal(config.Values(file.Variables))
	if err != nil {
		return err
	}
	path, err := s.ansible.WriteFile("file-*.json", content)
	s.ansible.ExtraVars = slices.Insert(s.ansible.ExtraVars, 0, path)
	// Through JSON, the values get the types that those from Ansible have.
	return errors.Join(err, json.Unmarshal(content, &s.input.Extra))
}

// useHosts has Ansible read the inventory, with the hosts and logins of cluster.yaml.
func (s *session) useHosts(ctx context.Context) (_ *inventory.Inventory, err error) {
	cfg := s.input.Config
	file, source, overlay := cfg.File, cfg.Inventory, kubespray.Groups()
	if len(file.Hosts) > 0 {
		if source, err = s.writeInlineInventory(); err != nil {
			return nil, err
		}
	}
	if bastion := file.Bastion; bastion != nil {
		overlay["bastion"] = map[string]any{"hosts": map[string]any{bastion.Name: config.Values(bastion.Vars)}}
	}
	dirs := besideInventories(cfg, "")
	if cfg.AllInOne {
		dirs = []string{string(s.input.Folder)}
	}
	hosts, err := s.ansible.UseInventories(ctx, append(slices.Clone(cfg.EarlierInventories), source), dirs, overlay)
	if refusal, ok := errors.AsType[finding.Refusal](err); ok && len(file.Hosts) > 0 {
		place := s.input.Config.Inventory
		for i := range refusal {
			refusal[i].Message = strings.NewReplacer(source, "the variables beside "+place, filepath.Dir(source), filepath.Dir(place)).Replace(refusal[i].Message)
		}
	}
	if err == nil && len(file.Login) > 0 {
		err = addInventoryFirst(&s.ansible, map[string]any{"all": map[string]any{"vars": config.Values(file.Login)}})
	}
	return hosts, err
}

// writeInlineInventory keeps the file's order: the first host of a group is special.
func (s *session) writeInlineInventory() (string, error) {
	file, beside := s.input.Config.File, filepath.Dir(s.input.Config.Inventory)
	var all ansible.OrderedMap
	members := map[string]ansible.OrderedMap{}
	for _, host := range file.Hosts {
		all = append(all, ansible.Pair{Key: host.Name, Value: config.Values(host.Vars)})
		for _, group := range host.Groups {
			members[group] = append(members[group], ansible.Pair{Key: host.Name})
		}
	}
	groups := ansible.OrderedMap{{Key: "all", Value: map[string]any{"hosts": all}}}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, ansible.Pair{Key: group, Value: map[string]any{"hosts": members[group]}})
	}
	content, err := json.Marshal(groups)
	if err != nil {
		return "", err
	}
	dir := s.workPath("inline")
	path := filepath.Join(dir, "hosts.json")
	err = errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(path, content, 0o600))
	// Links to every neighbour: the variables there may name files under inventory_dir.
	neighbours, _ := os.ReadDir(beside) // a folder may allow its files to be opened, but not listed
	names := []string{"group_vars", "host_vars"}
	for _, entry := range neighbours {
		if name := entry.Name(); name != filepath.Base(path) && !slices.Contains(names[:2], name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		err = errors.Join(err, os.Symlink(filepath.Join(beside, name), filepath.Join(dir, name)))
	}
	return path, err
}

// checkFile reports what is at odds between cluster.yaml and the rest.
func (s *session) checkFile() {
	file := s.Config.File
	if recorded := s.input.Record.File; recorded != "" && file.Path == "" {
		s.found.Add(finding.Warning, "cluster-file", fmt.Sprintf("the last apply read %s, and this run does not", recorded),
			"Its variables and addon values are missing here. Give it with -f, or --name alone.")
	}
	if bastions := s.input.Inventory.Groups["bastion"]; file.Bastion != nil && len(bastions) > 1 {
		s.found = append(s.found, finding.Finding{
			Check: "cluster-file", Severity: finding.Error, Final: true, File: file.Path, Line: file.Bastion.Line,
			Message: fmt.Sprintf("the inventory has a bastion too, %s", bastions[0]), Hint: "Keep one of them.",
		})
	}
}
