package cli

import (
	"strings"
	"time"

	"github.com/spf13/pflag"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/plan"
)

// options are the flags of a command, and the settings that they fill.
type options struct {
	flags  *pflag.FlagSet
	config config.Config

	file                string
	kata                bool
	askBecome, askVault bool

	need      need
	selection plan.Selection
	junit     string
}

// newOptions adds the flags that installer.sh's command line shares with the commands.
func newOptions(flags *pflag.FlagSet) *options {
	o := &options{flags: flags}
	cfg := &o.config
	flags.SortFlags = false

	flags.StringVar(&cfg.Runtime, "runtime", "", "container `runtime`: containerd or docker")
	flags.StringSliceVar(&cfg.Manifests, "manifests", nil, "`files` or folders of objects, to apply before Kata and the addons")
	flags.StringSliceVar(&cfg.Addons, "addons", nil, "`addons` to install, in order")
	flags.StringVar(&cfg.AddonsDir, "addons-dir", "", "`folder` of your own addons")
	flags.DurationVar(&cfg.AddonTimeout, "addon-timeout", 10*time.Minute, "time limit of each wait for an addon")
	flags.StringArrayVarP(&cfg.ExtraVars, "extra-vars", "e", nil, "Ansible `variables`: NAME=VALUE, JSON or @FILE")

	flags.BoolVar(&cfg.Tests.Enabled, "tests", false, "run the test scripts")
	flags.StringSliceVar(&cfg.Tests.Skip, "skip-test", nil, "`tests` to skip")
	flags.DurationVar(&cfg.Tests.Timeout, "test-timeout", 20*time.Minute, "time limit of each test")
	flags.StringVar(&cfg.Tests.Image, "test-image", "", "busybox `image` for the health check and the built-in tests")
	flags.DurationVar(&cfg.HealthTimeout, "health-timeout", 5*time.Minute, "time limit of each health proof")
	flags.StringSliceVar(&cfg.SkipChecks, "skip-check", nil, "`checks` to waive")

	flags.BoolVar(&o.kata, "kata", true, "install Kata Containers, with containerd")
	flags.StringVar(&cfg.Kata.Chart, "kata-chart", "", "OCI reference, URL or path of the kata-deploy `chart`")
	flags.StringVar(&cfg.Kata.Version, "kata-version", "", "`version` of that chart (default "+plan.KataVersion+")")
	flags.BoolVar(&cfg.Kata.PlainHTTP, "kata-plain-http", false, "fetch that chart without TLS")
	flags.StringSliceVar(&cfg.Kata.Shims, "kata-shims", nil, "Kata `shims` to install (default qemu)")
	flags.StringVar(&cfg.Kata.ValuesFile, "kata-values", "", "`file` of further chart values")
	flags.DurationVar(&cfg.Kata.Timeout, "kata-timeout", 15*time.Minute, "time limit of Kata's installation")
	flags.BoolVar(&cfg.Webhook.Permanent, "kata-webhook", false, "keep the webhook that puts new pods into Kata")
	flags.StringVar(&cfg.Webhook.RuntimeClass, "kata-runtime-class", "", "`class` that the webhook gives to pods (default kata-qemu)")

	flags.StringVarP(&cfg.Access.User, "user", "u", "", "SSH `user`, where the inventory names none")
	flags.StringVar(&cfg.Access.PrivateKey, "private-key", "", "SSH key `file`, where the inventory names none")
	flags.BoolVarP(&o.askBecome, "ask-become-pass", "K", false, "ask for the sudo password")
	flags.StringVar(&cfg.Access.BecomePasswordFile, "become-password-file", "", "`file` with the sudo password")
	flags.BoolVar(&o.askVault, "ask-vault-pass", false, "ask for the vault's password")
	flags.StringVar(&cfg.Access.VaultPasswordFile, "vault-password-file", "", "`file` with the vault's password")
	flags.StringArrayVar(&cfg.Access.VaultIDs, "vault-id", nil, "vault identity, as `LABEL@FILE`")
	flags.BoolVar(&cfg.Plain, "plain", false, "run kubespray with nothing that speeds it up")
	flags.StringSliceVar(&cfg.SkipLevers, "skip-lever", nil, "`levers` to speed kubespray up without, as kud plan names them")
	flags.BoolVarP(&cfg.Yes, "yes", "y", false, "drain, restart, remove and wipe without asking [$KUD_YES]")
	flags.BoolVar(&cfg.Debug, "debug", false, "run Ansible with -vvv and show its output; kube_log_level 5")

	o.showVariables()
	return o
}

// addClusterFlags adds the flags that name a cluster.
func (o *options) addClusterFlags() {
	cfg := &o.config
	o.flags.StringVarP(&o.file, "file", "f", "", "the cluster's `file`, as from kud init")
	addInventoryFlag(o.flags, cfg)
	o.flags.StringVar(&cfg.Terraform.Source, "terraform", "", "`source` of the hosts: a file of output -json, a state file, a working folder, or -")
	o.flags.StringVar(&cfg.Name, "name", "", "`name` of the cluster (default: Terraform's, or that of the file's or the inventory's folder)")
	o.flags.StringVar(&cfg.Kubeconfig, "kubeconfig", "", "`file` of a cluster that exists, for only Kata, addons and tests")
	o.flags.BoolVar(&cfg.AllInOne, "all-in-one", false, "make this machine the cluster's only node")
	o.flags.StringSliceVar(&cfg.Limit, "limit", nil, "change only these `hosts` and groups of a living cluster")
	o.flags.StringVar(&cfg.NodeAddress, "address", "", "this machine's `address`, with --all-in-one")
	o.showVariables()
}

func (o *options) showVariables() {
	for _, s := range settings {
		note := " [$" + s.variable + "]"
		if flag := o.flags.Lookup(s.flag); flag != nil && s.variable != "" {
			flag.Usage = strings.TrimSuffix(flag.Usage, note) + note
		}
	}
}
