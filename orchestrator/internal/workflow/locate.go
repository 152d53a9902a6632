package workflow

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// locate finds the cluster's name, folder, record and inventory. The faults of
// a cluster.yaml are among s.found, so that a command that needs only the
// folder can go on without the file's secrets.
func (s *session) locate() (err error) {
	cfg := &s.input.Config
	defer s.registerSecrets()
	if cfg.Inventory != "" && !cfg.File.Broken {
		if err := findInventories(cfg, cfg.Inventories()); err != nil {
			return err
		}
	}
	if err := s.chooseName(); err != nil {
		return err
	}
	s.input.Folder = state.Folder(filepath.Join(cfg.Root, cfg.Name))
	if len(cfg.File.Hosts) > 0 {
		cfg.Inventory = s.placeOfHosts()
	}
	// A folder that is not there yet is made only once the input has proven good.
	if !s.readOnly && !cfg.File.Broken && s.input.Folder.Exists() {
		if err := s.lock(); err != nil {
			return err
		}
	}
	if s.input.Record, err = s.input.Folder.Load(); err != nil {
		return err
	}

	switch own, record := s.input.Folder.Path("hosts.ini"), s.input.Record; {
	case cfg.Inventory != "" || cfg.Kubeconfig != "" || cfg.Terraform.Source != "" || cfg.File.Broken:
	case record.Kubeconfig != "" && !cfg.AllInOne:
		cfg.Kubeconfig = record.Kubeconfig
	case cfg.AllInOne || record.Inventory == allInOne:
		cfg.AllInOne = true
		cfg.Inventory, err = s.writeAllInOneInventory()
	case record.Inventory != "" && record.Inventory != record.File && record.Terraform == nil:
		err = findInventories(cfg, recordedInventories(record))
	case state.Exists(own):
		cfg.Inventory = own
	case cfg.File.Path != "":
		err = finding.Refuse("inventory", cfg.File.Path+" names no hosts", "Add hosts, inventory or terraform to it.")
	default:
		err = finding.Refuse("inventory", fmt.Sprintf("%s holds no cluster named %s", cfg.Root, cfg.Name), "Give its file with -f or its inventory with -i, or check KUD_ROOT.")
	}
	return err
}

func (s *session) chooseName() (err error) {
	cfg := &s.input.Config
	source := cmp.Or(cfg.File.Path, cfg.Inventory)
	if len(cfg.File.Hosts) > 0 {
		source = s.placeOfHosts()
	}
	switch {
	case cfg.AllInOne && cfg.Inventory != "" && !cfg.File.Broken:
		return finding.Refuse("inventory", "--all-in-one and --inventory both name the hosts", "Give one of them.")
	case cfg.Name != "":
	case cfg.File.Broken:
		return finding.Refusal(s.takeFindings()) // the name may be what could not be read
	case cfg.AllInOne:
		cfg.Name = "all-in-one"
	case cfg.Kubeconfig != "" && cfg.Source("kubeconfig") != config.FromFile:
		// Not the file's folder: the same file may serve many clusters.
		if cfg.Name, err = s.nameOfServer(); err != nil {
			return err
		}
	case cfg.Terraform.ClusterName != "" && cfg.Sources["terraform"] != "":
		cfg.Name = cfg.Terraform.ClusterName
	case cfg.Terraform.Source == config.StandardInput && cfg.File.Path == "":
		return finding.Refuse("cluster-name", "Terraform's output has no cluster_name", "Give --name.")
	case source == "":
		return finding.Refuse("inventory", "no cluster is named", "Give -f cluster.yaml, -i INVENTORY, --terraform SOURCE, --all-in-one, --kubeconfig FILE, or --name for a cluster that kud knows.")
	default:
		cfg.Name = config.DefaultName(source)
	}
	return config.CheckName(cfg.Name)
}

func (s *session) takeFindings() (found finding.Findings) {
	found, s.found = s.found, nil
	return found
}

// checkSameCluster keeps two clusters whose folders share a name, such as
// "inventory", from sharing their state and credentials.
func (s *session) checkSameCluster() {
	record, cfg := s.input.Record, s.input.Config
	shared := slices.ContainsFunc(s.input.Inventory.Hosts, func(host inventory.Host) bool { return slices.Contains(record.Addresses, host.Address) })
	// An address proves little on its own: Vagrant's hosts are all 127.0.0.1.
	recorded := recordedInventories(record)
	moved := shared && slices.ContainsFunc(recorded, func(path string) bool { return !state.Exists(path) })
	// A kud that read only the last -i has recorded only that.
	same := slices.Equal(recorded, cfg.Inventories()) || (shared && slices.Equal(recorded, []string{cfg.Inventory}))
	switch sameFile := record.File != "" && record.File == cfg.File.Path; {
	case sameFile:
	case shared && cfg.Name == cfg.Terraform.ClusterName: // the same output may come as a file, a folder or a pipe
	case s.Config.Name == "" && !cfg.AllInOne && record.Inventory != "" && !same && !moved:
		s.found.Refuse("cluster-name", fmt.Sprintf("the name %s is taken by the cluster of %s", cfg.Name, strings.Join(recorded, " and ")),
			"Give --name: that name if it is the same cluster, else a new one.")
	case cfg.Source("name") == config.FromFile && len(record.Addresses) > 0 && !shared && state.Exists(cmp.Or(record.File, record.Inventory)):
		// A copy of a file brings its name along.
		s.found.Refuse("cluster-name", fmt.Sprintf("the name %s is taken by the cluster of %s, which has other hosts", cfg.Name, cmp.Or(record.File, record.Inventory)),
			"Choose another name. If it is the same cluster, give --name "+cfg.Name+" once.")
	}
}
