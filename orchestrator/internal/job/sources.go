package job

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/config"
)

// source is a path that cluster.yaml may name, under a key of config.File.Lines.
type source struct{ key, path string }

// contents lists what a run reads, other than credentials. What is not listed here never leaves this machine.
func contents(cfg config.Config) []source {
	all := []source{
		{"inventory", cfg.Inventory}, {"terraform", cfg.Terraform.Source}, {"addonsDir", cfg.AddonsDir},
		{"kata.chart", cfg.Kata.Chart}, {"kata.valuesFile", cfg.Kata.ValuesFile},
		{"cloud", cfg.Cloud.Controller.PatchFile}, {"cloud", cfg.Cloud.CSI.PatchFile},
	}
	for _, path := range cfg.Manifests {
		all = append(all, source{"manifests", path})
	}
	add := func(key string, a config.Addon) {
		all = append(all, source{key, a.Chart}, source{key, a.Manifest}, source{key, a.ValuesFile}, source{key, a.Test})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.File.Addons)) {
		add("addons/"+name, cfg.File.Addons[name])
	}
	add("cloud", cfg.Cloud.Controller.Addon)
	add("cloud", cfg.Cloud.CSI.Addon)
	// The others are URLs, or names in a repository.
	return slices.DeleteFunc(all, func(s source) bool { return !filepath.IsAbs(s.path) })
}

// cloudFiles lists the files of the cloud's credentials.
func cloudFiles(cloud config.Cloud) (all []config.Credential) {
	all = slices.Clone(cloud.Credentials)
	for _, secret := range cloud.Secrets {
		all = append(all, secret.Credential)
	}
	return slices.DeleteFunc(all, func(c config.Credential) bool { return c.File == "" })
}

// credentialFiles lists what must not be packed, even from a folder that is.
func credentialFiles(cfg config.Config) []string {
	all := []string{cfg.Kubeconfig, cfg.Access.PrivateKey, cfg.Access.BecomePasswordFile, cfg.Access.VaultPasswordFile}
	for _, id := range cfg.Access.VaultIDs {
		_, file := splitVaultID(id)
		all = append(all, file)
	}
	for _, credential := range cloudFiles(cfg.Cloud) {
		all = append(all, credential.File)
	}
	return all
}

// pack reads the cluster's files. A relative path in cluster.yaml is packed, and an absolute one is the pod's own.
func pack(cfg config.Config, include []string, found *check.Findings) *files {
	refuseWhatStaysHere(cfg, found)
	named := cmp.Or(cfg.File.Path, cfg.Inventory)
	f := &files{top: filepath.Dir(named), withheld: credentialFiles(cfg), content: map[string]file{}, found: found}
	if found.Err() != nil {
		return f
	}
	f.add(named, check.Finding{})
	for _, s := range contents(cfg) {
		if top, relative := cfg.File.Relative[s.path]; relative {
			f.reach(top)
			f.add(s.path, check.Finding{File: cfg.File.Path, Line: cfg.File.Lines[s.key]})
		} else if s.path != named {
			*found = append(*found, check.Finding{
				Check: checkName, Severity: check.Warning, File: cfg.File.Path, Line: cfg.File.Lines[s.key],
				Message: s.path + " is not packed, since its path is absolute", Hint: "Write it relative to this file, unless the image has it.",
			})
		}
	}
	if base := cfg.File.BaseDir; base != "" {
		f.reach(cfg.File.Relative[base])
	}
	beside := cmp.Or(cfg.File.BaseDir, filepath.Dir(named))
	if cfg.Inventory != "" {
		beside = filepath.Dir(cfg.Inventory)
	}
	if _, packed := f.content[cmp.Or(cfg.Inventory, named)]; packed {
		for _, name := range []string{"group_vars", "host_vars"} {
			if path := filepath.Join(beside, name); exists(path) {
				f.add(path, check.Finding{})
			}
		}
	}
	if own := filepath.Join(beside, "credentials"); exists(own) {
		found.Add(check.Warning, checkName, own+" is not packed", "kubespray makes new ones on the volume. To keep these, copy the folder into the cluster's folder there.")
	}
	for _, path := range include {
		f.reach(filepath.Dir(path))
		f.add(path, check.Finding{})
	}
	return f
}

func refuseWhatStaysHere(cfg config.Config, found *check.Findings) {
	if info, err := os.Stat(cfg.Terraform.Source); cfg.Terraform.Source == config.StandardInput || (err == nil && !info.Mode().IsRegular()) {
		refuseKey(cfg, "terraform", "the pod has no Terraform, and no standard input", "Write `terraform output -json` to a file, and name that.", found)
	}
	if _, relative := cfg.File.Relative[cfg.File.BaseDir]; cfg.File.BaseDir != "" && !relative {
		refuseKey(cfg, "baseDir", "baseDir is absolute, and the pod has no such folder", "Write it relative to this file.", found)
	}
	tools := cfg.Toolchain
	for _, s := range []source{
		{"kubespray.dir", tools.KubesprayDir}, {"kubespray.repo", tools.KubesprayRepo}, {"toolchain.ansibleDir", tools.AnsibleDir}, {"toolchain.python", tools.Python},
	} {
		if _, relative := cfg.File.Relative[s.path]; relative {
			refuseKey(cfg, s.key, s.key+" is not packed: the image has the toolchain", "Remove it, or give a path in the image.", found)
		}
	}
	for _, credential := range cloudFiles(cfg.Cloud) {
		if _, relative := cfg.File.Relative[credential.File]; relative {
			*found = append(*found, check.Finding{
				Check: checkName, Severity: check.Error, Final: true, File: cfg.File.Path, Line: credential.Line,
				Message: fmt.Sprintf("the file of %s is a credential, and is not packed", credential.Name),
				Hint:    "Write value: ${VAR}, or name a key of your Secret as " + secretMount + "/KEY.",
			})
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
