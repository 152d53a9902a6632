// Package unread finds the variables and files that will have no effect.
package unread

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/validate/files/rule"
)

// mirrorVariables are in kubespray's sample, as parts of other variables.
var mirrorVariables = map[string]string{
	"files_repo":    "Set github_url, dl_k8s_io_url, storage_googleapis_url and get_helm_url to the mirror.",
	"registry_host": "Set kube_image_repo, gcr_image_repo, docker_image_repo, quay_image_repo and github_image_repo to the mirror.",
}

// CheckVariables finds the variables that neither kubespray nor a template of the user reads.
func CheckVariables(c *rule.Cluster) {
	if !c.Release.Known() {
		return
	}
	unread := slices.DeleteFunc(slices.Clone(c.Written), func(v rule.Variable) bool {
		return c.Facts.Reads(v.Name) || c.Templated[v.Name] || wasRemoved(c, v.Name) || belongsElsewhere(c, v.Name) || isFromSample(v)
	})
	candidates := slices.Concat(slices.Sorted(maps.Keys(c.Facts.Defaults)), c.Facts.Mentioned)
	// Short words are near to anything.
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return !strings.Contains(name, "_") })
	speller := rule.NewSpeller(candidates)
	var strays []rule.Variable
	for i, v := range unread {
		if hint, ok := mirrorVariables[v.Name]; ok {
			c.ReportVariable(rule.Doubtful, v, fmt.Sprintf("nothing reads %s, so the nodes will not use that mirror", v.Name), hint)
		} else if nearest := meantVariable(c, v.Name, speller, i < rule.MostSearches); nearest != "" {
			c.ReportVariable(rule.Doubtful, v, fmt.Sprintf("kubespray %s does not read %s", c.Release.Tag, v.Name),
				fmt.Sprintf("Did you mean %s?", nearest))
		} else if len(c.Addons) == 0 {
			strays = append(strays, v)
		}
	}
	if len(strays) > 0 {
		c.ReportVariable(rule.Doubtful, strays[0],
			fmt.Sprintf("kubespray %s does not read %s", c.Release.Tag, rule.Some(rule.NamesOf(strays))),
			"Remove what no playbook of your own reads.")
	}
}

func meantVariable(c *rule.Cluster, name string, speller rule.Speller, search bool) string {
	if lower := strings.ToLower(name); c.Facts.Reads(lower) {
		return lower
	}
	if !search {
		return ""
	}
	return speller.Meant(name)
}

func belongsElsewhere(c *rule.Cluster, name string) bool {
	// The planner has its own word on kubelet_node_config_extra_args.
	return name == "kubelet_node_config_extra_args" ||
		slices.ContainsFunc(slices.Concat([]string{"ansible", "kud", "vault"}, c.Addons), func(owner string) bool {
			return strings.HasPrefix(name, strings.ReplaceAll(owner, "-", "_")+"_")
		})
}

// isFromSample reports a line that kubespray's own sample has, and that the user has left as it was.
func isFromSample(v rule.Variable) bool {
	return slices.ContainsFunc(kubespray.Releases, func(release kubespray.Release) bool {
		stock, listed := release.Facts().UnreadInSample[v.Name]
		return listed && (hostvars.Of(stock).Opaque || reflect.DeepEqual(stock, v.Host.Own(v.Name).Raw))
	})
}
