package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/render"
)

// Untraceable says why the tasks of a trace cannot run on their own, or returns "".
func Untraceable(report *render.Report) string {
	trace := report.Trace
	if trace == nil {
		return "kubespray's templates do not render with these variables"
	}
	for _, name := range slices.Sorted(maps.Keys(trace.Downloads)) {
		return fmt.Sprintf("the download of %s depends on %s", name, finding.List(trace.Downloads[name]))
	}
	rendered := map[int]bool{}
	for _, file := range report.Files {
		if file.Task != nil {
			rendered[*file.Task] = true
		}
	}
	for i, task := range trace.Tasks {
		if why := obstacle(task, rendered[i]); acts(task) && why != "" {
			return fmt.Sprintf("%s reads %s, and %s", task.Place, finding.List(task.Causes), why)
		}
	}
	return ""
}

// OnlyMarks reports whether a change can be traced, and does nothing but label and taint nodes.
func OnlyMarks(report *render.Report) bool {
	return Untraceable(report) == "" && !slices.ContainsFunc(report.Trace.Tasks, func(task render.Task) bool { return acts(task) && !setsMarks(task) })
}

func setsMarks(task render.Task) bool { return strings.HasPrefix(task.Role, "kubernetes/node-") }

// acts reports whether a task does something that lasts with a changed variable.
func acts(task render.Task) bool {
	isTransient := len(task.Paths) > 0 && !slices.ContainsFunc(task.Paths, func(path string) bool { return !kubespray.IsTransient(path) })
	return len(task.Causes) > 0 && task.Effect != "" && !isTransient
}

func obstacle(task render.Task, isRendered bool) string {
	hasReader := slices.ContainsFunc(task.Paths, func(path string) bool { return kubespray.ReaderOf(path) != "" })
	// The API server says which files it reads.
	otherHandler := slices.IndexFunc(task.Notifies, func(handler string) bool { return !strings.HasSuffix(handler, "Restart apiserver") })
	switch {
	case task.Effect == render.Installs:
		return "installs or restarts something"
	case slices.ContainsFunc(task.Paths, kubespray.HoldsKeys):
		return "writes the keys of the stored Secrets"
	case task.Effect == render.WritesFile && (task.Failed || (hasReader && !isRendered)):
		return "writes a file that kud cannot render"
	case otherHandler >= 0 && (task.Effect != render.WritesFile || !hasReader):
		return fmt.Sprintf("notifies the handler %q", task.Notifies[otherHandler])
	}
	return ""
}

// Outline returns the run as far as it is known without the hosts' files. changed holds the hosts whose values differ.
func Outline(report *render.Report, changed []string) *Run {
	run := &Run{Roles: []string{}, Hosts: []string{}}
	reached := map[string]bool{}
	for _, task := range report.Trace.Tasks {
		for _, host := range task.Hosts {
			for _, alike := range report.Alike(host) {
				if acts(task) && slices.Contains(changed, alike) {
					reached[alike] = true
					run.addTask(task)
				}
			}
		}
	}
	run.Hosts = append(run.Hosts, slices.DeleteFunc(slices.Clone(changed), func(host string) bool { return !reached[host] })...)
	return run
}

// addTask notes a task that is to run, and the later steps that it gives work.
func (r *Run) addTask(task render.Task) {
	if !slices.Contains(r.Roles, task.Role) {
		r.Roles = append(r.Roles, task.Role)
	}
	for _, path := range task.Paths {
		r.ChangesKubeadm = r.ChangesKubeadm || kubespray.IsKubeadmInput(path)
		r.ChangesRuntime = r.ChangesRuntime || slices.Contains([]string{"containerd", "crio", "docker"}, kubespray.ReaderOf(path))
	}
	changesObjects := task.Effect == render.CallsAPI && !setsMarks(task)
	r.ChangesPods = r.ChangesPods || r.ChangesKubeadm || r.ChangesRuntime || changesObjects
}
