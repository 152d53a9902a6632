package rollout

import (
	"slices"

	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/render"
)

// Smallest returns the run for a change that can be traced, and a change for each of its tasks whose work no diff shows.
// comparisons are of the hosts that it may run on. changed holds those whose values differ, or whose objects do.
func Smallest(report *render.Report, comparisons []Comparison, changed []string) (*Run, diff.Changes) {
	run, trace := &Run{Roles: []string{}, Hosts: []string{}}, report.Trace
	type taskOn struct {
		task int
		host string
	}
	rendered, ofObjects := map[taskOn]bool{}, map[int]bool{}
	for _, file := range report.Files {
		if file.Task != nil {
			rendered[taskOn{*file.Task, file.Host}], ofObjects[*file.Task] = true, file.Namespace != ""
		}
	}
	var objectTasks []int
	var changes diff.Changes
	for _, c := range comparisons {
		edit, tasks := c.Change, slices.Clone(c.Tasks)
		for i, task := range trace.Tasks {
			switch {
			case !acts(task) || !slices.Contains(changed, edit.Host) || !slices.Contains(task.Hosts, edit.Host):
			case task.Effect == render.CallsAPI || ofObjects[i]:
				objectTasks, run.ObjectHosts = append(objectTasks, i), slices.Compact(append(run.ObjectHosts, edit.Host))
				if !ofObjects[i] && !setsMarks(task) {
					changes = append(changes, taskChange(edit.Host, task))
				}
			case !rendered[taskOn{i, edit.Host}]:
				tasks, edit.Touches = append(tasks, i), append(edit.Touches, task.Paths...)
				changes = append(changes, taskChange(edit.Host, task))
			}
		}
		if edit.Places = trace.Places(tasks); !edit.IsEmpty() {
			run.Edits, run.ChangesPods = append(run.Edits, edit), run.ChangesPods || len(edit.Discards) > 0
		}
		if !edit.IsEmpty() || slices.Contains(run.ObjectHosts, edit.Host) {
			run.Hosts = append(run.Hosts, edit.Host)
		}
		for _, i := range slices.Concat(tasks, objectTasks) {
			run.addTask(trace.Tasks[i])
		}
	}
	run.ObjectPlaces = trace.Places(objectTasks)
	return run, changes
}

func taskChange(host string, task render.Task) diff.Change {
	return diff.Change{Kind: diff.Task, Host: host, Target: task.Role + " : " + task.Name, Cause: diff.Config}
}
