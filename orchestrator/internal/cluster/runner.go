package cluster

import (
	"context"
	"maps"
	"slices"

	"kud/orchestrator/internal/driver/ansible"
)

// Runner runs things on the nodes. Nodes is the real one.
type Runner interface {
	// Run still returns the reports of the others when some hosts fail, and so does Script.
	Run(context.Context, Playbook, ansible.Reporter) (ansible.Reports, error)
	Script(context.Context, Script, ansible.Reporter) (Answers, error)
}

// Playbook is one run of Ansible, with what only that run gets.
type Playbook struct {
	// Path names one of kud's own, unless it is absolute.
	ansible.Playbook
	// Defaults are variables that the user's own override.
	Defaults map[string]any
	// Overlays are inventories that take precedence over the user's.
	Overlays []any
	Env      []string
	// Impatient gives up on a silent host in seconds. SSH holds further options for that.
	Impatient bool
	SSH       []string
}

// Own returns one of kud's own playbooks, in which each of the hosts must run a task.
func Own(name string, hosts ...string) Playbook {
	return Playbook{Playbook: ansible.Playbook{Path: name, Hosts: hosts}}
}

// With returns it with more extra variables.
func (p Playbook) With(vars map[string]any) Playbook {
	p.Vars = merged(p.Vars, vars)
	return p
}

// Choosing returns it with the group kud_chosen. hosts is a map or an OrderedMap of their variables.
func (p Playbook) Choosing(hosts any) Playbook {
	p.Overlays = append(slices.Clone(p.Overlays), ansible.Group("kud_chosen", hosts))
	return p
}

// WithEnv returns it with more NAME=VALUE entries.
func (p Playbook) WithEnv(entries ...string) Playbook {
	p.Env = slices.Concat(p.Env, entries)
	return p
}

func merged(base, more map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}

// Script is shell code to run as root on some hosts.
type Script struct {
	Title string
	// Files are in playbooks/files, and run as one.
	Files []string
	Hosts []string
	// Arguments are the same for all hosts. ArgumentsOf, when set, adds those of one.
	Arguments   []string
	ArgumentsOf func(host string) []string
	// Input, when it is not nil, holds each host's. Neither that nor the output then reaches a log, and the hosts need Python.
	Input map[string]string
	// InTurn takes one host at a time, and stops at the first that fails.
	InTurn    bool
	Impatient bool
	// Overlays are inventories for hosts that the user's lacks.
	Overlays []any
}

// Answers holds what a script said, by host.
type Answers = map[string]ansible.Answer

// ArgumentsFor returns all of a host's.
func (s Script) ArgumentsFor(host string) []string {
	if s.ArgumentsOf == nil {
		return s.Arguments
	}
	return slices.Concat(s.Arguments, s.ArgumentsOf(host))
}

func (s Script) playbook() Playbook {
	var chosen ansible.OrderedMap
	for _, host := range s.Hosts {
		vars := map[string]any{"kud_arguments": Texts(s.ArgumentsFor(host)), "kud_input": ansible.Text(s.Input[host])}
		chosen = append(chosen, ansible.Pair{Key: host, Value: vars})
	}
	playbook := Own("script.yml", s.Hosts...).With(map[string]any{"kud_title": s.Title, "kud_scripts": s.Files})
	if s.Input != nil {
		playbook.Path = "private.yml"
	}
	if playbook.Impatient, playbook.Overlays = s.Impatient, s.Overlays; s.InTurn {
		playbook.Vars["kud_serial"] = "1"
	}
	return playbook.Choosing(chosen)
}

// Texts returns a list that Ansible takes as it is.
func Texts(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = ansible.Text(text)
	}
	return list
}
