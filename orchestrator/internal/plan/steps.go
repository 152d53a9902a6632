package plan

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/redact"
)

// The steps. Addon, TestScript and Remove are followed by "/" and a name.
const (
	Preflight       = "preflight"
	AddonSetup      = "addon-setup"
	KataChartPull   = "kata-chart"
	CloudSetup      = "cloud-setup"
	Leftovers       = "leftovers"
	Preconfigure    = "preconfigure"
	EtcdVolume      = "etcd-volume"
	Kubespray       = "kubespray"
	Kubeconfig      = "kubeconfig"
	CloudController = "cloud-controller"
	Health          = "health"
	FeatureGates    = "feature-gates"
	CSI             = "csi"
	Machines        = "machines"
	Manifests       = "manifests"
	Kata            = "kata"
	Addon           = "addon"
	Prune           = "prune"
	Webhook         = "kata-webhook"
	TestScript      = "test"
	WebhookReset    = "kata-webhook-reset"

	Snapshot     = "backup"
	Remove       = "remove"
	ControlPlane = "control-plane"
	Authority    = "authority"
	Restore      = "restore"
	Certificates = "certs"
	AdoptCluster = "adopt"
	ResetCluster = "reset"
)

// Step is one thing that a run does. It is data: the package command gives it its work.
type Step struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Log         string `json:"log"`
	// Decision says whether the step will run, and Why says why.
	Decision Decision `json:"decision"`
	Why      string   `json:"why"`
	// Skip, when set, is why the step will do nothing.
	Skip string `json:"skip,omitempty"`
	// Impact, when set, is what the step drains, restarts, removes or wipes. It needs consent.
	Impact       string       `json:"impact,omitempty"`
	Confirmation Confirmation `json:"confirmation,omitempty"`
	// Vars holds the variables that kud sets for the step, without secrets.
	Vars map[string]any `json:"vars"`
	// Undoes names the step that this one cleans up after, on every exit.
	Undoes string `json:"undoes,omitempty"`

	Addon  addon.Addon `json:"-"`
	Test   addon.Test  `json:"-"`
	Leaver Leaver      `json:"-"`
}

// LeftoversStep also runs when preflight fails: one dead node is no reason to leave a webhook.
var LeftoversStep = Step{Name: Leftovers, Log: "kata-webhook-reset.log", Description: "remove a temporary webhook that a killed run left"}

// Kind returns a step's name without the name of its addon or test.
func Kind(step string) string {
	kind, _, _ := strings.Cut(step, "/")
	return kind
}

func (p *planner) add(step Step) {
	if step.Vars == nil {
		step.Vars = map[string]any{}
	}
	p.plan.Steps = append(p.plan.Steps, step)
}

func (p *planner) listSteps() {
	p.add(Step{Name: Preflight, Log: kubernetesLog, Description: "log in to every node, check it, and read what is installed"})
	if p.listUpkeepSteps() {
		return
	}
	if p.Goal == Apply {
		p.listInstallSteps()
	}
	p.listProofSteps()
	if p.Goal == Apply {
		p.listGatesStep()
	}
	p.listCSIStep()
	if p.Goal == Apply {
		p.listClusterSteps()
		p.listMachinesStep()
		p.listRemovals(false)
	}
	p.listTestSteps()
}

func (p *planner) listProofSteps() {
	p.add(Step{Name: Kubeconfig, Log: kubernetesLog, Description: "connect to the API server with " + p.Folder.Kubeconfig()})
	p.listCloudControllerStep()
	p.add(Step{Name: Health, Log: "health.log", Description: "prove nodes, pods, the pod network and service DNS", Skip: p.whyHealthIsSkipped()})
}

func (p *planner) listClusterSteps() {
	if paths := p.Config.Manifests; len(paths) > 0 {
		p.add(Step{Name: Manifests, Log: "manifests.log", Description: "apply " + strings.Join(paths, ", ")})
	}
	if kata := p.plan.Kata; kata != nil {
		p.add(Step{Name: Kata, Log: "setup-kata.log", Description: "install Kata with the shims " + strings.Join(kata.Shims, ", ")})
	}
	p.listAddonSteps()
}

func (p *planner) listFetchSteps() {
	if len(p.Addons) > 0 {
		p.add(Step{Name: AddonSetup, Log: "setup-kud.log", Description: "fetch the addons' charts, manifests and Galaxy requirements, and parse their playbooks"})
	}
	if kata := p.plan.Kata; kata != nil && kata.Chart != "" {
		p.add(Step{Name: KataChartPull, Log: "setup-kata.log", Description: fmt.Sprintf("fetch %s %s", redact.URL(kata.Chart), kata.Version)})
	}
}

// listInstallSteps puts what can fail in seconds ahead of kubespray.
func (p *planner) listInstallSteps() {
	if p.living && p.policyAPI {
		p.add(LeftoversStep)
	}
	p.listFetchSteps()
	p.listCloudSetupStep()
	p.listEarlyChangeSteps()
	p.add(Step{Name: Preconfigure, Log: kubernetesLog, Description: "prepare the nodes for kubespray"})
	p.listVolumeStep()
	vars := map[string]any{}
	for _, v := range p.plan.Variables {
		vars[v.Name] = v.Shown()
	}
	p.add(Step{Name: Kubespray, Log: kubernetesLog, Description: "run cluster.yml of kubespray " + p.Release.Tag, Vars: vars})
	p.listControlPlaneStep()
	p.listRestoreStep()
}

func (p *planner) whyHealthIsSkipped() string {
	if p.Config.Waived(Health) {
		return "--skip-check health"
	}
	if plugin, _ := literal(p.effective("kube_network_plugin")); plugin == "none" && p.Goal == Apply {
		return "with kube_network_plugin none, no node is Ready yet; run `kud test` once it has a network"
	}
	return ""
}

func (p *planner) listTestSteps() {
	var tests []addon.Test
	if p.plan.Kata != nil {
		tests = append(tests, p.KataTest)
	}
	for _, a := range p.Addons {
		tests = append(tests, a.Tests...)
	}
	testing, permanent := p.Goal == Test || p.Config.Tests.Enabled, p.Config.Webhook.Permanent
	if !testing {
		tests = nil
	}
	webhook := Step{Name: Webhook, Log: "setup-kata-webhook.log", Description: "give new pods the RuntimeClass " + p.plan.WebhookClass}
	if !p.policyAPI {
		webhook.Skip = noPolicyAPI
	}
	withWebhook := p.plan.Kata != nil && (testing || permanent)
	if withWebhook {
		p.add(webhook)
	}
	for _, test := range tests {
		step := Step{Name: TestScript + "/" + test.Name, Log: "test-" + test.Name + ".log", Description: "run " + test.Name + ".sh", Test: test}
		if slices.Contains(p.Config.Tests.Skip, test.Name) {
			step.Skip = "--skip-test " + test.Name
		} else if test.Script == "" {
			step.Skip = "the addon has no " + test.Name + ".sh"
		}
		p.add(step)
	}
	if withWebhook && !permanent && p.policyAPI {
		p.add(Step{Name: WebhookReset, Log: "kata-webhook-reset.log", Description: "remove the temporary webhook", Undoes: Webhook})
	}
	for _, name := range p.Config.Tests.Skip {
		if testing && !slices.ContainsFunc(tests, func(test addon.Test) bool { return test.Name == name }) {
			p.found.Add(finding.Warning, "skip-test", fmt.Sprintf("--skip-test %s names no test of this run", name), "Check its spelling.")
		}
	}
}
