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
	for _, s := range settings {
		switch flag := o.flags.Lookup(s.flag); {
		case flag != nil && flag.Changed:
			sources[s.key] = config.FromFlag
		case s.variable == "KUBESPRAY_VERSION" && countsAsUnset(variable(s.variable)):
		case variable(s.variable) != "":
			sources[s.key] = config.FromEnvironment
			if flag != nil {
				o.fillFromEnvironment(flag, s.variable, &found)
			}
		}
	}

	// Consent is given for one run, so it has no key in cluster.yaml.
	if flag := o.flags.Lookup("yes"); !flag.Changed && variable("KUD_YES") != "" {
		o.fillFromEnvironment(flag, "KUD_YES", &found)
	}
	cfg := o.config
	cfg.Sources, cfg.LockID = sources, variable("KUD_LOCK_ID")
	cfg.OVNInterface, cfg.CSARDir = variable("OVN_CENTRAL_INTERFACE"), variable("CSAR_DIR")
	if o.flags.Changed("kata") {
		cfg.Kata.Enabled = &o.kata
	}
	if o.flags.Changed("addons") {
		cfg.Addons = words(cfg.Addons)
	}
	cfg.Tests.Skip, cfg.SkipChecks, cfg.Kata.Shims = words(cfg.Tests.Skip), words(cfg.SkipChecks), words(cfg.Kata.Shims)
	cfg.SkipLevers, cfg.Limit = words(cfg.SkipLevers), words(cfg.Limit)
	cfg.Root = root(cfg.Installer)
	cache, _ := os.UserCacheDir()
	cfg.Toolchain = config.Toolchain{
		CacheDir:         cmp.Or(variable("KUD_CACHE_DIR"), filepath.Join(cmp.Or(cache, "/var/cache"), "kud")),
		KubesprayVersion: variable("KUBESPRAY_VERSION"),
		KubesprayDir:     variable("KUBESPRAY_DIR"),
		KubesprayRepo:    variable("KUBESPRAY_REPO"),
		AnsibleDir:       variable("KUD_ANSIBLE_DIR"),
		Python:           variable("KUD_PYTHON"),
	}
	cfg.Mirror = config.Mirror{Files: variable("KUD_MIRROR_FILES"), Registry: variable("KUD_MIRROR_REGISTRY")}
	if cfg.Installer {
		cfg.Proxy = config.Proxy{HTTP: variable("http_proxy"), HTTPS: variable("https_proxy"), NoProxy: variable("no_proxy")}
	} else if variable("KUD_PLUGIN_ENABLED") == "true" {
		found.Add(finding.Warning, "onap-plugin", "KUD_PLUGIN_ENABLED is ignored: kud does not build the ONAP plugin", "Supply it as an addon.")
	}

	// Children run in other folders, and the record outlives this one.
	for _, path := range []*string{
		&cfg.Inventory, &cfg.Kubeconfig, &cfg.AddonsDir, &cfg.Kata.ValuesFile, &cfg.Access.PrivateKey, &cfg.Access.BecomePasswordFile, &cfg.Access.VaultPasswordFile,
		&cfg.Toolchain.CacheDir, &cfg.Toolchain.KubesprayDir, &cfg.Toolchain.AnsibleDir, &cfg.CSARDir,
	} {
		*path = absolute(*path)
	}
	if cfg.Terraform.Source != config.StandardInput {
		cfg.Terraform.Source = absolute(cfg.Terraform.Source)
	}
	for i, path := range cfg.Manifests {
		cfg.Manifests[i] = absolute(path)
	}
	if _, err := os.Stat(cfg.Kata.Chart); err == nil {
		cfg.Kata.Chart = absolute(cfg.Kata.Chart)
	}
	return cfg, found
}

func (o *options) fillFromEnvironment(flag *pflag.Flag, name string, found *finding.Findings) {
	value := variable(name)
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
	if err := o.flags.Set(flag.Name, value); err != nil {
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
