package cluster

import (
	"context"
	"crypto/rand"
	"fmt"

	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// Store is the only writer of a cluster's record and journal: in its folder, and in the Secret kud-record for other machines.
type Store struct {
	Folder state.Folder
	// ReadOnly keeps every change in memory.
	ReadOnly bool

	record  state.Record
	journal state.Journal
	// unshared is set while the cluster's copy is behind.
	unshared bool
	// recalled is the stamp of the cluster's copy. The journal gets it only once that record is saved here too.
	recalled string
}

// Open reads the journal. Damage to it is among the findings.
func (s *Store) Open(found *finding.Findings) { s.journal = s.Folder.LoadJournal(found) }

// Journal returns the journal, to be read.
func (s *Store) Journal() state.Journal { return s.journal }

// Note changes the journal and saves it.
func (s *Store) Note(change func(*state.Journal)) error {
	if change(&s.journal); s.ReadOnly {
		return nil
	}
	return s.Folder.SaveJournal(s.journal)
}

// Amend changes the journal in memory, to be saved with the next step's result.
func (s *Store) Amend(change func(*state.Journal)) { change(&s.journal) }

// Begin is Note before a change to the cluster, which must not start without room to record its end.
func (s *Store) Begin(change func(*state.Journal)) error {
	s.MarkUnshared()
	if err := s.Folder.Reserve(); err != nil {
		return err
	}
	return s.Note(change)
}

// Record returns the record that is to be stored.
func (s *Store) Record() state.Record { return s.record }

// Plan takes the record that a run is to leave. It saves nothing yet.
func (s *Store) Plan(record state.Record) { s.record = record }

// Update changes the record and saves it.
func (s *Store) Update(change func(*state.Record)) error {
	change(&s.record)
	return s.SaveRecord()
}

// SaveRecord writes the record to the folder.
func (s *Store) SaveRecord() error {
	err := s.Folder.Save(s.record)
	if err == nil && s.recalled != "" {
		s.journal.Stamp, s.recalled = s.recalled, ""
	}
	return err
}

// Recall takes the cluster's journal if another machine has written it since this one did, and says whether it has.
func (s *Store) Recall(shared state.Journal) bool {
	if shared.Stamp == s.journal.Stamp {
		return false
	}
	s.recalled, shared.Stamp, shared.Run = shared.Stamp, s.journal.Stamp, s.journal.Run
	s.journal = shared
	return true
}

// MarkUnshared notes that the cluster's copy is behind.
func (s *Store) MarkUnshared() { s.unshared = true }

// Unshared reports whether it is.
func (s *Store) Unshared() bool { return s.unshared }

// Share puts the record and the journal into the cluster.
func (s *Store) Share(ctx context.Context, client *kube.Client) error {
	journal := s.journal
	journal.Stamp = rand.Text()
	packed, err := state.Shared{Record: s.record, Journal: journal}.Encode()
	if err == nil {
		err = client.PutRecord(ctx, packed)
	}
	if err != nil {
		return fmt.Errorf("cannot store kud's state in the cluster: %w", err)
	}
	s.journal.Stamp, s.recalled, s.unshared = journal.Stamp, "", false
	return s.Folder.SaveJournal(s.journal)
}

// ReadLedger asks the cluster what kud has installed in it, and notes that for a plan from files.
func (s *Store) ReadLedger(ctx context.Context, client *kube.Client) (deploy.Ledger, error) {
	ledger, err := deploy.ReadLedger(ctx, client)
	if err == nil {
		s.journal.Deployed = ledger.Deployed()
	}
	return ledger, err
}
