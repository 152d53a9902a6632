package settings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/plan"
)

// Options are the flags of a command, and the settings that they fill.
type Options struct {
	Flags *pflag.FlagSet
	// unlisted parses the variables of the settings that have no flag.
	unlisted *pflag.FlagSet
	Config   config.Config

	file                string
	askBecome, askVault bool

	need      Need
	Selection plan.Selection
	JUnit     string
}

// clusterKeys are the settings and sections that name a cluster, which installer.sh does in its own way.
var clusterKeys = []string{"inventory", "terraform", "name", "kubeconfig", "allInOne"}

// New adds the flags that installer.sh's command line shares with the commands.
// The keys here only arrange --help: a setting that none of them names comes last.
func New(flags *pflag.FlagSet) *Options {
	o := &Options{Flags: flags, unlisted: pflag.NewFlagSet("", pflag.ContinueOnError)}
	flags.SortFlags = false
	o.Group(changeGroup, func() {
		flags.BoolVarP(&o.Config.Yes, "yes", "y", false, "drain, restart, remove and wipe without asking [$KUD_YES]")
		o.addSettings("drain")
	})
	o.Group(contentGroup, func() {
		o.addSettings("runtime", "manifests", "addons", "addonsDir", "addonTimeout")
		flags.StringArrayVarP(&o.Config.ExtraVars, "extra-vars", "e", nil, "Ansible `variables`: NAME=VALUE, JSON or @FILE")
	})
	o.Group(kataGroup, func() { o.addSettings("kata") })
	o.Group(testsGroup, func() { o.addSettings("tests", "health", "skipChecks") })
	o.Group(loginGroup, func() {
		o.addSettings("ssh.user", "ssh.key")
		flags.BoolVarP(&o.askBecome, "ask-become-pass", "K", false, "ask for the sudo password")
		o.addSettings("ssh")
		flags.BoolVar(&o.askVault, "ask-vault-pass", false, "ask for the vault's password")
		o.addSettings("vault")
	})
	o.Group(OtherGroup, func() {
		for _, s := range config.Rows() {
			if section, _, _ := strings.Cut(s.Key, "."); !slices.Contains(clusterKeys, section) {
				o.addSetting(s)
			}
		}
	})
	return o
}

// AddClusterFlags adds the flags that name a cluster.
func (o *Options) AddClusterFlags() {
	o.Group(clusterGroup, func() {
		o.Flags.StringVarP(&o.file, "file", "f", "", "the cluster's `file`, as from kud init")
		AddInventoryFlag(o.Flags, &o.Config)
		o.addSettings(clusterKeys...)
	})
	o.Group(changeGroup, func() {
		o.Flags.StringSliceVar(&o.Config.Limit, "limit", nil, "change only these `hosts` and groups of a running cluster")
	})
}

// addSettings adds the flags of these keys and sections.
func (o *Options) addSettings(keys ...string) {
	rows := config.Rows()
	for _, key := range keys {
		for _, s := range rows {
			if strings.HasPrefix(s.Key+".", key+".") {
				o.addSetting(s)
			}
		}
	}
}

// flagOf returns the set that has a setting's flag, and its name there.
func (o *Options) flagOf(s config.Setting) (*pflag.FlagSet, string) {
	if s.Flag == "" {
		return o.unlisted, s.Key
	}
	return o.Flags, s.Flag
}

// addSetting binds a flag to a setting's field, unless that is done.
func (o *Options) addSetting(s config.Setting) {
	flags, name := o.flagOf(s)
	if flags.Lookup(name) != nil {
		return
	}
	usage := s.Usage
	if s.Variable != "" {
		usage += " [$" + s.Variable + "]"
	}
	switch field := s.Field(&o.Config).(type) {
	case *string:
		flags.StringVarP(field, name, s.Short, defaultOf[string](s), usage)
	case *bool:
		flags.BoolVarP(field, name, s.Short, defaultOf[bool](s), usage)
	case **bool:
		flags.BoolP(name, s.Short, defaultOf[bool](s), usage) // the field stays nil unless it is given
	case *int:
		flags.IntVarP(field, name, s.Short, defaultOf[int](s), usage)
	case *time.Duration:
		flags.DurationVarP(field, name, s.Short, defaultOf[time.Duration](s), usage)
	case *[]string:
		if s.Form == config.Repeated {
			flags.StringArrayVarP(field, name, s.Short, defaultOf[[]string](s), usage)
		} else {
			flags.StringSliceVarP(field, name, s.Short, defaultOf[[]string](s), usage)
		}
	default:
		panic(fmt.Sprintf("the setting %s has a field of type %T", s.Key, field))
	}
}

func defaultOf[T any](s config.Setting) (value T) {
	if s.Default == nil {
		return value
	}
	return s.Default.(T)
}

// AddSelectionFlags adds the flags that choose the steps.
func (o *Options) AddSelectionFlags() {
	o.Group(changeGroup, func() {
		o.Flags.IntVar(&o.Config.Serial, "serial", 0, "change this `number` of workers at a time (default 20% of them)")
		o.Flags.BoolVar(&o.Config.Prune, "prune", false, "remove the hosts, addons and objects that are no longer listed")
	})
	o.Group(stepsGroup, func() {
		o.Flags.BoolVar(&o.Selection.Force, "force", false, "run every step, also those that are done")
		o.Flags.StringVar(&o.Selection.From, "from", "", "run this `step` and all after it, done or not")
		o.Flags.StringSliceVar(&o.Selection.Only, "only", nil, "run only these `steps`, done or not")
	})
}

// AddReportFlags adds the flags for the tests' results.
func (o *Options) AddReportFlags() {
	o.Group(testsGroup, func() {
		o.Flags.StringVar(&o.JUnit, "junit", "", "`file` for the tests' results, as JUnit XML [$KUD_JUNIT]")
	})
}
