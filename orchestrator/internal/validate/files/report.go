package files

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

// grade is what a fault leads to. It decides the severity.
type grade int

const (
	// fatal fails the run with any release.
	fatal grade = iota
	// asserted fails the run with the releases that kud knows.
	asserted
	// ignorable is asserted unless ignore_assert_errors is set.
	ignorable
	// broken is not reported by kubespray, and fails late or leaves a broken cluster.
	broken
	// doubtful may be meant.
	doubtful
)

func (h *host) severity(g grade) finding.Severity {
	switch {
	case g == doubtful,
		g == broken && h.Lenient,
		(g == asserted || g == ignorable) && !h.Release.Known(),
		g == ignorable && !h.get("ignore_assert_errors").Off():
		return finding.Warning
	default:
		return finding.Error
	}
}

// report records a fault in one of the host's variables or, without one, in the host itself.
func (h *host) report(g grade, variable, message, hint string) {
	h.faults.add(h.finding(g, variable, message, hint))
}

func (h *host) finding(g grade, variable, message, hint string) finding.Finding {
	return finding.Finding{Check: h.check, Severity: h.severity(g), Message: message, Hint: hint, Variable: variable, Host: h.Name}
}

// blame returns the first of the variables that the user has set: that one has a place in a file.
func (h *host) blame(names ...string) string {
	return names[max(0, slices.IndexFunc(names, func(name string) bool { return h.own(name).Defined }))]
}

// mostFindings bounds the findings of one check about one variable. Beyond it,
// further hosts are only counted.
const mostFindings = 5

// mostSearches bounds the searches for a nearest name, each of which reads every candidate.
const mostSearches = 200

type fault struct {
	finding.Finding
	// hosts have this very fault, and alike have one of its kind.
	hosts, alike []string
}

type faults struct {
	all    []*fault
	byKind map[string][]*fault
}

func (fs *faults) add(f finding.Finding) {
	if fs.byKind == nil {
		fs.byKind = map[string][]*fault{}
	}
	key := string(f.Severity) + " " + f.Variable
	kind := fs.byKind[key]
	if i := slices.IndexFunc(kind, func(old *fault) bool { return old.Message == f.Message }); i >= 0 {
		kind[i].hosts = appendOnce(kind[i].hosts, f.Host)
		return
	}
	if len(kind) >= mostFindings && kind[len(kind)-1].Host != f.Host {
		// So many hosts, each with its own wording, show one mistake made throughout.
		kind[0].alike = appendOnce(kind[0].alike, f.Host)
		return
	}
	added := &fault{Finding: f, hosts: []string{f.Host}}
	fs.all, fs.byKind[key] = append(fs.all, added), append(kind, added)
}

// placeFrom gives the faults from the nth on a line of cluster.yaml, in place of a variable and a host.
func (fs *faults) placeFrom(n int, file string, line int) {
	for _, f := range fs.all[n:] {
		f.File, f.Line, f.Variable, f.Host, f.hosts = file, line, "", "", nil
	}
	fs.byKind = nil
}

// addWhole records a finding that is about no host in particular.
func (fs *faults) addWhole(f finding.Finding) { fs.all = append(fs.all, &fault{Finding: f}) }

func appendOnce(hosts []string, host string) []string {
	if len(hosts) > 0 && hosts[len(hosts)-1] == host {
		return hosts
	}
	return append(hosts, host)
}

// drain returns the findings of a rule that judged so many hosts, and forgets them.
func (fs *faults) drain(judged int) (found finding.Findings) {
	for _, f := range fs.all {
		kind := fs.byKind[string(f.Severity)+" "+f.Variable]
		switch {
		case f.hosts == nil:
		case len(kind[0].alike) > 0 && f.Host != kind[0].Host:
			continue
		case len(f.alike) > 0:
			var others []string
			for _, folded := range kind {
				if folded.Host != f.Host {
					others = append(others, folded.hosts...)
				}
			}
			f.Message += fmt.Sprintf(" (likewise %s)", some(slices.Concat(f.hosts[1:], slices.Compact(others), f.alike)))
		case len(f.hosts) < judged && (len(f.hosts) > 1 || !slices.Contains(words(f.Message), f.Host)):
			f.Message += fmt.Sprintf(" (on %s)", some(f.hosts))
		}
		found = append(found, f.Finding)
	}
	*fs = faults{}
	return found
}

func words(message string) []string {
	return strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` ,:"`, r) })
}

// some names the first few of a list, and counts the rest.
func some(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// suggest starts a hint with the candidate that word is nearest to, if there is one.
func suggest(word string, candidates []string, hint string) string {
	if nearest := finding.Nearest(word, candidates); nearest != "" {
		return fmt.Sprintf("Did you mean %s? %s", nearest, hint)
	}
	return hint
}
