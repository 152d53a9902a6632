package clusterfile

import (
	"net/url"
	"reflect"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
)

// applySettings fills in the settings that no flag or environment variable has given.
func (r *reader) applySettings(whole reflect.Value, doc *document, cfg *config.Config) {
	if cfg.Sources == nil {
		cfg.Sources = map[string]string{}
	}
	for _, s := range config.Rows() {
		switch {
		case !r.claim(s.Key, cfg):
		case s.Key == "addons":
			cfg.Addons = r.addonNames(doc.Addons, cfg.File.Lines)
		default:
			assign(reflect.ValueOf(s.Field(cfg)).Elem(), valueAt(whole, s.Key))
			r.refine(s.Key, cfg)
		}
	}
	if r.claim("ssh.becomePassword", cfg) {
		cfg.Access.BecomePassword = string(doc.SSH.BecomePassword)
	}
	if r.claim("vault.password", cfg) {
		cfg.Access.VaultPassword = string(doc.Vault.Password)
	}
	r.RejectTogether("ssh.becomePassword", "ssh.becomePasswordFile")
	r.RejectTogether("vault.password", "vault.passwordFile")
	r.applyAddons(doc.Addons, cfg)
}

// refine completes the few settings that have a syntax of their own, mostly text that may or may not be a path.
func (r *reader) refine(key string, cfg *config.Config) {
	switch key {
	case "terraform":
		if cfg.Terraform.Source == r.Resolve(config.StandardInput) {
			cfg.Terraform.Source = config.StandardInput
		}
	case "vault.ids":
		for i, id := range cfg.Access.VaultIDs {
			file := strings.Index(id, "@") + 1
			cfg.Access.VaultIDs[i] = id[:file] + r.Resolve(id[file:])
		}
	case "kubespray.repo":
		cfg.Toolchain.KubesprayRepo = r.repository(cfg.Toolchain.KubesprayRepo)
	case "toolchain.python":
		cfg.Toolchain.Python = r.resolveIf(strings.Contains(cfg.Toolchain.Python, "/"), cfg.Toolchain.Python)
	case "kata.chart":
		cfg.Kata.Chart = r.chart(strings.TrimSpace(cfg.Kata.Chart))
	case "skipChecks":
		for i, name := range cfg.SkipChecks {
			cfg.File.Lines[key+"/"+name] = r.Lines[strictyaml.Indexed(key, i)]
		}
	}
}

// rivals are other ways to give a key's setting. One from a flag or the environment beats the key.
var rivals = map[string][]string{
	"ssh.becomePassword": {"ssh.becomePasswordFile"},
	"vault.password":     {"vault.passwordFile"},
	"inventory":          {"allInOne.enabled", "terraform"},
	"allInOne.enabled":   {"inventory", "terraform"},
	"terraform":          {"inventory", "allInOne.enabled"},
	"hosts":              {"inventory", "allInOne.enabled", "terraform"},
}

// claim reports whether the file decides a setting, and notes that it does.
func (r *reader) claim(key string, cfg *config.Config) bool {
	for _, other := range append([]string{key}, rivals[key]...) {
		if source := cfg.Sources[other]; r.Lines[key] == 0 || (source != "" && source != config.FromFile) {
			return false
		}
	}
	cfg.Sources[key], cfg.File.Lines[key] = config.FromFile, r.Lines[key]
	return true
}

func (r *reader) repository(repo string) string {
	if parsed, err := url.Parse(repo); strings.HasPrefix(repo, "http") && (err != nil || parsed.User != nil) {
		r.RejectKey("kubespray.repo", "holds a login, which git would show in the process list",
			"Leave it to a credential helper of git, or to ~/.netrc.")
		return ""
	}
	return r.resolveIf(!strings.Contains(repo, ":"), repo)
}

func (r *reader) chart(chart string) string {
	return r.resolveIf(chart != "" && !strings.Contains(chart, "://"), chart)
}

func (r *reader) resolveIf(isPath bool, text string) string {
	if isPath {
		return r.Resolve(text)
	}
	return text
}
