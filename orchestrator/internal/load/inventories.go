package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// findInventories gives cfg the inventory file of each path.
func findInventories(cfg *config.Config, paths []string) (err error) {
	for i, path := range paths {
		if paths[i], err = InventoryFile(path); err != nil {
			return err
		}
	}
	paths = slices.Compact(paths)
	cfg.EarlierInventories, cfg.Inventory = paths[:len(paths)-1], paths[len(paths)-1]
	return nil
}

func recordedInventories(record state.Record) []string {
	return append(slices.Clone(record.EarlierInventories), record.Inventory)
}

// BesideInventories returns the path that a name has in the folder of each inventory.
func BesideInventories(cfg config.Config, name string) []string {
	paths := cfg.Inventories()
	for i, path := range paths {
		paths[i] = filepath.Join(filepath.Dir(path), name)
	}
	return paths
}

var inventoryNames = []string{"hosts.ini", "hosts.yaml", "hosts.yml", "hosts", "inventory.ini", "inventory.yaml", "inventory.yml"}

// InventoryFile resolves a folder to the file in it: kubespray has Ansible skip
// .ini files in a folder.
func InventoryFile(path string) (string, error) {
	const hint = "Give the path of an Ansible inventory, such as hosts.ini."
	info, err := os.Stat(path)
	if err != nil {
		return "", finding.Refuse("inventory", fmt.Sprintf("the inventory is missing: %v", err), hint)
	}
	if !info.IsDir() {
		return path, nil
	}
	files := slices.DeleteFunc(slices.Clone(inventoryNames), func(name string) bool { return !state.Exists(filepath.Join(path, name)) })
	if len(files) == 0 {
		entries, _ := os.ReadDir(path) // what cannot be listed has none
		for _, entry := range entries {
			if slices.Contains(inventoryNames, strings.ToLower(entry.Name())) {
				files = append(files, entry.Name())
			}
		}
	}
	if len(files) != 1 {
		return "", finding.Refuse("inventory", fmt.Sprintf("%s is a folder with %d inventories %v", path, len(files), files), hint)
	}
	return filepath.Join(path, files[0]), nil
}
