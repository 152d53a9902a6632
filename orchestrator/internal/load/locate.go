package load

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// locate fills in the config's name and inventory, and the input's folder and record.
func locate(in *plan.Input, found *finding.Findings, request Request) (err error) {
	cfg := &in.Config
	if cfg.Inventory != "" && !cfg.File.Broken {
		if err := findInventories(cfg, cfg.Inventories()); err != nil {
			return err
		}
	}
	if cfg.Name == "" && cfg.File.Broken {
		// The name may be what could not be read.
		refusal := finding.Refusal(*found)
		*found = nil
		return refusal
	}
	if err := chooseName(cfg); err != nil {
		return err
	}
	in.Folder = state.Folder(filepath.Join(cfg.Root, cfg.Name))
	if len(cfg.File.Hosts) > 0 {
		cfg.Inventory = placeOfHosts(*cfg, in.Folder)
	}
	// A folder that is not there yet is made only once the input has proven good.
	if request.Lock != nil && !cfg.File.Broken && in.Folder.Exists() {
		if err := request.Lock(in.Folder); err != nil {
			return err
		}
	}
	if in.Record, err = in.Folder.Load(); err != nil {
		return err
	}
	switch own, record := in.Folder.Path("hosts.ini"), in.Record; {
	case cfg.Inventory != "" || cfg.Kubeconfig != "" || cfg.Terraform.Source != "" || cfg.File.Broken:
	case record.Kubeconfig != "" && !cfg.AllInOne:
		cfg.Kubeconfig = record.Kubeconfig
	case cfg.AllInOne || record.Inventory == allInOne:
		cfg.AllInOne = true
		cfg.Inventory, err = writeAllInOneInventory(*in, request.Work)
	case record.Inventory != "" && record.Inventory != record.File && record.Terraform == nil:
		err = findInventories(cfg, recordedInventories(record))
	case state.Exists(own):
		cfg.Inventory = own
	case cfg.File.Path != "":
		err = finding.Refuse("inventory", cfg.File.Path+" names no hosts", "Add hosts, inventory or terraform to it.")
	default:
		err = finding.Refuse("inventory", fmt.Sprintf("%s holds no cluster named %s", cfg.Root, cfg.Name),
			"Give its file with -f or its inventory with -i, or check KUD_ROOT.")
	}
	return err
}

func chooseName(cfg *config.Config) (err error) {
	source := cmp.Or(cfg.File.Path, cfg.Inventory)
	if len(cfg.File.Hosts) > 0 {
		source = placeOfHosts(*cfg, "")
	}
	switch {
	case cfg.AllInOne && cfg.Inventory != "" && !cfg.File.Broken:
		return finding.Refuse("inventory", "--all-in-one and --inventory both name the hosts", "Give one of them.")
	case cfg.Name != "":
	case cfg.AllInOne:
		cfg.Name = allInOne
	case cfg.Kubeconfig != "" && cfg.Source("kubeconfig") != config.FromFile:
		// Not the file's folder: the same file may serve many clusters.
		if cfg.Name, err = nameOfServer(cfg.Kubeconfig); err != nil {
			return err
		}
	case cfg.Terraform.ClusterName != "" && cfg.Sources["terraform"] != "":
		cfg.Name = cfg.Terraform.ClusterName
	case cfg.Terraform.Source == config.StandardInput && cfg.File.Path == "":
		return finding.Refuse("cluster-name", "Terraform's output has no cluster_name", "Give --name.")
	case source == "":
		return finding.Refuse("inventory", "no cluster is named",
			"Give -f cluster.yaml, -i INVENTORY, --terraform SOURCE, --all-in-one, --kubeconfig FILE, or --name for a cluster that kud knows.")
	default:
		cfg.Name = config.DefaultName(source)
	}
	return config.CheckName(cfg.Name)
}

// placeOfHosts stands in for the inventory's path when no inventory lists the hosts. The variables in its folder apply.
func placeOfHosts(cfg config.Config, folder state.Folder) string {
	source := cfg.Terraform.Source
	switch info, err := os.Stat(source); {
	case cfg.File.BaseDir != "":
		return filepath.Join(cfg.File.BaseDir, filepath.Base(cfg.File.Path))
	case cfg.File.Path != "":
		return cfg.File.Path
	case source == config.StandardInput:
		return folder.Record()
	case err == nil && info.IsDir():
		return source + "/"
	default:
		return source
	}
}

// checkSameCluster keeps two clusters whose folders share a name, such as "inventory", from sharing their state and credentials.
func checkSameCluster(in plan.Input, named bool, found *finding.Findings) {
	record, cfg := in.Record, in.Config
	shared := slices.ContainsFunc(in.Inventory.Hosts, func(host inventory.Host) bool { return slices.Contains(record.Addresses, host.Address) })
	// An address proves little on its own: Vagrant's hosts are all 127.0.0.1.
	recorded := recordedInventories(record)
	moved := shared && slices.ContainsFunc(recorded, func(path string) bool { return !state.Exists(path) })
	// A kud that read only the last -i has recorded only that.
	same := slices.Equal(recorded, cfg.Inventories()) || (shared && slices.Equal(recorded, []string{cfg.Inventory}))
	switch origin := cmp.Or(record.File, record.Inventory); {
	case record.File != "" && record.File == cfg.File.Path:
	case shared && cfg.Name == cfg.Terraform.ClusterName: // the same output may come as a file, a folder or a pipe
	case !named && !cfg.AllInOne && record.Inventory != "" && !same && !moved:
		found.Refuse("cluster-name", fmt.Sprintf("the name %s is taken by the cluster of %s", cfg.Name, strings.Join(recorded, " and ")),
			"Give --name: that name if it is the same cluster, else a new one.")
	case cfg.Source("name") == config.FromFile && len(record.Addresses) > 0 && !shared && state.Exists(origin):
		// A copy of a file brings its name along.
		found.Refuse("cluster-name", fmt.Sprintf("the name %s is taken by the cluster of %s, which has other hosts", cfg.Name, origin),
			"Choose another name. If it is the same cluster, give --name "+cfg.Name+" once.")
	}
}
