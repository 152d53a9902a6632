package deploy

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/state"

	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/kubernetes/manifest"
)

const (
	ledgerTopic  = "addon"
	ledgerFormat = 1
)

// release stands in an entry's list like an object, so that one list has the order of both.
func release(namespace, name string) manifest.Ref {
	return manifest.Ref{APIVersion: "helm.sh/v4", Kind: "Release", Namespace: namespace, Name: name}
}

func isRelease(ref manifest.Ref) bool { return ref == release(ref.Namespace, ref.Name) }

// Entry is what the cluster remembers of an addon.
type Entry struct {
	Format   int      `json:"format"`
	Name     string   `json:"name"`
	Version  string   `json:"version,omitempty"`
	Requires []string `json:"requires,omitempty"`
	// Playbook is set when a playbook did some of the work, which kud knows nothing of.
	Playbook bool `json:"playbook,omitempty"`
	// Made lists the releases and objects, in order. Each is written down before it is made.
	Made []manifest.Ref `json:"made,omitempty"`
	// Borrowed lists the objects that were there before. They are changed, and never removed.
	Borrowed []manifest.Ref `json:"borrowed,omitempty"`
	// Stale lists those that the addon no longer has.
	Stale []manifest.Ref `json:"stale,omitempty"`
	// Stamp stands for the Secrets with which a cloud's pods last became ready.
	Stamp string `json:"stamp,omitempty"`
}

// Ledger holds an entry for each addon that kud has begun to install.
type Ledger []Entry

// ReadLedger asks the cluster.
func ReadLedger(ctx context.Context, client *kube.Client) (Ledger, error) {
	texts, err := client.Notes(ledgerTopic).All(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the list of installed addons: %w", err)
	}
	return ParseLedger(texts)
}

// ParseLedger reads the entries' ConfigMaps.
func ParseLedger(texts []string) (Ledger, error) {
	ledger := make(Ledger, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &ledger[i]); err != nil || ledger[i].Format != ledgerFormat {
			return nil, fmt.Errorf("a ConfigMap kud-%s-* in kube-system is damaged, or is a newer kud's\nUse that kud, or delete the ConfigMap", ledgerTopic)
		}
	}
	return ledger, nil
}

// Entry returns an addon's entry, which has no format if there is none.
func (l Ledger) Entry(name string) Entry {
	if i := slices.IndexFunc(l, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return l[i]
	}
	return Entry{Name: name}
}

// owned returns the releases and objects that kud made.
func (l Ledger) owned() manifest.Set {
	set := manifest.Set{}
	for _, entry := range l {
		set.Add(slices.Concat(entry.Made, entry.Stale)...)
	}
	return set
}

func (e Entry) save(ctx context.Context, client *kube.Client) error {
	e.Format = ledgerFormat
	text, err := json.Marshal(e)
	if err == nil {
		err = client.Notes(ledgerTopic).Put(ctx, e.key(), string(text))
	}
	if err != nil {
		return fmt.Errorf("recording the addon in the cluster: %w", err)
	}
	return nil
}

var objectName = regexp.MustCompile(`^[a-z0-9-]*[a-z0-9]$`)

// key allows for a playbook's name that no object could have.
func (e Entry) key() string {
	if objectName.MatchString(strings.ReplaceAll(e.Name, "/", "-")) {
		return strings.ReplaceAll(e.Name, "/", ".")
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(e.Name)))
}

func without(refs, others []manifest.Ref) []manifest.Ref {
	return slices.DeleteFunc(slices.Clone(refs), manifest.SetOf(others).Has)
}

// Deployed returns the ledger as the journal keeps it.
func (l Ledger) Deployed() (deployed []state.Deployed) {
	for _, entry := range l {
		deployed = append(deployed, state.Deployed{Name: entry.Name, Made: entry.Made, Stale: entry.Stale})
	}
	return deployed
}
