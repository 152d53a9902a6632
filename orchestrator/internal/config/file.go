package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/finding"
)

// Where a setting comes from.
const (
	FromFlag        = "flag"
	FromEnvironment = "environment"
	FromFile        = "cluster.yaml"
)

// File holds what cluster.yaml says beyond the settings that flags have too.
type File struct {
	// Path is empty when the request has no file.
	Path string
	// BaseDir, when set, takes the place of the file's own folder.
	BaseDir string
	// Broken is set when the file, or Terraform's output, has errors. What could be read is there, but no plan may rest on it.
	Broken bool
	// Lines holds the line of each key that no flag or variable beats, such as "kata.version".
	Lines map[string]int
	// Variables are kubespray's, from kubespray.vars and from the keys that stand for some.
	Variables map[string]Variable
	// Overridden names those that -e has taken out of Variables.
	Overridden []string
	Addons     map[string]Addon
	// AddonValues holds each addon's variables, also those that -e beats.
	AddonValues map[string]map[string]Variable
	// Hosts are the file's, Terraform's or a pdf.yml's. It is empty when they come from an Ansible inventory.
	Hosts   []Host
	Bastion *Host
	// Login holds connection variables for the hosts that have none of their own.
	Login   map[string]Variable
	Secrets []string
	// Relative holds each path that is written as a relative one, with the topmost folder that it goes through.
	Relative map[string]string
	// References holds the name of each ${VAR}, and whether it stands for a secret.
	References map[string]bool
}

// Variable is an Ansible variable of cluster.yaml.
type Variable struct {
	// Value is in the form that Ansible is given. Shown is as written, without secrets.
	Value, Shown any
	Key          string
	// File is set for a variable that comes from Terraform instead.
	File string
	Line int
}

// Host is a machine that cluster.yaml or Terraform lists.
type Host struct {
	Name   string
	Groups []string
	Vars   map[string]Variable
	// File is set for a host that comes from Terraform or pdf.yml instead.
	File string
	Line int
	// EtcdVolumeID is the cloud's id of the disk that etcd is to have on this host.
	EtcdVolumeID string
}

// Values returns variables in the form that Ansible is given.
func Values(vars map[string]Variable) map[string]any {
	values := make(map[string]any, len(vars))
	for name, v := range vars {
		values[name] = v.Value
	}
	return values
}

// Source says where the setting with this key of cluster.yaml comes from.
func (c *Config) Source(key string) string { return cmp.Or(c.Sources[key], FromFlag) }

// Place gives the findings about the file's values their file and line.
func (f File) Place(findings []finding.Finding) {
	hosts := map[string]Host{}
	for _, host := range f.Hosts {
		hosts[host.Name] = host
	}
	for i, finding := range findings {
		if file, line := f.inTerraform(finding, hosts[finding.Host]); file != "" && finding.File == "" {
			findings[i].File, findings[i].Line = file, line
		} else if line := f.lineOf(finding, hosts[finding.Host]); file == "" && line > 0 && finding.Line == 0 &&
			(finding.File == "" || finding.Check != "addon") {
			findings[i].File, findings[i].Line = f.Path, line
			findings[i].Message = strings.TrimPrefix(finding.Message, f.Path+": ")
		}
	}
}

// inTerraform returns the place of a finding that is about a value of Terraform's.
func (f File) inTerraform(problem finding.Finding, host Host) (file string, line int) {
	if problem.Variable == "" {
		return host.File, host.Line
	}
	v, forAll := f.Variables[problem.Variable]
	if !forAll {
		v = host.Vars[problem.Variable]
	}
	return v.File, v.Line
}

func (f File) lineOf(problem finding.Finding, host Host) int {
	switch {
	case strings.HasPrefix(problem.Variable, finding.GroupPrefix):
		return f.Lines["hosts"]
	case problem.Variable != "":
		return cmp.Or(f.Variables[problem.Variable].Line, host.Vars[problem.Variable].Line)
	case problem.Host != "":
		return host.Line
	case slices.Contains([]string{"control-plane", "workers", "etcd-hosts"}, problem.Check):
		return f.Lines["hosts"]
	case problem.Check == "kube-version":
		return f.Variables["kube_version"].Line
	case slices.Contains([]string{"addon", "addon-kubernetes", "addon-kubespray"}, problem.Check):
		for key, line := range f.Lines {
			if name, ok := strings.CutPrefix(key, "addons/"); ok && strings.Contains(problem.Message, strconv.Quote(name)) {
				return line
			}
		}
	}
	for _, s := range Settings {
		if line := f.Lines[s.Key]; line > 0 && slices.Contains(s.Checks, problem.Check) {
			return line
		}
	}
	return 0
}
