package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/plan/optimize"
	"kud/orchestrator/internal/pool"
	"kud/orchestrator/internal/state"
)

// candidates returns the values that a shell may offer.
type candidates func(*cobra.Command) []string

func fixed(values ...string) candidates { return func(*cobra.Command) []string { return values } }

var flagCandidates = map[string]candidates{
	"name": clusterNames, "from": stepNames, "only": stepNames, "addons": addonNames,
	"skip-check": func(*cobra.Command) []string { return finding.Names() },
	"skip-test":  func(cmd *cobra.Command) []string { return append(addonNames(cmd), plan.Kata) },
	"skip-lever": fixed(optimize.Names...), "runtime": fixed(config.Containerd, config.Docker), "output": fixed("text", "json"),
}

var argumentCandidates = map[string]candidates{"kud logs": stepNames, "kud addons show": addonNames, "kud addons new": addonNames}

func addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if list, known := flagCandidates[flag.Name]; known {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, list.complete) // only a second one for a flag fails
		}
	})
	if list, known := argumentCandidates[cmd.CommandPath()]; known {
		cmd.ValidArgsFunction = list.complete
	}
}

// complete finishes the last item of a list with commas.
func (list candidates) complete(cmd *cobra.Command, _ []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for _, value := range list(cmd) {
		if strings.HasPrefix(earlier+value, typed) {
			offers = append(offers, earlier+value)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

func clusterNames(cmd *cobra.Command) []string {
	if cmd.Parent().Name() == "pool" {
		return pool.Names(settings.Root(false))
	}
	return state.Clusters(settings.Root(false))
}

func stepNames(cmd *cobra.Command) (names []string) {
	for _, spec := range plan.Specs() {
		names = append(names, spec.Kind)
	}
	for _, addon := range addonNames(cmd) {
		names = append(names, plan.Addon+"/"+addon, plan.TestScript+"/"+addon)
	}
	return append(names, plan.TestScript+"/"+plan.Kata)
}

// addonNames offers nothing where they cannot be read: a shell has no place for an error.
func addonNames(cmd *cobra.Command) (names []string) {
	request := command.Request{Events: event.NewStream(strings.Clone)}
	if request.Config.AddonsDir, _ = cmd.Flags().GetString("addons-dir"); request.Config.AddonsDir == "" {
		request.Config.AddonsDir = settings.Variable("KUD_ADDONS_DIR")
	}
	request.Config.AddonsDir = settings.Absolute(request.Config.AddonsDir)
	addons, _ := command.Catalogue(request)
	for _, addon := range addons {
		names = append(names, addon.Name)
	}
	return names
}
