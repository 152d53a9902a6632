package rollout

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/render"
)

// File is a file on a host, and kud's copy of it. One that is not there is nil.
type File struct{ Present, Copy *string }

// Host is one running host, with what is known of it so far.
type Host struct {
	Name string
	// Report is preflight's. Candidate is the same for the control plane, but with kubeadm's new configuration.
	Report, Candidate component.Report
	// Rendered holds the files that kubespray would write. It is empty when they have not been rendered.
	Rendered []render.File
	// Files holds those that Paths has asked for.
	Files map[string]File
	// Whole is set when all of a playbook runs on it, and Rolls when it is changed with a way back.
	Whole, Rolls bool
	// Copied holds the paths of the files whose copies count.
	Copied []string
	// Edits holds the digest and the path of each file that differs from its copy.
	Edits []string
	// TrustsTemplates is set when, without copies, a file that differs from its template counts as edited.
	TrustsTemplates bool
	// ComparesPods is set when the settings of the static pods count.
	ComparesPods bool
}

// HasCopies reports whether kud has copied the host's managed files.
func (h Host) HasCopies() bool { return len(h.Copied) > 0 }

func (h Host) edited() (paths []string) {
	for _, edit := range h.Edits {
		_, path, _ := strings.Cut(edit, " ")
		paths = append(paths, path)
	}
	return paths
}

func (h Host) managed() []render.File {
	return slices.DeleteFunc(slices.Clone(h.Rendered), func(file render.File) bool { return !file.IsManaged() })
}

// rewrites reports whether the run writes a file.
func (h Host) rewrites(file render.File) bool {
	return (h.Whole && file.Exact) || ((h.Whole || h.Rolls) && file.Task != nil)
}

// Paths lists the files that a comparison needs.
func (h Host) Paths() []string {
	paths := slices.Concat(h.edited(), h.orphans())
	for _, file := range h.managed() {
		if h.rewrites(file) || (h.TrustsTemplates && !h.HasCopies()) {
			paths = append(paths, file.Path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// unmanaged returns the files that kubespray once wrote, and no longer does.
func (h Host) unmanaged() (paths []string) {
	for _, path := range h.Copied {
		isWritten := slices.ContainsFunc(h.Rendered, func(file render.File) bool { return file.Path == path })
		if h.Rolls && len(h.Rendered) > 0 && !isWritten && !slices.Contains(kubespray.CoreFiles, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// orphans returns those of them that would keep a setting in effect.
func (h Host) orphans() []string {
	return slices.DeleteFunc(h.unmanaged(), func(path string) bool { return !kubespray.IsSettingByPresence(path) })
}

// KubeadmInput returns the files from which kubeadm is to make the candidate. Without any, it takes the copies.
func (h Host) KubeadmInput() (files map[string]string, needed bool) {
	files = map[string]string{}
	for _, file := range h.managed() {
		if kubespray.IsKubeadmInput(file.Path) {
			needed = needed || h.rewrites(file)
			// Such a line has a key for joining, which no manifest shows.
			lines := slices.DeleteFunc(slices.Collect(strings.Lines(file.Content)), isPlaceholder)
			files[file.Path] = strings.Join(lines, "")
		}
	}
	if !needed {
		files, needed = nil, slices.ContainsFunc(h.edited(), kubespray.IsKubeadmInput)
	}
	return files, needed && h.ComparesPods && component.OfControlPlane(h.Report)
}

func isPlaceholder(line string) bool { return strings.Contains(line, render.Placeholder) }

// Comparison is how one host differs.
type Comparison struct {
	Changes diff.Changes
	// Change makes what is asked for, and Repair undoes edits by hand. Change has no places yet.
	Change, Repair Edit
	// Tasks holds the positions of those that write the files of Change.
	Tasks []int
	// Originals holds, on a host without copies, what each edited file is to hold.
	Originals map[string]string
}

// Compare takes a host with its files.
func (h Host) Compare(masker diff.Masker) Comparison {
	c := Comparison{Change: Edit{Host: h.Name, Writes: map[string]string{}}, Repair: Edit{Host: h.Name}, Originals: map[string]string{}}
	c.Change.Unmanaged = h.unmanaged()
	wanted := map[string]string{}
	for _, file := range h.managed() {
		found, isRead := h.Files[file.Path]
		content := withPresentValues(file.Content, text(found.Present))
		switch {
		case h.rewrites(file):
			wanted[file.Path] = content
			h.compareRewritten(&c, file, content, masker)
		case isRead && h.TrustsTemplates && !h.HasCopies() && file.Exact && found.Present != nil && isEdited(*found.Present, content):
			c.Originals[file.Path] = content
		}
	}
	for _, path := range h.orphans() {
		change := h.fileChange(&c.Change, path, text(h.Files[path].Copy), "", masker)
		c.Changes, c.Change.Removes = append(c.Changes, change), append(c.Change.Removes, path)
	}
	masker.OldSecrets = false
	for _, path := range slices.Concat(h.edited(), slices.Sorted(maps.Keys(c.Originals))) {
		original, has := c.Originals[path]
		found := h.Files[path]
		if !has {
			original = text(found.Copy)
		}
		// Someone has made the change already, or it removes the file.
		if content, rewritten := wanted[path]; (rewritten && content == text(found.Present)) || slices.Contains(c.Change.Removes, path) {
			continue
		}
		change := h.fileChange(&c.Repair, path, text(found.Present), original, masker)
		change.Cause = diff.Drift
		c.Changes, c.Repair.Restores = append(c.Changes, change), append(c.Repair.Restores, path)
	}
	if h.ComparesPods {
		h.comparePods(&c, masker)
	}
	return c
}

// isEdited compares a file with its template. Some filters give their items in any order, and Kata's installer edits containerd's file.
func isEdited(present, rendered string) bool {
	words := func(text string) []string {
		return slices.Sorted(strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \n,=\"", r) }))
	}
	return !slices.Equal(words(present), words(rendered)) && !strings.Contains(present, "/opt/kata")
}

func (h Host) compareRewritten(c *Comparison, file render.File, content string, masker diff.Masker) {
	found := h.Files[file.Path]
	old := found.Copy
	if old == nil || !h.HasCopies() {
		old = found.Present
	}
	if old != nil && *old == content {
		return
	}
	change := h.fileChange(&c.Change, file.Path, text(old), content, masker)
	if c.Change.Writes[file.Path] = fmt.Sprintf("%x", sha256.Sum256([]byte(content))); !file.Exact {
		c.Change.Writes[file.Path], change.Note = "", "parts of it come from the host as kubespray runs, and may differ"
	}
	if c.Changes = append(c.Changes, change); file.Task != nil {
		c.Tasks = append(c.Tasks, *file.Task)
	}
}

// fileChange also adds to an edit what it takes to bring the file into effect.
func (h Host) fileChange(edit *Edit, path, before, after string, masker diff.Masker) diff.Change {
	var restarts []string
	if reader := kubespray.ReaderOf(path); reader != "" {
		restarts = []string{reader}
	} else if h.ComparesPods {
		restarts = component.WithFollowers(component.Reading(h.Report, path))
	}
	stale := staleState(path, before, after)
	edit.Restart(restarts...)
	edit.Discards = append(edit.Discards, stale...)
	return diff.Change{
		Kind: diff.File, Host: h.Name, Target: path, Cause: diff.Config, Diff: masker.Unified(before, after), Restarts: restarts, Drains: len(stale) > 0,
	}
}

// withPresentValues gives a line that has a placeholder the value that it has on the host.
func withPresentValues(content, present string) string {
	var filled strings.Builder
	for line := range strings.Lines(content) {
		if start, _, has := strings.Cut(line, render.Placeholder); has && strings.TrimSpace(start) != "" {
			for own := range strings.Lines(present) {
				if strings.HasPrefix(own, start) {
					line = own
				}
			}
		}
		filled.WriteString(line)
	}
	return filled.String()
}

func text(content *string) string {
	if content == nil {
		return ""
	}
	return *content
}
