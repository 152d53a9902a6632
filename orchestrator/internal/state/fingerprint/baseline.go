package fingerprint

import (
	"maps"
	"slices"

	"kud/orchestrator/internal/driver/ansible"
)

// Results holds what the lookups of one step gave, by variable or file.
type Results map[string]ansible.LookupResult

// Baseline holds the digests that a step's lookups had when kud first saw them, by variable or file and by host.
// Version 1 of a fingerprint knows few lookups, and is taken to stand for these digests. So it stays valid, and a lookup
// enters it only while it gives something else. An entry must therefore never change.
type Baseline map[string]map[string]string

// everyHost stands for the hosts of a digest that all have.
const everyHost = ""

// Fill enters the lookups that it lacks, and returns their names.
func (b Baseline) Fill(now Results, hosts []string) (added []string) {
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if _, known := b[name]; known {
			continue
		}
		digests := now[name].Digests
		distinct := slices.Compact(slices.Sorted(maps.Values(digests)))
		if len(distinct) == 1 && !slices.ContainsFunc(hosts, func(host string) bool { return digests[host] == "" }) {
			digests = map[string]string{everyHost: distinct[0]}
		}
		b[name], added = digests, append(added, name)
	}
	return added
}

// Drift holds the digests that differ from the baseline, by variable or file and by host.
type Drift map[string]map[string]string

// Drift compares. A lookup that has ceased to give anything differs too.
func (b Baseline) Drift(now Results, hosts []string) Drift {
	drift := Drift{}
	for name, result := range now {
		first, differing := b[name], map[string]string{}
		all, forAll := first[everyHost]
		for _, host := range slices.Concat(hosts, slices.Collect(maps.Keys(result.Digests))) {
			if digest := result.Digests[host]; (forAll && digest != all) || (!forAll && digest != first[host]) {
				differing[host] = digest
			}
		}
		if len(differing) > 0 {
			drift[name] = differing
		}
	}
	return drift
}

// Step returns a step's fingerprint, from that of version 1.
func (d Drift) Step(fingerprint string) string {
	if len(d) == 0 {
		return fingerprint
	}
	return Of(fingerprint, d)
}

// Each does the same, in place, to the hashes from Variables.Each.
func (d Drift) Each(hashes map[string][]string, hosts []string) {
	for name, digests := range d {
		for i, hash := range hashes[name] {
			if digest, differs := digests[hosts[i]]; differs && hash != "" {
				hashes[name][i] = Of(hash, digest)[:len(hash)]
			}
		}
	}
}
