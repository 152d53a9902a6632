package job

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// pack reads the cluster's files. A relative path in cluster.yaml is packed, and an absolute one is the pod's own.
func pack(cfg config.Config, include []string, found *finding.Findings) *files {
	refuseWhatStaysHere(cfg, found)
	named := cmp.Or(cfg.File.Path, cfg.Inventory)
	beside := cmp.Or(cfg.File.BaseDir, filepath.Dir(named))
	if cfg.Inventory != "" {
		beside = filepath.Dir(cfg.Inventory)
	}
	f := &files{top: filepath.Dir(named), withheld: append(credentialFiles(cfg), filepath.Join(beside, "credentials")),
		content: map[string]file{}, found: found}
	if found.Err() != nil {
		return f
	}
	f.add(named, finding.Finding{})
	for _, s := range cfg.Contents() {
		if top, relative := cfg.File.Relative[s.Path]; relative {
			f.reach(top)
			f.add(s.Path, finding.Finding{File: cfg.File.Path, Line: cfg.File.Lines[s.Key]})
		} else if s.Path != named {
			*found = append(*found, finding.Finding{
				Check: checkName, Severity: finding.Warning, File: cfg.File.Path, Line: cfg.File.Lines[s.Key],
				Message: s.Path + " is not packed, since its path is absolute",
				Hint:    "Write it relative to this file, unless the image has it.",
			})
		}
	}
	if base := cfg.File.BaseDir; base != "" {
		f.reach(cfg.File.Relative[base])
	}
	if _, packed := f.content[cmp.Or(cfg.Inventory, named)]; packed {
		for _, name := range []string{"group_vars", "host_vars"} {
			if path := filepath.Join(beside, name); state.Exists(path) {
				f.add(path, finding.Finding{})
			}
		}
	}
	if own := filepath.Join(beside, "credentials"); state.Exists(own) {
		found.Add(finding.Warning, checkName, own+" is not packed",
			"kubespray makes new ones on the volume. To keep these, copy the folder into the cluster's folder there.")
	}
	for _, path := range include {
		f.reach(filepath.Dir(path))
		f.add(path, finding.Finding{})
	}
	return f
}

func refuseWhatStaysHere(cfg config.Config, found *finding.Findings) {
	if info, err := os.Stat(cfg.Terraform.Source); cfg.Terraform.Source == config.StandardInput ||
		(err == nil && !info.Mode().IsRegular()) {
		refuseKey(cfg, "terraform", "the pod has no Terraform, and no standard input",
			"Write `terraform output -json` to a file, and name that.", found)
	}
	if _, relative := cfg.File.Relative[cfg.File.BaseDir]; cfg.File.BaseDir != "" && !relative {
		refuseKey(cfg, "baseDir", "baseDir is absolute, and the pod has no such folder", "Write it relative to this file.", found)
	}
	tools := cfg.Toolchain
	for _, tool := range [][2]string{
		{"kubespray.dir", tools.KubesprayDir}, {"kubespray.repo", tools.KubesprayRepo}, {"toolchain.ansibleDir", tools.AnsibleDir},
		{"toolchain.python", tools.Python},
	} {
		if _, relative := cfg.File.Relative[tool[1]]; relative {
			refuseKey(cfg, tool[0], tool[0]+" is not packed: the image has the toolchain", "Remove it, or give a path in the image.", found)
		}
	}
	for _, credential := range cloudFiles(cfg.Cloud) {
		if _, relative := cfg.File.Relative[credential.File]; relative {
			*found = append(*found, finding.Finding{
				Check: checkName, Severity: finding.Error, Final: true, File: cfg.File.Path, Line: credential.Line,
				Message: fmt.Sprintf("the file of %s is a credential, and is not packed", credential.Name),
				Hint:    "Write value: ${VAR}, or name a key of your Secret as " + SecretMount + "/KEY.",
			})
		}
	}
}
