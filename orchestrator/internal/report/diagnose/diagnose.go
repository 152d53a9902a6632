// Package diagnose recognises failures by their messages.
package diagnose

import (
	"regexp"
	"slices"
)

// Diagnosis is the likely cause of a failure, and what to do about it.
type Diagnosis struct{ Cause, Fix string }

type symptom struct {
	pattern string
	// cause may use the pattern's groups, as in ${1}.
	cause, fix string
}

// The more particular a symptom, the earlier it stands.
var symptoms = slices.Concat(controllerSymptoms, loginSymptoms, clockSymptoms, nodeSymptoms, clusterSymptoms, downloadSymptoms,
	kubeadmSymptoms)

// Explain recognises a failure by its task's name and its message.
func Explain(text string) Diagnosis {
	for _, s := range symptoms {
		// Compiled only now: a run that goes well should not pay for them.
		pattern := regexp.MustCompile("(?is)" + s.pattern)
		if match := pattern.FindStringSubmatchIndex(text); match != nil {
			return Diagnosis{Cause: string(pattern.ExpandString(nil, s.cause, text, match)), Fix: s.fix}
		}
	}
	return Diagnosis{}
}

var transient = regexp.MustCompile(`(?i)Could not get lock /var/lib/(dpkg|apt)|Failed to lock apt|yum lockfile is held` +
	`|kex_exchange_identification|TLS handshake timeout|etcdserver: (leader changed|request timed out)` +
	`|the object has been modified; please apply|failed calling webhook|the server is currently unable to handle the request` +
	// The new kubelet has just restarted the controller manager, which waits for its lease as long as kubeadm waits for this Job.
	`|upgrade-health-check-\d+.{0,60}did not complete` +
	`|\b(429:? Too Many Requests|502:? Bad Gateway|503:? Service Unavailable|504:? Gateway Time-?out)`)

// lasting marks what only sounds transient: a proxy that cannot reach an address, a lock that needs root, a limit of hours.
var lasting = regexp.MustCompile(`(?i)Tunnel connection failed|Permission denied|are you root|pull rate limit`)

// Transient reports whether a failure is of a kind that passes by itself.
func Transient(message string) bool {
	return transient.MatchString(message) && !lasting.MatchString(message)
}

var webhookName = regexp.MustCompile(`failed calling webhook \\*"([\w.-]+)`)

// FailedWebhook returns the admission webhook that a message says could not be called, or "".
func FailedWebhook(message string) string {
	if match := webhookName.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}
