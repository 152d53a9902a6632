package plan

import (
	"cmp"
	"slices"
	"time"

	"kud/orchestrator/internal/state"
)

// Spec holds all that is true of one kind of step, apart from its action.
type Spec struct {
	Kind string
	// Log is the file that its steps write to, unless a step names its own.
	Log string
	// Needs holds the steps that come along when --only or --from choose this one.
	Needs []string
	// Resumable is set when its work lasts, so that a later run can skip it.
	Resumable bool
	// Harmless is set when it only looks or cleans up, so that it runs even when the journal cannot be written.
	Harmless bool
	// SavesRecord has the record saved before it, whether or not it has work: what follows may change the cluster.
	SavesRecord bool
	// OnHosts is set when its work is on the hosts and not in etcd, so that its journal entry survives a restore.
	OnHosts bool
	// Retries holds the wait before each further attempt after a transient error.
	Retries []time.Duration
	// Weight is its rough share of a run's time, beyond what every step takes.
	Weight float64

	// essential is set when no selection leaves it out.
	essential bool
	// local is set when its work is on the machine that runs kud, so that a new node is no reason to repeat it.
	local bool
	// why says why it runs, if it is not resumable. The default is Always.
	why string
	// drift says what preflight has found undone of its work, or returns "".
	drift func(*Plan) string
	// decide replaces the comparison of fingerprints.
	decide func(*Plan, state.Entry) (Decision, string)
	// invalidates marks in the journal the steps whose work a run of this one may undo.
	invalidates func(*Plan, *state.Journal)
	// idle reports whether it changes nothing though it runs, so that its impact needs no confirmation.
	idle func(*Plan) bool
}

const (
	kubernetesLog   = "setup-kubernetes.log"
	cloudLog        = "setup-cloud.log"
	webhookResetLog = "kata-webhook-reset.log"
	clusterChanges  = "the cluster changes"
)

func seconds(waits ...time.Duration) []time.Duration {
	for i := range waits {
		waits[i] *= time.Second
	}
	return waits
}

var needsAPI = []string{Kubeconfig}

var specs = []Spec{
	{Kind: Preflight, Log: kubernetesLog, Harmless: true, essential: true},
	{Kind: Leftovers, Log: webhookResetLog, Harmless: true},
	{Kind: AddonSetup, Log: "setup-kud.log", Resumable: true, local: true, Retries: seconds(5)},
	{Kind: KataChartPull, Log: "setup-kata.log", Resumable: true, local: true, Retries: seconds(5)},
	{Kind: CloudSetup, Log: cloudLog, Resumable: true, local: true, Retries: seconds(5)},
	{Kind: Snapshot, Log: "backup.log", why: clusterChanges},
	{Kind: Authority, Log: "restore.log"},
	{Kind: Remove, Log: "remove-hosts.log", Needs: []string{Snapshot}, why: clusterChanges},
	{
		Kind: Preconfigure, Log: kubernetesLog, Resumable: true, OnHosts: true, SavesRecord: true,
		drift: func(p *Plan) string { return p.Live.Unprepared },
	},
	{
		Kind: EtcdVolume, Log: kubernetesLog, Resumable: true, OnHosts: true,
		drift: func(p *Plan) string { return p.Live.Unmounted },
	},
	{
		Kind: Kubespray, Log: kubernetesLog, Resumable: true, OnHosts: true, Retries: seconds(30), Weight: 100,
		Needs:       []string{Snapshot, Preconfigure, EtcdVolume, Leftovers, ControlPlane, Kubeconfig},
		drift:       func(p *Plan) string { return cmp.Or(p.Change.why(), p.Live.Unjoined, p.Live.Stopped) },
		idle:        func(p *Plan) bool { return p.Change.Playbook == "" },
		invalidates: invalidateAfterKubespray,
	},
	{
		Kind: ControlPlane, Log: kubernetesLog, Resumable: true, OnHosts: true,
		decide: decideControlPlane,
		invalidates: func(p *Plan, journal *state.Journal) {
			if len(p.Change.Pending) > 0 {
				invalidate(journal, "components are restarted before it", Health, FeatureGates)
			}
		},
	},
	{
		Kind: Restore, Log: "restore.log",
		invalidates: func(_ *Plan, journal *state.Journal) { invalidate(journal, "a backup is restored before it", Health) },
	},
	{Kind: Kubeconfig, Log: kubernetesLog, Harmless: true},
	{Kind: CloudController, Log: cloudLog, Needs: needsAPI, Resumable: true, Retries: seconds(5, 15)},
	{Kind: Health, Log: "health.log", Needs: needsAPI, Resumable: true, OnHosts: true, Weight: 4},
	{Kind: FeatureGates, Log: "feature-gates.log", Needs: []string{ControlPlane, Kubeconfig}, Resumable: true, OnHosts: true},
	{Kind: CSI, Log: cloudLog, Needs: needsAPI, Resumable: true, Retries: seconds(5, 15)},
	{Kind: Manifests, Log: "manifests.log", Needs: needsAPI, Resumable: true, Retries: seconds(3, 10)},
	{Kind: Kata, Log: "setup-kata.log", Needs: []string{KataChartPull, Kubeconfig}, Resumable: true, Retries: seconds(5, 15), Weight: 8},
	{Kind: Addon, Needs: []string{AddonSetup, Kubeconfig}, Resumable: true, Retries: seconds(3, 10, 20), Weight: 4},
	{Kind: Prune, Log: "prune.log", Needs: needsAPI},
	{Kind: Machines, Log: "machines.log", Needs: needsAPI, Resumable: true},
	{Kind: Webhook, Log: "setup-kata-webhook.log", Needs: []string{Kubeconfig, WebhookReset}},
	{Kind: TestScript, Needs: []string{Kubeconfig, Webhook, WebhookReset}, Weight: 4, why: "tests that are asked for always run"},
	{Kind: WebhookReset, Log: webhookResetLog, Needs: needsAPI, Harmless: true},
	{Kind: AdoptCluster, Log: kubernetesLog},
	{Kind: Certificates, Log: "certs.log"},
	{Kind: ResetCluster, Log: "reset.log", Needs: []string{Snapshot}},
}

// Specs returns the Spec of every kind of step.
func Specs() []Spec { return slices.Clone(specs) }

// SpecOf returns the Spec of a step's kind, or the zero Spec for an unknown one.
func SpecOf(step string) Spec {
	if i := slices.IndexFunc(specs, func(spec Spec) bool { return spec.Kind == Kind(step) }); i >= 0 {
		return specs[i]
	}
	return Spec{}
}

func invalidate(journal *state.Journal, why string, kinds ...string) {
	journal.Outdate(why, func(later string) bool { return slices.Contains(kinds, Kind(later)) })
}

func invalidateAfterKubespray(p *Plan, journal *state.Journal) {
	const why = "kubespray runs before it"
	if p.step(ControlPlane) != nil {
		journal.Put(state.Entry{Step: ControlPlane, Status: state.Outdated, Message: why, Time: journal.Run.Time, Log: kubernetesLog})
	}
	// kubespray rewrites containerd's configuration, and a node that joins has nothing of the addons.
	invalidate(journal, why, Health, FeatureGates, Kata)
	if p.Live.Unjoined != "" {
		invalidate(journal, why, Addon)
	}
}
