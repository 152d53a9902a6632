package command

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/health"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
	"kud/orchestrator/internal/steps/addons"
)

func kubesprayPlaybooks(t *target, p *plan.Plan) cluster.Kubespray {
	return cluster.Kubespray{
		Plan: p, Tools: t.tools, Source: t.Config.Toolchain, Work: t.work, Members: t.hosts().Members(), AnyHostKey: t.Config.Waived("host-keys"),
	}
}

func addonPlaybooks(t *target, p *plan.Plan) addons.Playbooks {
	cfg := t.Config
	playbooks := addons.Playbooks{
		Nodes: t.nodes, Groups: t.Inventory.Groups, Kubespray: t.tools.Kubespray, Requirements: t.Requirements,
		Extra: t.Extra, Values: cfg.AddonValues, WebhookClass: p.WebhookClass, SkipSyntax: cfg.Waived("addon-syntax"),
		Environment: cluster.Environment{
			Folder: t.Folder, Work: t.work, Nodes: t.nodes, CSARDir: cfg.CSARDir, OVNInterface: cfg.OVNInterface, TestImage: p.TestImage,
		},
	}
	playbooks.Defaults, _ = p.AnsibleVariables()
	return playbooks
}

func inputsOf(t *target, p *plan.Plan) *cluster.Inputs {
	return &cluster.Inputs{
		Variables: &fingerprint.Variables{
			Inventory: t.Inventory, Extra: t.Extra, Dir: filepath.Dir(t.Config.Inventory), Getenv: cluster.Getenv(p.TestImage),
		},
		Playbooks: sync.OnceValue(func() map[string]*fingerprint.Source {
			byPath := map[string]*fingerprint.Source{}
			for _, dir := range load.AddonFolders(t.Config.AddonsDir, t.work).WithPlaybooks() {
				maps.Copy(byPath, fingerprint.Addons(dir))
			}
			return byPath
		}),
		Nodes: t.nodes, Store: t.store, Hosts: t.hosts().Members(), Uncompared: map[string][]string{},
	}
}

func healthCheck(c *load.Cluster, p *plan.Plan) health.Check {
	check := health.Check{
		Members: slices.DeleteFunc(cluster.Hosts{Inventory: c.Inventory}.Nodes(), func(host string) bool {
			return slices.Contains(p.Change.Waiting, host) && slices.Contains(p.Change.Joining, host)
		}),
		Renamed: p.NodesRenamed, Image: p.TestImage, Limit: c.Config.HealthTimeout, Waived: slices.Clone(c.Config.SkipChecks),
		NeedsProxy: p.ProxyMode == component.ProxyRequired, NeedsDNS: !c.IsExternal(),
	}
	if p.ProxyMode == component.ProxyRemoved {
		check.Waived = append(check.Waived, health.KubeProxy)
	}
	if p.NoClusterDNS {
		check.Waived = append(check.Waived, health.ServiceDNS)
	}
	return check
}
