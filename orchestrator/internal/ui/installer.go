package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
)

// Installer returns a sink that prints installer.sh's lines, misspellings
// included, around those of progress. Scripts may wait for them.
func Installer(stdout io.Writer, plugins string, progress event.Sink) event.Sink {
	say := func(lines ...string) { _, _ = fmt.Fprintln(stdout, strings.Join(lines, "\n")) }
	var runtime, lastOfCluster, lastOfAddons string
	var withPlaybook []string
	return func(e event.Event) {
		name, isAddon := strings.CutPrefix(e.Step, plan.Addon+"/")
		switch {
		case e.Kind == event.Planned:
			runtime, lastOfCluster, withPlaybook = e.Runtime, plan.Health, e.WithPlaybook
			if slices.Contains(e.Steps, plan.Kata) {
				lastOfCluster = plan.Kata
			}
			lastOfAddons = lastOfCluster
			for _, step := range e.Steps {
				if plan.Kind(step) == plan.Addon {
					lastOfAddons = step
				}
			}
		case e.Kind != event.StepStarted:
		case e.Step == plan.Kubespray && runtime == config.Docker:
			say("Docker will be used as the container runtime interface")
		case e.Step == plan.Kubespray && runtime == config.Containerd:
			say("Containerd will be used as the container runtime interface")
		case isAddon && slices.Contains(withPlaybook, e.Step):
			say(fmt.Sprintf("Deploying %s using configure-%s.yml playbook..", name, name))
		case isAddon:
			say(fmt.Sprintf("Deploying %s..", name))
		}

		progress(e)

		if e.Kind == event.RunEnded && e.Status == event.Passed {
			say("Add-ons deployment complete...", "installed the addons")
		}
		if e.Kind != event.StepEnded || e.Status == event.Failed {
			return
		}
		if e.Step == lastOfCluster {
			if plugins != "" {
				say("install default addons and "+plugins, "additional addons plugins "+plugins)
			} else {
				say("no additional addons pluigns")
			}
			say("Installing Kubernetes AddOns")
		}
		if e.Step == lastOfAddons {
			say("Run the test cases if testing_enabled is set to true.")
		}
	}
}
