package render

import (
	"cmp"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/kubespray"
)

// Report is what came of the playbook. Its files and values may hold secrets, and its faults hold none.
type Report struct {
	// Faults holds a task that would fail for each of the user's variables that makes one. The files are as without those variables.
	Faults []Fault `json:"faults"`
	// Undefined holds the user's variables that spell a name that is defined nowhere, whether or not a task fails for it.
	// One with no Detail fails on a host that was not rendered.
	Undefined []Fault `json:"undefined"`
	// Unexplained holds the places of the tasks that failed for no variable of the user's, as they do on a placeholder.
	// Their files are missing.
	Unexplained []string `json:"unexplained"`
	Files       []File   `json:"files"`

	// Shared holds the values of a class by its first host, and Own those that differ within a class.
	Shared map[string]map[string]hostvars.Result `json:"shared"`
	Own    map[string]map[string]hostvars.Result `json:"own"`
	// Trace is nil without changed variables, and beside faults.
	Trace *Trace `json:"trace"`
	// Facts holds the addresses that kubespray works out from real facts, by host.
	Facts map[string]map[string]any `json:"facts"`
	// Decrypted holds the values that came from the vault.
	Decrypted []string `json:"decrypted"`
	// Unable says why there is nothing else.
	Unable string `json:"unable"`

	classes []class
}

// The kinds of faults.
const (
	// Failure is an error in a template or a loop. Its Detail is the reason, if that can be told without a value.
	Failure = "failure"
	// Refusal is one of kubespray's own assertions.
	Refusal = "refusal"
	// TextAsList is a loop over the characters of a text, which fails nothing until its result is used.
	TextAsList = "text-as-list"
	// Needs has, as its Detail, a variable that kubespray then reads and that has no default.
	Needs = "needs"
	// UndefinedName has the name as its Detail.
	UndefinedName = "undefined"
)

// Fault is a task that fails with one of the user's variables, and not without it.
type Fault struct {
	Kind     string `json:"kind"`
	Host     string `json:"host"`
	Variable string `json:"variable"`
	Detail   string `json:"detail"`
	// Task is its name, and Place its file and line in the checkout.
	Task  string `json:"task"`
	Place string `json:"place"`
	// Actual and Usual are the kinds of the variable's value and of its default, where they are known.
	Actual string `json:"actual"`
	Usual  string `json:"usual"`
}

// Placeholder is the text that stands for a value that only the run can tell.
const Placeholder = "kud-placeholder"

// FileID names a file among those of a report.
type FileID struct {
	Host string `json:"host"`
	// Name is the path or, without one, the task and its item.
	Name string `json:"name"`
}

// File is what kubespray would write on a host.
type File struct {
	FileID
	// Path is "" for a manifest that kubespray hands to kubectl.
	Path    string `json:"path"`
	Content string `json:"content"`
	// Provisional is set when a placeholder may have gone into it, or into the choice to write it.
	Provisional bool `json:"provisional"`
	// Exact is set when nothing that only the run can tell has gone into the content. Facts may have.
	Exact bool `json:"exact"`
	// Namespace is set for objects that kubespray applies, and is for those that name none.
	Namespace string `json:"namespace"`
	// Task is the position in the trace of the task that writes it, if that reads a changed variable.
	Task *int `json:"task"`
	// Without holds the variants of a doubted file, the likeliest cause first.
	Without []Variant `json:"without"`
}

// IsManaged reports whether it is a file that stays on its host as kubespray writes it. Objects are compared in the cluster.
func (f File) IsManaged() bool {
	return f.Path != "" && f.Namespace == "" && !kubespray.IsTransient(f.Path) && !kubespray.HoldsKeys(f.Path)
}

// Variant is a file as it would be without one of the user's variables. It is empty when the file would be gone.
type Variant struct {
	Variable string `json:"variable"`
	Content  string `json:"content"`
}

// Values returns those of the variables that hold a template, or nil when there are none.
func (r *Report) Values() hostvars.Evaluated {
	if len(r.Shared)+len(r.Own) == 0 {
		return nil
	}
	first := map[string]string{}
	for _, class := range r.classes {
		for _, host := range append(class.Alike, class.Host) {
			first[host] = class.Host
		}
	}
	return func(host, name string) (hostvars.Result, bool) {
		if result, has := r.Own[host][name]; has {
			return result, true
		}
		result, has := r.Shared[first[host]][name]
		return result, has
	}
}

// ManagedFiles returns the paths of the files that kubespray keeps on each host.
func (r *Report) ManagedFiles() map[string][]string {
	paths := map[string][]string{}
	for _, file := range r.Files {
		if file.IsManaged() {
			paths[file.Host] = append(paths[file.Host], file.Path)
		}
	}
	for _, class := range r.classes {
		for _, host := range class.Alike {
			paths[host] = paths[class.Host]
		}
	}
	return paths
}

// Alike returns the hosts that a rendered one stands for, and itself.
func (r *Report) Alike(host string) []string {
	for _, class := range r.classes {
		if class.Host == host {
			return append([]string{host}, class.Alike...)
		}
	}
	return []string{host}
}

// Objects returns those that kubespray applies, or only those of them that a changed variable has gone into.
func (r *Report) Objects(onlyChanged bool) (all []manifest.Object) {
	seen := manifest.Set{}
	for _, file := range r.Files {
		if file.Namespace == "" || (onlyChanged && file.Task == nil) {
			continue
		}
		objects, _ := manifest.ParseRendered(file.Name, strings.NewReader(file.Content)) // the checks on rendered files tell of that
		for _, object := range objects {
			if object.Namespace = cmp.Or(object.Namespace, file.Namespace); !seen.Has(object.Ref) {
				seen.Add(object.Ref)
				all = append(all, object)
			}
		}
	}
	return all
}
