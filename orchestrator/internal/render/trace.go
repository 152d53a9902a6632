package render

import "slices"

// Trace holds the tasks of cluster.yml that act on a changed variable, and all that these need.
type Trace struct {
	Tasks []Task `json:"tasks"`
	// Downloads holds the changed variables of each file that kubespray downloads.
	Downloads map[string][]string `json:"downloads"`
}

// Effect says what a task does. One that only looks, or sets a fact, has none.
type Effect string

// The effects.
const (
	// WritesFile writes a whole file.
	WritesFile Effect = "file"
	// CallsAPI changes objects.
	CallsAPI Effect = "api"
	// ChangesHost does anything else that takes no download, such as setting a kernel parameter.
	ChangesHost Effect = "host"
	// Installs fetches or installs something, or restarts it for no file.
	Installs Effect = "install"
)

// Task is a task, or a play, role, block or include around some.
type Task struct {
	// Place is its file and line in the checkout. A role has none.
	Place  string `json:"place"`
	Role   string `json:"role"`
	Name   string `json:"name"`
	Effect Effect `json:"effect"`
	// Hosts are those on which it runs, or may.
	Hosts []string `json:"hosts"`
	// Causes are the changed variables that it reads, directly or through others.
	Causes []string `json:"causes"`
	// Needs holds the positions of those around it, and of those whose results it reads.
	Needs []int `json:"needs"`
	// Paths are those of the files that it writes or edits.
	Paths    []string `json:"paths"`
	Notifies []string `json:"notifies"`
	// Failed is set when it could not be evaluated without the node.
	Failed bool `json:"failed"`
}

// Places returns those of some tasks, and of all that they need.
func (t *Trace) Places(tasks []int) (places []string) {
	seen := map[int]bool{}
	for ahead := slices.Clone(tasks); len(ahead) > 0; ahead = ahead[1:] {
		if task := t.Tasks[ahead[0]]; !seen[ahead[0]] {
			seen[ahead[0]], ahead = true, append(ahead, task.Needs...)
			if task.Place != "" {
				places = append(places, task.Place)
			}
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}
