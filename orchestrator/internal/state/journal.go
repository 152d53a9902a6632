package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
)

const (
	journalFile = "journal.json"
	// journalCopy takes the journal's place when that is damaged.
	journalCopy   = "journal.copy.json"
	journalFormat = 1
)

// Status is how far a step came.
type Status string

// Started is on disk before a step acts, so it is also what a killed run leaves.
const (
	Started Status = "started"
	Passed  Status = "pass"
	Failed  Status = "fail"
	Skipped Status = "skip"
	// Outdated marks a step that passed, but whose work another step may have undone.
	Outdated Status = "outdated"
)

// Entry is the last attempt at a step.
type Entry struct {
	Step    string    `json:"step"`
	Status  Status    `json:"status"`
	Time    time.Time `json:"time"`
	Seconds float64   `json:"seconds,omitempty"`
	Message string    `json:"message,omitempty"`
	Log     string    `json:"log,omitempty"`
	// Fingerprint is a hash of all that the step was asked for.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Machines is a hash of the nodes' machine ids.
	Machines string `json:"machines,omitempty"`
	// Objects are those in the cluster that the step's live check looks for.
	Objects []string `json:"objects,omitempty"`
	// Before holds the cluster's objects from before the first attempt, until one passes.
	Before []string `json:"before,omitempty"`
}

// Journal holds an entry for each step that was ever started, the latest last.
type Journal struct {
	Format int `json:"format"`
	// Run is the last command. Its Step is that command's name.
	Run   Entry   `json:"run"`
	Steps []Entry `json:"steps"`
	// Applied is nil until kubespray has passed.
	Applied *Applied `json:"applied,omitempty"`
	// Unrecorded is set from the start of a step that may edit the hosts' files until the hosts have taken new copies of them.
	Unrecorded *Unrecorded `json:"unrecorded,omitempty"`
	// Deployed is what kud had installed in the cluster when it last looked, so that a plan from files can name what --prune removes.
	Deployed []Deployed `json:"deployed,omitempty"`
	// Stamp is new each time that the journal goes into the cluster. A journal with another than the cluster's is behind.
	Stamp string `json:"stamp,omitempty"`
	// Lookups holds each step's fingerprint.Baseline. The first run that finds an entry missing adds it.
	Lookups map[string]map[string]map[string]string `json:"lookups,omitempty"`
}

// Unrecorded says what the next copies of the hosts' files must leave out.
type Unrecorded struct {
	// Edits holds, by host, the digest and path of each file that had been edited by hand before.
	Edits map[string][]string `json:"edits,omitempty"`
}

// IsOfEarlierKud reports whether a kud that knows no drift has last written it. Whatever copies there are may then be out of date.
func (j Journal) IsOfEarlierKud() bool { return j.Applied != nil && j.Applied.Values == nil }

// EditsByHand returns those of a host's edits that no run can have made.
func (j Journal) EditsByHand(host string, edits []string) []string {
	return slices.DeleteFunc(slices.Clone(edits), func(edit string) bool {
		return j.IsOfEarlierKud() || (j.Unrecorded != nil && !slices.Contains(j.Unrecorded.Edits[host], edit))
	})
}

// Deployed is an addon, the manifests, Terraform's machines or a component of the cloud, as the cluster lists it.
type Deployed struct {
	Name string `json:"name"`
	// Made lists its releases and objects, and Stale those that it no longer has.
	Made  []manifest.Ref `json:"made,omitempty"`
	Stale []manifest.Ref `json:"stale,omitempty"`
}

// Entry returns a step's entry, which has no status if the step never started.
func (j Journal) Entry(step string) Entry {
	if i := slices.IndexFunc(j.Steps, func(e Entry) bool { return e.Step == step }); i >= 0 {
		return j.Steps[i]
	}
	return Entry{Step: step}
}

// Put replaces a step's entry.
func (j *Journal) Put(entry Entry) {
	j.Steps = append(slices.DeleteFunc(j.Steps, func(e Entry) bool { return e.Step == entry.Step }), entry)
}

// Amend changes a step's entry, if it has one.
func (j *Journal) Amend(step string, change func(*Entry)) {
	if i := slices.IndexFunc(j.Steps, func(e Entry) bool { return e.Step == step }); i >= 0 {
		change(&j.Steps[i])
	}
}

// Outdate has the matching steps that passed run again.
func (j *Journal) Outdate(why string, matches func(step string) bool) {
	for i, entry := range j.Steps {
		if entry.Status == Passed && matches(entry.Step) {
			j.Steps[i].Status, j.Steps[i].Message = Outdated, why
		}
	}
}

// LoadJournal returns the cluster's journal. Damage is a warning: at worst, steps run again.
func (f Folder) LoadJournal(found *finding.Findings) Journal {
	journal, err := readJournal(f.Path(journalFile))
	switch {
	case journal.Format > journalFormat:
		found.Refuse("state", fmt.Sprintf("%s has format %d, and this kud reads up to %d", f.Path(journalFile), journal.Format, journalFormat),
			"Use the newer kud that wrote it.")
		return Journal{}
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return journal
	}
	problem := fmt.Sprintf("cannot read %s: %v", f.Path(journalFile), err)
	if errors.Is(err, fs.ErrPermission) {
		found.Add(finding.Warning, "journal", problem, "Only the user who ran `kud apply` can see which steps are done.")
		return Journal{}
	}
	if journal, err = readJournal(f.Path(journalCopy)); err == nil && journal.Format == journalFormat {
		found.Add(finding.Warning, "journal", problem, "Nothing is lost: its copy is whole, and takes its place.")
		return journal
	}
	found.Add(finding.Warning, "journal", problem, "Nor its copy. The cluster is unharmed, and every step runs again.")
	return Journal{}
}

func readJournal(path string) (Journal, error) {
	var journal Journal
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &journal)
	}
	if err == nil && journal.Format < 1 {
		err = errors.New("it has no format number")
	}
	return journal, err
}

// SaveJournal replaces the journal and its copy. They are private, since a
// fingerprint would confirm a guessed password.
func (f Folder) SaveJournal(journal Journal) error {
	journal.Format = journalFormat
	data, err := json.MarshalIndent(journal, "", "  ")
	for _, name := range []string{journalFile, journalCopy} {
		if err == nil {
			err = f.save(name, append(data, '\n'), 0o600)
		}
	}
	return err
}
