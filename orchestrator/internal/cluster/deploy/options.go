package deploy

import (
	"time"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
)

// ReadyCheck names the wait for an addon's workloads, webhooks and signs, for --skip-check.
const ReadyCheck = "addon-ready"

// Options are the user's say in how things are installed.
type Options struct {
	// Timeout is the time for each wait, unless an addon has its own.
	Timeout time.Duration
	// NoWait goes on without waiting for workloads, webhooks and an addon's own signs.
	NoWait bool
	// TakeOver lets an addon have a release that kud did not install.
	TakeOver bool
	// Prunes is set when the run removes what is no longer wanted, so that nothing need warn of it.
	Prunes bool
}

// OptionsOf reads them from the settings.
func OptionsOf(cfg config.Config) Options {
	return Options{Timeout: cfg.AddonTimeout, NoWait: cfg.Waived(ReadyCheck), TakeOver: cfg.Waived("addon-release"), Prunes: cfg.Prune}
}

// Cluster is where addons go.
type Cluster struct {
	Options
	Client *kube.Client
	Out    *engine.Output
}

// On returns a cluster with these options.
func (o Options) On(client *kube.Client, out *engine.Output) Cluster { return Cluster{o, client, out} }
