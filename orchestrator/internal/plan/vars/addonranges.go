package vars

import (
	"cmp"
	"fmt"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
)

// usedSpan is an address or a range that the cluster has a use for.
type usedSpan struct {
	addon.Span
	what string
}

func (set *Set) usedSpans() (used []usedSpan) {
	add := func(value any, what string) {
		text, _ := hostvars.Literal(value)
		if span, ok := addon.ParseSpan(text); ok {
			used = append(used, usedSpan{span, what})
		}
	}
	for _, host := range set.in.Inventory.Hosts {
		for _, name := range []string{"ip", "access_ip", "ip6", "access_ip6"} {
			add(set.OnHost(host, name), "the address of "+host.Name)
		}
		add(host.Address, "the address of "+host.Name)
	}
	for _, name := range []string{"kube_pods_subnet", "kube_service_addresses", "kube_vip_address"} {
		add(set.orDefault(name), name)
	}
	return used
}

// checkAddonRanges finds addresses that an addon would hand out, although the cluster uses them.
func checkAddonRanges(in *input.Input, set *Set, a addon.Addon, found *finding.Findings) {
	for _, r := range a.Ranges {
		report := func(problem string) {
			addAddonFinding(in, found, a, "addon-range", fmt.Sprintf("the addon %q: %s", a.Name, problem),
				cmp.Or(r.Hint, "Give it a range that nothing else uses, under values in cluster.yaml."))
		}
		spans, err := a.Spans(r)
		if err != nil {
			report(err.Error())
		}
		inUse := set.usedSpans()
		for _, span := range spans {
			for _, used := range inUse {
				if span.Overlaps(used.Span) {
					report(fmt.Sprintf("%s in its value %s overlaps %s, %s", span.Text, r.Value, used.what, used.Text))
					break
				}
			}
		}
	}
}

// addAddonFinding places an error at the addon's entry, if cluster.yaml has one.
func addAddonFinding(in *input.Input, found *finding.Findings, a addon.Addon, check, message, hint string) {
	problem := finding.Finding{Check: check, Severity: finding.Error, Message: message, Hint: hint}
	if line := in.Config.File.Lines["addons/"+a.Name]; line > 0 {
		problem.File, problem.Line = in.Config.File.Path, line
	}
	*found = append(*found, problem)
}
