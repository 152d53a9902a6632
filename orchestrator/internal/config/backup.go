package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"filippo.io/age"

	"kud/orchestrator/internal/finding"
)

// Backup says how backups are taken and opened. What a run does not name stays as the cluster has it.
type Backup struct {
	// Schedule is a calendar event of systemd's, or None.
	Schedule string
	// Keep is the number of archives that stay on each host.
	Keep int
	// Recipients are public keys of age.
	Recipients   []string
	IdentityFile string
}

// Keys returns the recipients that are such.
func (b Backup) Keys() []string {
	if len(b.Recipients) == 0 || slices.Equal(b.Recipients, []string{None}) {
		return nil
	}
	return b.Recipients
}

// ScheduleCheck names the findings about the timer.
const ScheduleCheck = "backup-schedule"

var (
	// systemd on the hosts has the last word. This leaves out what means something else in a unit file.
	calendarEvent = regexp.MustCompile(`^[\w*][\w *:,./~+-]{0,199}$`)
	cronLine      = regexp.MustCompile(`^(@\w+|[\d*/,-]+( +\S+){4})$`)
)

// validateBackup quotes no recipient: it may be a private key.
func (c *Config) validateBackup() (found finding.Findings) {
	b := c.Backup
	if b.Schedule != "" && (cronLine.MatchString(b.Schedule) || !calendarEvent.MatchString(b.Schedule)) {
		found.Refuse(ScheduleCheck, fmt.Sprintf("the schedule %q is no calendar event of systemd's", b.Schedule),
			`Write one such as hourly, daily, "03:00" or "Mon..Fri 02:30", and no line of cron's.`)
	}
	if b.Keep < 1 && c.Sources["backup.keep"] != "" {
		found.Refuse("backup-keep", "the timer is to keep no backup", "Give 1 or more. To remove the timer, set the schedule to "+None+".")
	}
	for i, recipient := range b.Keys() {
		if _, err := age.ParseRecipients(strings.NewReader(recipient)); err != nil {
			found.Refuse("backup-recipient", fmt.Sprintf("recipient number %d is no public key of age", i+1),
				"Give the text that starts with age1, which `age-keygen -y KEYFILE` prints.")
		}
	}
	return found
}
