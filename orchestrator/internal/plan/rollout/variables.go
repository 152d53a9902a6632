package rollout

import (
	"cmp"
	"slices"

	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/state"
)

// Variables shows some variables from old to new: once if all hosts have the same change, and else for each host.
func Variables(last, now state.Applied, names []string) (changes diff.Changes) {
	had := map[string]bool{}
	for _, host := range last.Hosts {
		had[host] = true
	}
	hosts := slices.DeleteFunc(slices.Clone(now.Hosts), func(host string) bool { return !had[host] })
	for _, name := range names {
		var each diff.Changes
		before, after := last.Lookup(name), now.Lookup(name)
		for _, host := range hosts {
			oldHash, old := before(host)
			newHash, value := after(host)
			if oldHash == newHash {
				continue
			}
			change := diff.Change{Kind: diff.Variable, Host: host, Target: name, Cause: diff.Config}
			change.Diff = "-" + shown(oldHash, old) + "\n+" + shown(newHash, value) + "\n"
			if old == value && diff.HidesSecret(value) {
				change.Note = "its secret has changed"
			} else if old == value && old != "" {
				change.Note = "what it reads has changed"
			}
			each = append(each, change)
		}
		if groups := each.Grouped(); len(groups) == 1 && len(each) == len(hosts) {
			each, each[0].Host = each[:1], ""
		}
		changes = append(changes, each...)
	}
	return changes
}

func shown(hash, value string) string {
	if hash == "" {
		return "(not set)"
	}
	return cmp.Or(value, "(not recorded)")
}
