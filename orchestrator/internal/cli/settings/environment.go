package settings

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
)

const rootOfKUD = "/opt/kud/multi-cluster"

// FromFlagsAndEnvironment completes the parsed flags from the environment.
func (o *Options) FromFlagsAndEnvironment() (config.Config, finding.Findings) {
	var found finding.Findings
	sources := map[string]string{}
	for _, s := range config.Rows() {
		switch flags, name := o.flagOf(s); {
		case flags.Changed(name):
			sources[s.Key] = config.FromFlag
		case Variable(s.Variable) != "":
			sources[s.Key] = config.FromEnvironment
			fillFromEnvironment(flags, name, s.Variable, &found)
		}
	}
	if countsAsUnset(o.Config.Toolchain.KubesprayVersion) {
		delete(sources, "kubespray.version")
	}
	// Confirmation is given for one run, so it has no key in cluster.yaml.
	if !o.Flags.Changed("yes") && Variable("KUD_YES") != "" {
		fillFromEnvironment(o.Flags, "yes", "KUD_YES", &found)
	}

	cfg := o.Config
	cfg.Sources, cfg.LockID, cfg.Root, cfg.Limit = sources, Variable("KUD_LOCK_ID"), Root(cfg.Installer), Words(cfg.Limit)
	cache, _ := os.UserCacheDir()
	cfg.Toolchain.CacheDir = cmp.Or(cfg.Toolchain.CacheDir, filepath.Join(cmp.Or(cache, "/var/cache"), "kud"))
	for _, s := range config.Rows() {
		o.normalize(s, &cfg)
	}
	if _, err := os.Stat(cfg.Kata.Chart); err == nil {
		cfg.Kata.Chart = Absolute(cfg.Kata.Chart)
	}
	if cfg.Installer {
		cfg.Proxy = config.Proxy{HTTP: Variable("http_proxy"), HTTPS: Variable("https_proxy"), NoProxy: Variable("no_proxy")}
	} else if Variable("KUD_PLUGIN_ENABLED") == "true" {
		found.Add(finding.Warning, "onap-plugin", "KUD_PLUGIN_ENABLED is ignored: kud does not build the ONAP plugin",
			"Supply it as an addon.")
	}
	return cfg, found
}

// normalize splits lists, and makes paths absolute: children run in other folders, and the state outlives this one.
func (o *Options) normalize(s config.Setting, cfg *config.Config) {
	flags, name := o.flagOf(s)
	switch field := s.Field(cfg).(type) {
	case **bool:
		if value, _ := flags.GetBool(name); flags.Changed(name) {
			*field = &value
		}
	case *string:
		if s.Form == config.Path && (s.Key != "terraform" || *field != config.StandardInput) {
			*field = Absolute(*field)
		}
	case *[]string:
		if s.Form == config.Path {
			for i, path := range *field {
				(*field)[i] = Absolute(path)
			}
		} else if s.Form != config.Repeated && (s.Key != "addons" || flags.Changed(name)) { // nil addons are the installed ones
			*field = Words(*field)
		}
	}
}

func fillFromEnvironment(flags *pflag.FlagSet, flagName, name string, found *finding.Findings) {
	flag, value := flags.Lookup(flagName), Variable(name)
	if flag == nil { // installer.sh's command line lacks some
		return
	}
	switch name {
	case "KUD_DEBUG":
		value = "true" // any value, as in installer.sh
	case "KUD_ENABLE_TESTS", "ENABLE_KATA_WEBHOOK":
		if value != "true" && value != "false" {
			found.Add(finding.Warning, "environment", fmt.Sprintf("%s=%s counts as false", name, value),
				`As in installer.sh, only "true" turns it on.`)
			value = "false"
		}
	}
	if flag.Value.Type() == "stringSlice" {
		value = strings.Join(Words([]string{value}), ",")
	}
	if err := flags.Set(flag.Name, value); err != nil {
		found.Refuse("environment", fmt.Sprintf("%s=%s is no %s", name, value, flag.Value.Type()),
			fmt.Sprintf("Give it a value such as %s, or unset it.", flag.DefValue))
		_ = flag.Value.Set(flag.DefValue)
	}
}

// countsAsUnset reports whether a kubespray version is one that KUD's own files set.
func countsAsUnset(version string) bool {
	var found finding.Findings
	kubespray.Choose(version, "", &found)
	return len(found) > 0 && found.Err() == nil
}

// Variable trims a value: one from a file with CR LF line ends carries the CR.
func Variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// Words splits at commas and white space. Its result is never nil.
func Words(values []string) []string {
	return append([]string{}, strings.FieldsFunc(strings.Join(values, " "), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
}

// Root returns the folder that holds one folder per cluster.
func Root(installer bool) string {
	if dir := Variable("KUD_ROOT"); dir != "" {
		return Absolute(dir)
	}
	home, err := os.UserHomeDir()
	if installer || os.Geteuid() == 0 || err != nil {
		return rootOfKUD
	}
	return filepath.Join(cmp.Or(Variable("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "kud")
}

// Absolute resolves a path from the working folder. An empty one stays empty.
func Absolute(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest) // no shell expands it after "=" or in CI settings
	}
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}
