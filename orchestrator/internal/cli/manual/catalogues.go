package main

import (
	"cmp"
	"slices"
	"strings"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
)

func stepsPage() string {
	text := page("Steps", "A run has those of these steps that it needs, in about this order. `kud plan` lists them, and "+
		"[Recovering from a failed run](../guides/recover.md) says how to choose some. The logs are in `log` of the cluster's folder.")
	text += header("Step", "Does", "Log")
	resumable := header("Step", "Runs again after a change of", "Or when")
	for _, spec := range plan.Specs() {
		described, log := plan.Descriptions[spec.Kind], ""
		if spec.Log != "" {
			log = code(spec.Log)
		}
		if text += row(code(spec.Kind), described.Does, log); spec.Resumable {
			resumable += row(code(spec.Kind), described.Inputs, described.LiveCheck)
		}
	}
	return text + "\n## Steps that can be skipped\n\nOnce one of these has passed, later runs skip it until it has a reason to run again.\n" + resumable
}

func checksPage() string {
	text := page("Checks", "Each error and warning ends with the name of its check, in brackets. `--skip-check NAME` turns that check's errors "+
		"into warnings, unless no run could follow, as with those of the first table. [Checking before you apply](../guides/checks.md) explains the rest.")
	var topic string
	for _, check := range finding.Checks() {
		if check.Topic != topic {
			topic = check.Topic
			text += "\n## " + topic + "\n" + header("Check", "Reports")
		}
		text += row(code(check.Name), check.Meaning)
	}
	return text
}

func versionsPage() string {
	text := page("Supported versions", "The first kubespray release is the default, and so is each release's newest Kubernetes. "+
		"The default Kata Containers is "+plan.KataVersion+".")
	text += header("kubespray", "Kubernetes", "ansible-core", "Python")
	for _, release := range kubespray.Releases {
		text += row(release.Tag, release.KubeOldest+" to "+release.KubeDefault, release.AnsibleFrom+", below "+release.AnsibleBelow,
			strings.Join(slices.Sorted(slices.Values(release.Pythons)), ", "))
	}
	return text
}

func addonsPage() (string, error) {
	addons, err := command.Catalogue(command.Request{Events: event.NewStream(strings.Clone)})
	text := page("Built-in addons", "[Installing addons](../guides/addons.md) says how to use them, and [What was run](../verification.md#addons) "+
		"how each was checked.")
	text += header("Addon", "Version", "Requires", "Has run in a cluster", "Gives")
	for _, a := range addons {
		text += row(code(a.Name), cmp.Or(a.Version, "-"), strings.Join(a.Requires, ", "), map[bool]string{true: "Yes", false: "No"}[a.RanForReal],
			escape(a.Description))
	}
	return text, err
}
