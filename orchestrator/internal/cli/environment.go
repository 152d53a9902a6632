package cli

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

// fromFlagsAndEnvironment completes the parsed flags from the environment.
func (o *options) fromFlagsAndEnvironment() (config.Config, finding.Findings) {
	var found finding.Findings
	sources := map[string]string{}
	for _, s := range config.Rows() {
		switch flags, name := o.flagOf(s); {
		case flags.Changed(name):
			sources[s.Key] = config.FromFlag
		case variable(s.Variable) != "":
			sources[s.Key] = config.FromEnvironment
			fillFromEnvironment(flags, name, s.Variable, &found)
		}
	}
	if countsAsUnset(o.config.Toolchain.KubesprayVersion) {
		delete(sources, "kubespray.version")
	}
	// Confirmation is given for one run, so it has no key in cluster.yaml.
	if !o.flags.Changed("yes") && variable("KUD_YES") != "" {
		fillFromEnvironment(o.flags, "yes", "KUD_YES", &found)
	}

	cfg := o.config
	cfg.Sources, cfg.LockID, cfg.Root, cfg.Limit = sources, variable("KUD_LOCK_ID"), root(cfg.Installer), words(cfg.Limit)
	cache, _ := os.UserCacheDir()
	cfg.Toolchain.CacheDir = cmp.Or(cfg.Toolchain.CacheDir, filepath.Join(cmp.Or(cache, "/var/cache"), "kud"))
	for _, s := range config.Rows() {
		o.normalize(s, &cfg)
	}
	if _, err := os.Stat(cfg.Kata.Chart); err == nil {
		cfg.Kata.Chart = absolute(cfg.Kata.Chart)
	}
	if cfg.Installer {
		cfg.Proxy = config.Proxy{HTTP: variable("http_proxy"), HTTPS: variable("https_proxy"), NoProxy: variable("no_proxy")}
	} else if variable("KUD_PLUGIN_ENABLED") == "true" {
		found.Add(finding.Warning, "onap-plugin", "KUD_PLUGIN_ENABLED is ignored: kud does not build the ONAP plugin", "Supply it as an addon.")
	}
	return cfg, found
}

// normalize splits lists, and makes paths absolute: children run in other folders, and the state outlives this one.
func (o *options) normalize(s config.Setting, cfg *config.Config) {
	flags, name := o.flagOf(s)
	switch field := s.Field(cfg).(type) {
	case **bool:
		if value, _ := flags.GetBool(name); flags.Changed(name) {
			*field = &value
		}
	case *string:
		if s.Form == config.Path && (s.Key != "terraform" || *field != config.StandardInput) {
			*field = absolute(*field)
		}
	case *[]string:
		if s.Form == config.Path {
			for i, path := range *field {
				(*field)[i] = absolute(path)
			}
		} else if s.Form != config.Repeated && (s.Key != "addons" || flags.Changed(name)) { // nil addons are the installed ones
			*field = words(*field)
		}
	}
}

func fillFromEnvironment(flags *pflag.FlagSet, flagName, name string, found *finding.Findings) {
	flag, value := flags.Lookup(flagName), variable(name)
	if flag == nil { // installer.sh's command line lacks some
		return
	}
	switch name {
	case "KUD_DEBUG":
		value = "true" // any value, as in installer.sh
	case "KUD_ENABLE_TESTS", "ENABLE_KATA_WEBHOOK":
		if value != "true" && value != "false" {
			found.Add(finding.Warning, "environment", fmt.Sprintf("%s=%s counts as false", name, value), `As in installer.sh, only "true" turns it on.`)
			value = "false"
		}
	}
	if flag.Value.Type() == "stringSlice" {
		value = strings.Join(words([]string{value}), ",")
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

// variable trims a value: one from a file with CR LF line ends carries the CR.
func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// words splits at commas and white space. Its result is never nil.
func words(values []string) []string {
	return append([]string{}, strings.FieldsFunc(strings.Join(values, " "), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
}

// root returns the folder that holds one folder per cluster.
func root(installer bool) string {
	if dir := variable("KUD_ROOT"); dir != "" {
		return absolute(dir)
	}
	home, err := os.UserHomeDir()
	if installer || os.Geteuid() == 0 || err != nil {
		return rootOfKUD
	}
	return filepath.Join(cmp.Or(variable("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "kud")
}

func absolute(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest) // no shell expands it after "=" or in CI settings
	}
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}
