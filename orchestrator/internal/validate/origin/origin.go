// Package origin finds the file and the line that a finding is about. It reads
// the files for their layout only: the values come from Ansible.
package origin

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
)

// Sources are the files that Ansible has read, and what it found in them.
type Sources struct {
	// Files are the inventories, in their order, if they are the user's.
	Files     []string
	Inventory *inventory.Inventory
	Outline   ansible.Outline
	// ExtraArgs are the arguments of -e, and Extra is what they set.
	ExtraArgs []string
	Extra     map[string]any
}

// spot is where something is written.
type spot struct {
	file string
	line int
	// text is a scalar as it is written, and items are those of a list.
	text  string
	items []spot
}

// block holds the variables of one file, section or host line.
type block map[string]spot

// Place gives a file and a line to each finding that names a variable or a host, and has none yet.
func Place(findings []finding.Finding, sources Sources) {
	var f *finder
	for i, finding := range findings {
		if finding.File != "" || (finding.Variable == "" && finding.Host == "") {
			continue
		}
		if f == nil {
			f = newFinder(sources)
		}
		if found, ok := f.find(finding); ok {
			findings[i].File, findings[i].Line = found.file, found.line
			findings[i].Message = strings.TrimPrefix(finding.Message, found.file+": ")
			findings[i].Message = strings.TrimPrefix(findings[i].Message, strings.Join(sources.Files, ", ")+": ")
		}
	}
}

type finder struct {
	Sources
	// layouts and dirs start with those of the last inventory, whose variables win.
	layouts []*layout
	dirs    []string
	files   variableFiles
	hosts   map[string]inventory.Host
	// groupsOf holds each host's groups, the one whose variables win first.
	groupsOf map[string][]string
}

func newFinder(sources Sources) *finder {
	f := &finder{
		Sources: sources, files: variableFiles{},
		hosts: map[string]inventory.Host{}, groupsOf: map[string][]string{},
	}
	for _, file := range slices.Backward(sources.Files) {
		f.layouts = append(f.layouts, readLayout(file))
	}
	f.dirs = slices.Clone(sources.Outline.Dirs)
	slices.Reverse(f.dirs)
	for _, host := range slices.Concat(sources.Inventory.Hosts, sources.Outline.Others) {
		f.hosts[host.Name] = host
	}
	depth := depths(sources.Outline.Children)
	strongestFirst := func(a, b string) int { return cmp.Or(depth[b]-depth[a], strings.Compare(b, a)) }
	for _, group := range slices.SortedFunc(maps.Keys(sources.Inventory.Groups), strongestFirst) {
		for _, host := range sources.Inventory.Groups[group] {
			f.groupsOf[host] = append(f.groupsOf[host], group)
		}
	}
	return f
}

// depths measures the longest way from the group all. Ansible has refused any cycle.
func depths(children map[string][]string) map[string]int {
	depth := map[string]int{}
	var descend func(parent string)
	descend = func(parent string) {
		for _, child := range children[parent] {
			if depth[child] <= depth[parent] {
				depth[child] = depth[parent] + 1
				descend(child)
			}
		}
	}
	descend("all")
	return depth
}

func (f *finder) find(problem finding.Finding) (spot, bool) {
	if group, ok := strings.CutPrefix(problem.Variable, finding.GroupPrefix); ok {
		return f.findGroup(group)
	}
	if value, given := f.Extra[problem.Variable]; given {
		return search(f.extraBlocks, problem, value)
	}
	host := f.hosts[problem.Host]
	if problem.Host == "" {
		if i := slices.IndexFunc(f.Inventory.Hosts, func(h inventory.Host) bool { return h.Vars[problem.Variable] != nil }); i >= 0 {
			host = f.Inventory.Hosts[i]
		}
	}
	if value, set := host.Vars[problem.Variable]; set {
		return search(f.hostBlocks(host.Name), problem, value)
	}
	// A default has no line, but a host that takes its name for its address has.
	for _, l := range slices.Backward(f.layouts) {
		entries := l.entriesOf(problem.Host)
		if len(entries) > 0 && (problem.Variable == "" || strings.Contains(problem.Message, problem.Host)) {
			return entries[0].spot, true
		}
	}
	return spot{}, false
}

// findGroup falls back on a child: kud declares kubespray's groups over their old spellings.
func (f *finder) findGroup(name string) (spot, bool) {
	for _, group := range append([]string{name}, f.Outline.Children[name]...) {
		for _, l := range slices.Backward(f.layouts) {
			if found, ok := l.groups[group]; ok {
				return found, true
			}
		}
	}
	return spot{}, false
}

func (f *finder) extraBlocks(yield func(block) bool) {
	for _, arg := range slices.Backward(f.ExtraArgs) {
		if path, ok := strings.CutPrefix(arg, "@"); ok && !yield(f.files.read(path)) {
			return
		}
	}
}

// hostBlocks follows Ansible's precedence, from the top.
func (f *finder) hostBlocks(host string) iter.Seq[block] {
	var blocks []block
	for _, dir := range f.dirs {
		blocks = append(blocks, f.files.of(dir, "host_vars", host))
	}
	for _, l := range f.layouts {
		for _, entry := range slices.Backward(l.entriesOf(host)) {
			blocks = append(blocks, entry.vars)
		}
	}
	// Among group_vars, a later inventory's folder counts for more than a deeper group, except that "all" is below every other.
	for _, dir := range f.dirs {
		for _, group := range f.groupsOf[host] {
			if group != "all" {
				blocks = append(blocks, f.files.of(dir, "group_vars", group))
			}
		}
	}
	for _, dir := range f.dirs {
		blocks = append(blocks, f.files.of(dir, "group_vars", "all"))
	}
	for _, group := range f.groupsOf[host] {
		for _, l := range f.layouts {
			blocks = append(blocks, l.groupVars[group])
		}
	}
	return slices.Values(blocks)
}

// search passes over text that is not Ansible's value: an encrypted file or a group's priority has beaten it.
func search(blocks iter.Seq[block], problem finding.Finding, value any) (spot, bool) {
	text, _ := value.(string)
	for vars := range blocks {
		if found, ok := vars[problem.Variable]; ok && strings.Contains(found.text, text) {
			return found.narrowedTo(problem.Message), true
		}
	}
	return spot{}, false
}

// narrowedTo returns the item of a list that a message names.
func (s spot) narrowedTo(message string) spot {
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` ,"`, r) })
	for _, item := range s.items {
		if name, _, _ := strings.Cut(item.text, "="); slices.Contains(words, item.text) || slices.Contains(words, name) {
			return item
		}
	}
	return s
}
