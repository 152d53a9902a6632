package rule

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

// MostFindings bounds the findings of one check about one variable. Beyond it,
// further hosts are only counted.
const MostFindings = 5

type fault struct {
	finding.Finding
	// hosts have this very fault, and alike have one of its kind.
	hosts, alike []string
}

// Faults gathers the findings of one rule, and folds those that many hosts share.
type Faults struct {
	all    []*fault
	byKind map[string][]*fault
}

func (fs *Faults) add(f finding.Finding) {
	if fs.byKind == nil {
		fs.byKind = map[string][]*fault{}
	}
	key := string(f.Severity) + " " + f.Variable
	kind := fs.byKind[key]
	if i := slices.IndexFunc(kind, func(old *fault) bool { return old.Message == f.Message }); i >= 0 {
		kind[i].hosts = appendOnce(kind[i].hosts, f.Host)
		return
	}
	if len(kind) >= MostFindings && kind[len(kind)-1].Host != f.Host {
		// So many hosts, each with its own wording, show one mistake made throughout.
		kind[0].alike = appendOnce(kind[0].alike, f.Host)
		return
	}
	added := &fault{Finding: f, hosts: []string{f.Host}}
	fs.all, fs.byKind[key] = append(fs.all, added), append(kind, added)
}

// PlaceFrom gives the faults from the nth on a line of cluster.yaml, in place of a variable and a host.
func (fs *Faults) PlaceFrom(n int, file string, line int) {
	for _, f := range fs.all[n:] {
		f.File, f.Line, f.Variable, f.Host, f.hosts = file, line, "", "", nil
	}
	fs.byKind = nil
}

// AddWhole records a finding that is about no host in particular.
func (fs *Faults) AddWhole(f finding.Finding) { fs.all = append(fs.all, &fault{Finding: f}) }

func appendOnce(hosts []string, host string) []string {
	if len(hosts) > 0 && hosts[len(hosts)-1] == host {
		return hosts
	}
	return append(hosts, host)
}

// Drain returns the findings of a rule that judged so many hosts, and forgets them.
func (fs *Faults) Drain(judged int) (found finding.Findings) {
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
			f.Message += fmt.Sprintf(" (likewise %s)", Some(slices.Concat(f.hosts[1:], slices.Compact(others), f.alike)))
		case len(f.hosts) < judged && (len(f.hosts) > 1 || !slices.Contains(words(f.Message), f.Host)):
			f.Message += fmt.Sprintf(" (on %s)", Some(f.hosts))
		}
		found = append(found, f.Finding)
	}
	*fs = Faults{}
	return found
}

func words(message string) []string {
	return strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` ,:"`, r) })
}

// Len counts the faults so far.
func (fs *Faults) Len() int { return len(fs.all) }
