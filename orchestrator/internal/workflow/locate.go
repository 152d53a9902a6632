package workflow

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/state"
)

// locate finds the cluster's name, folder, record and inventory.
func (s *session) locate() (err error) {
	cfg := &s.input.Config
	if cfg.Inventory != "" {
		if cfg.Inventory, err = inventoryFile(cfg.Inventory); err != nil {
			return err
		}
	}
	switch {
	case cfg.AllInOne && cfg.Inventory != "":
		return check.Refuse("inventory", "--all-in-one and --inventory both name the hosts", "Give one of them.")
	case cfg.AllInOne:
		cfg.Name = cmp.Or(cfg.Name, "all-in-one")
	case cfg.Name == "" && cfg.Inventory == "":
		return check.Refuse("inventory", "no cluster is named", "Give -i INVENTORY, --all-in-one, or --name for a cluster that kud knows.")
	case cfg.Name == "":
		if cfg.Name = filepath.Base(filepath.Dir(cfg.Inventory)); !config.SafeName(cfg.Name) {
			cfg.Name = "cluster"
		}
	}
	if err := config.CheckName(cfg.Name); err != nil {
		return err
	}
	s.input.Folder = state.Folder(filepath.Join(cfg.Root, cfg.Name))
	// A folder that is not there yet is made only once the input has proven good.
	if !s.readOnly && s.input.Folder.Exists() {
		if err := s.lock(); err != nil {
			return err
		}
	}
	if s.input.Record, err = s.input.Folder.Load(); err != nil {
		return err
	}

	switch own := s.input.Folder.Path("hosts.ini"); {
	case cfg.Inventory != "":
	case cfg.AllInOne || s.input.Record.Inventory == allInOne:
		cfg.AllInOne = true
		cfg.Inventory, err = s.writeAllInOneInventory()
	case s.input.Record.Inventory != "":
		cfg.Inventory, err = inventoryFile(s.input.Record.Inventory)
	case exists(own):
		cfg.Inventory = own
	default:
		err = check.Refuse("inventory", fmt.Sprintf("%s holds no cluster named %s", cfg.Root, cfg.Name), "Give its inventory with -i, or check KUD_ROOT.")
	}
	return err
}

// inventoryFile resolves a folder to the file in it: kubespray has Ansible skip
// .ini files in a folder.
func inventoryFile(path string) (string, error) {
	const hint = "Give the path of an Ansible inventory, such as hosts.ini."
	info, err := os.Stat(path)
	if err != nil {
		return "", check.Refuse("inventory", fmt.Sprintf("the inventory is missing: %v", err), hint)
	}
	if !info.IsDir() {
		return path, nil
	}
	var files []string
	for _, name := range []string{"hosts.ini", "hosts.yaml", "hosts.yml", "hosts", "inventory.ini", "inventory.yaml", "inventory.yml"} {
		if exists(filepath.Join(path, name)) {
			files = append(files, name)
		}
	}
	if len(files) != 1 {
		return "", check.Refuse("inventory", fmt.Sprintf("%s is a folder with %d inventories %v", path, len(files), files), hint)
	}
	return filepath.Join(path, files[0]), nil
}

// checkSameCluster keeps two clusters whose folders share a name, such as
// "inventory", from sharing their state and credentials.
func (s *session) checkSameCluster() {
	record, cfg := s.input.Record, s.input.Config
	shared := slices.ContainsFunc(s.input.Inventory.Hosts, func(host inventory.Host) bool { return slices.Contains(record.Addresses, host.Address) })
	// An address proves little on its own: Vagrant's hosts are all 127.0.0.1.
	moved := shared && !exists(record.Inventory)
	if s.Config.Name == "" && !cfg.AllInOne && record.Inventory != "" && record.Inventory != cfg.Inventory && !moved {
		s.found.Refuse("cluster-name", fmt.Sprintf("the name %s is taken by the cluster of %s", cfg.Name, record.Inventory),
			"Give --name: that name if it is the same cluster, else a new one.")
	}
}
