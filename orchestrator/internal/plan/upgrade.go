package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/finding"
)

// Upgrading is a change of Kubernetes' or of kubespray's version.
type Upgrading struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Resumed is set when an earlier run broke off in it.
	Resumed bool `json:"resumed,omitempty"`
	// Kubernetes is the version that all nodes end with.
	Kubernetes string `json:"kubernetes"`

	// done holds the hosts that earlier runs have finished.
	done []string
}

// runningVersions returns the oldest and the newest of the API servers' and of the inventory's kubelets.
func (p *planner) runningVersions() (oldest, newest *semver.Version) {
	texts := []string{p.kept[kubeVersion]}
	if p.Observed != nil {
		texts = append(texts, p.Observed.APIVersions...)
		for _, listed := range p.Observed.Nodes {
			if facts := p.facts(listed.Name); facts != nil && facts.Joined() {
				texts = append(texts, listed.Version)
			}
		}
	}
	for _, text := range texts {
		if version, err := semver.NewVersion(text); err == nil {
			version = semver.New(version.Major(), version.Minor(), version.Patch(), "", "")
			if oldest == nil || version.LessThan(oldest) {
				oldest = version
			}
			if newest == nil || version.GreaterThan(newest) {
				newest = version
			}
		}
	}
	return oldest, newest
}

// chooseUpgrade returns the Kubernetes that a living cluster is to have. asked is "" when the user names none: no default moves a cluster.
func (p *planner) chooseUpgrade(asked, source string) string {
	kept, pending := p.kept[kubeVersion], p.Record.Upgrade
	oldest, newest := p.runningVersions()
	target, err := semver.StrictNewVersion(cmp.Or(asked, kept))
	if pending != nil && asked == "" {
		target, err = semver.StrictNewVersion(pending.To)
	}
	// installer.sh never upgraded, and its command line cannot ask.
	if hint := p.whyNotUpgrade(); hint != "" || oldest == nil {
		if asked != "" && asked != kept && p.Goal == Apply {
			p.found.Add(finding.Warning, "kube-version", fmt.Sprintf("kube_version is %s (%s), but the cluster runs %s and stays there", asked, source, kept), hint)
		}
		return kept
	}
	if err != nil {
		return cmp.Or(asked, kept) // checkKubeVersion says what is wrong with it
	}
	upgrade := &Upgrading{From: "Kubernetes " + oldest.String(), To: "Kubernetes " + target.String(), Kubernetes: target.String(), Resumed: pending != nil && !pending.Paused}
	newRelease := p.checkReleaseStep()
	if newRelease {
		upgrade.From, upgrade.To = upgrade.From+" and kubespray "+p.Record.Kubespray, upgrade.To+" and kubespray "+p.Release.Tag
	}
	switch {
	case pending != nil && pending.To != target.String() && !newRelease && p.Observed != nil && target.Equal(oldest) && target.Equal(newest):
		p.found.Add(finding.Notice, "upgrade", "the upgrade to "+pending.To+" has changed no node's version, and is given up", "Uncordon any node that it has drained.")
		p.Record.Upgrade = nil
		return target.String()
	case pending != nil && pending.To != target.String() && (p.Observed != nil || target.String() != kept):
		p.refuseVersion(fmt.Sprintf("kube_version is %s (%s), but the upgrade to %s has not ended", target, source, pending.To), "Finish that one first.")
	case pending != nil:
		upgrade.From, upgrade.done = pending.From, pending.Done
	case asked == "" && !newRelease, asked != "" && target.Equal(oldest) && target.Equal(newest) && !newRelease:
		return target.String()
	case target.LessThan(newest):
		p.refuseVersion(fmt.Sprintf("kube_version is %s (%s), but the cluster runs %s, and Kubernetes has no way down", target, source, newest), "Set it to "+newest.String()+".")
	case target.Minor() > oldest.Minor()+1:
		p.refuseVersion(fmt.Sprintf("kube_version is %s (%s), but the cluster runs %s, and an upgrade can skip no minor version", target, source, oldest),
			"Apply them one by one: "+stopsBetween(oldest, target, "")+".")
	}
	p.plan.Change.Upgrade = upgrade
	return target.String()
}

func (p *planner) whyNotUpgrade() string {
	switch {
	case p.Goal != Apply || p.Archive != nil:
		return "`kud apply` upgrades it."
	case !p.plan.Change.established:
		return "Its first install has not ended. The apply after this one upgrades it."
	case p.Config.Installer && !p.Config.Yes && p.Record.Upgrade == nil:
		return "To upgrade it, use `kud apply`, or set KUD_YES=true."
	}
	return ""
}

func (p *planner) refuseVersion(message, hint string) {
	p.found.Refuse("kube-version", message, hint)
	p.lastFindingIsAbout(kubeVersion)
}

func stopsBetween(from, to *semver.Version, prefix string) string {
	stops := []string{prefix + from.String()}
	for minor := from.Minor() + 1; minor < to.Minor(); minor++ {
		stops = append(stops, fmt.Sprintf("%s%d.%d", prefix, from.Major(), minor))
	}
	return strings.Join(append(stops, prefix+to.String()), ", then ")
}

// checkReleaseStep reports whether the run has another kubespray than the cluster was built with.
func (p *planner) checkReleaseStep() bool {
	const name = "kubespray-version"
	had, errHad := semver.NewVersion(p.Record.Kubespray)
	has, errHas := semver.NewVersion(p.Release.Tag)
	switch {
	case errHad != nil || errHas != nil || had.Equal(has):
		return false
	case has.LessThan(had):
		p.found.Add(finding.Error, name, fmt.Sprintf("the cluster was built with kubespray %s, and %s would take its parts down", p.Record.Kubespray, p.Release.Tag),
			"Use "+p.Record.Kubespray+" or the next release.")
	case has.Minor() > had.Minor()+1:
		p.found.Add(finding.Error, name, fmt.Sprintf("the cluster was built with kubespray %s, and an upgrade to %s can skip no release", p.Record.Kubespray, p.Release.Tag),
			"Apply them one by one: "+stopsBetween(had, has, "v")+".")
	}
	return true
}

func (p *planner) guardUpgrade() {
	const name = "upgrade"
	c := p.plan.Change
	if c.Upgrade == nil {
		return
	}
	p.rejectPrompt("upgrade_node_confirm", "upgrade_node_pause_seconds")
	p.rejectPrompt("upgrade_node_post_upgrade_confirm", "upgrade_node_post_upgrade_pause_seconds")
	if !p.sawAll() {
		return
	}
	if len(c.Joining) > 0 {
		p.found.Refuse(name, finding.List(c.Joining)+" would join during an upgrade", "Add hosts in one run, and upgrade in another.")
	}
	if c.Upgrade.Resumed {
		return
	}
	if len(p.Observed.Nodes) == 0 {
		p.found.Refuse(name, "the API server does not list the nodes", "Repair the cluster with its present version first.")
	}
	for _, listed := range p.Observed.Nodes {
		if !listed.Ready && p.facts(listed.Name) != nil {
			p.found.AddOnHost(listed.Name, finding.Error, name, listed.Name+" is not Ready, so kubespray would upgrade it without a drain", "Repair it with the present version first.")
		}
	}
}

// rejectPrompt covers a switch for one of kubespray's prompts. Ansible has no terminal here, and would take the answer for given.
func (p *planner) rejectPrompt(name, timed string) {
	values := p.ownByHost(name)
	for _, host := range p.Inventory.Hosts {
		value, isSet := values[host.Name]
		if on, known := truth(value); isSet && value != nil && (on || !known) {
			p.found.Refuse("upgrade", name+" is set for "+host.Name+", but kubespray cannot prompt under kud, and would go on without asking",
				"Set it to false. To decide host by host, upgrade each with `kud apply --limit HOST`; for a fixed wait, set "+timed+".")
			p.lastFindingIsAbout(name)
			return
		}
	}
}

// rememberVersions leaves an upgrade out: the step notes it when it begins, and when it ends.
func (p *planner) rememberVersions() {
	record := &p.plan.Record
	if p.plan.Change.established {
		record.Upgrade = p.Record.Upgrade
		if p.Record.Installed && (p.plan.Change.Upgrade != nil || p.Goal != Apply || p.Archive != nil) {
			record.Kubespray = p.Record.Kubespray
		}
		if kept := p.kept[kubeVersion]; kept != "" {
			record.BuiltWith[kubeVersion] = kept
		}
	}
	record.AddonVersions = map[string]string{}
	for _, a := range slices.Concat(p.Dropped, p.Addons) {
		if a.BuiltIn && a.Version != "" {
			record.AddonVersions[a.Name] = a.Version
		}
	}
}
