package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/report/status"
	"kud/orchestrator/internal/state"
)

// Status prints a cluster's status for people.
func Status(out io.Writer, s *status.Cluster) error {
	t := newTable(out)
	outcome := func(entry state.Entry) string {
		switch {
		// An earlier run may have been killed in a step that this one has not reached.
		case entry.Status == state.Started && s.Running && (s.LastRun == nil || !entry.Time.Before(s.LastRun.Time)):
			return "running"
		case entry.Status == state.Started:
			return "interrupted"
		default:
			return string(entry.Status)
		}
	}
	t.row("Cluster:\t%s, in %s", s.Name, s.Folder)
	if s.Installed {
		t.row("Built with:\tkubespray %s, Kubernetes %s, %s", s.Kubespray, s.Kubernetes, s.Runtime)
	}
	if run := s.LastRun; run != nil {
		t.row("Last run:\t%s", strings.TrimSuffix(fmt.Sprintf("%s at %s: %s: %s", run.Step, when(run.Time), outcome(*run), printable(run.Message)), ": "))
	}
	t.row("Health:\t%s", strings.TrimSuffix(s.Health+": "+printable(s.Reason), ": "))
	for _, difference := range s.Pending {
		t.row("Not in effect:\t%s; `kud apply` offers to restart it", printable(difference.String()))
	}
	if len(s.Drift) > 0 {
		t.row("Drift:\t%s; `kud diff` shows it", printable(finding.List(s.Drift)))
	}
	if len(s.Certificates) > 0 {
		first, advice := s.Certificates[0], "`kud certs` lists them all"
		if first.EndsSoon(time.Now()) {
			advice = "run `kud certs renew`"
		}
		t.row("Certificates:\tthe first to expire is %s on %s (%s); %s", printable(first.Path), first.Host, first.Left(time.Now()), advice)
	}
	showBackups(t, s.Backups)
	if len(s.Nodes) > 0 {
		t.row("\nNODE\tREADY\tVERSION")
		for _, node := range s.Nodes {
			t.row("%s\t%s\t%s", node.Name, yesNo(node.Ready), node.Version)
		}
	}
	if len(s.Steps) > 0 {
		t.row("\nSTEP\tSTATUS\tSTARTED\tTOOK")
		for _, entry := range s.Steps {
			t.row("%s\t%s\t%s\t%s", entry.Step, outcome(entry), when(entry.Time), strings.TrimSpace(seconds(entry.Seconds)+"  "+printable(entry.Message)))
		}
	}
	return t.Flush()
}

func showBackups(t table, backups []status.Backup) {
	if len(backups) == 0 {
		return
	}
	if last := slices.MaxFunc(backups, func(a, b status.Backup) int { return a.Time.Compare(b.Time) }); last.Archive == "" {
		t.row("Backup:\tthere is none")
	} else {
		t.row("Backup:\t%s old: %s on %s", age(last.Time), printable(last.Archive), last.Host)
	}
	for _, backup := range backups {
		if backup.Fault != "" {
			t.row("\twarning: %s: %s; see `journalctl -u kud-backup` there, or run `kud apply`", backup.Host, backup.Fault)
		}
	}
}

func age(moment time.Time) string {
	minutes := max(0, int(time.Since(moment).Minutes()))
	if minutes < 60 {
		return fmt.Sprintf("%dm", minutes)
	}
	return fmt.Sprintf("%dh%02dm", minutes/60, minutes%60)
}

func when(moment time.Time) string { return moment.Local().Format(time.DateTime) }
