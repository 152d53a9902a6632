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
	"kud/orchestrator/internal/ansible"
	"kud/orchestrator/internal/check"
)

// Sources are the files that Ansible has read, and what it found in them.
type Sources struct {
	// File is the inventory, if it is one of the user's.
	File      string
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
func Place(findings []check.Finding, sources Sources) {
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
		}
	}
}

type finder struct {
	Sources
	layout *layout
	files  variableFiles
	hosts  map[string]inventory.Host
	// groupsOf holds each host's groups, the one whose variables win first.
	groupsOf map[string][]string
}

func newFinder(sources Sources) *finder {
	f := &finder{
		Sources: sources, layout: readLayout(sources.File), files: variableFiles{},
		hosts: map[string]inventory.Host{}, groupsOf: map[string][]string{},
	}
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

func (f *finder) find(finding check.Finding) (spot, bool) {
	if group, ok := strings.CutPrefix(finding.Variable, check.GroupPrefix); ok {
		return f.findGroup(group)
	}
	if value, given := f.Extra[finding.Variable]; given {
		return search(f.extraBlocks, finding, value)
	}
	host := f.hosts[finding.Host]
	if finding.Host == "" {
		if i := slices.IndexFunc(f.Inventory.Hosts, func(h inventory.Host) bool { return h.Vars[finding.Variable] != nil }); i >= 0 {
			host = f.Inventory.Hosts[i]
		}
	}
	if value, set := host.Vars[finding.Variable]; set {
		return search(f.hostBlocks(host.Name), finding, value)
	}
	// A default has no line, but a host that takes its name for its address has.
	if entries := f.layout.entriesOf(finding.Host); len(entries) > 0 && (finding.Variable == "" || strings.Contains(finding.Message, finding.Host)) {
		return entries[0].spot, true
	}
	return spot{}, false
}

// findGroup falls back on a child: kud declares kubespray's groups over their old spellings.
func (f *finder) findGroup(name string) (spot, bool) {
	for _, group := range append([]string{name}, f.Outline.Children[name]...) {
		if found, ok := f.layout.groups[group]; ok {
			return found, true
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
	blocks := []block{f.files.of(f.Outline.Dir, "host_vars", host)}
	for _, entry := range slices.Backward(f.layout.entriesOf(host)) {
		blocks = append(blocks, entry.vars)
	}
	for _, group := range f.groupsOf[host] {
		blocks = append(blocks, f.files.of(f.Outline.Dir, "group_vars", group))
	}
	for _, group := range f.groupsOf[host] {
		blocks = append(blocks, f.layout.groupVars[group])
	}
	return slices.Values(blocks)
}

// search passes over text that is not Ansible's value: an encrypted file or a group's priority has beaten it.
func search(blocks iter.Seq[block], finding check.Finding, value any) (spot, bool) {
	text, _ := value.(string)
	for vars := range blocks {
		if found, ok := vars[finding.Variable]; ok && strings.Contains(found.text, text) {
			return found.narrowedTo(finding.Message), true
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
