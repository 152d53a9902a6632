package clusterfile

import (
	"fmt"
	"net/url"
	"strings"

	"kud/orchestrator/internal/config"
)

// applySettings fills in the settings that flags and the environment have too.
func (r *reader) applySettings(doc *document, cfg *config.Config) {
	if cfg.Sources == nil {
		cfg.Sources = map[string]string{}
	}
	for key, apply := range map[string]func(){
		"name":                func() { cfg.Name = doc.Name },
		"allInOne.address":    func() { cfg.NodeAddress = doc.AllInOne.Address },
		"runtime":             func() { cfg.Runtime = doc.Runtime },
		"addons":              func() { cfg.Addons = r.addonNames(doc.Addons, cfg.File.Lines) },
		"manifests":           func() { cfg.Manifests = texts(doc.Manifests) },
		"addonsDir":           func() { cfg.AddonsDir = string(doc.AddonsDir) },
		"addonTimeout":        func() { cfg.AddonTimeout = doc.AddonTimeout },
		"kubeconfig":          func() { cfg.Kubeconfig = string(doc.Kubeconfig) },
		"ovnCentralInterface": func() { cfg.OVNInterface = doc.OVNInterface },
		"health.timeout":      func() { cfg.HealthTimeout = doc.Health.Timeout },
		"skipChecks":          func() { cfg.SkipChecks = r.skipChecks(doc.SkipChecks, cfg.File.Lines) },
		"debug":               func() { cfg.Debug = doc.Debug },

		"ssh.user":               func() { cfg.Access.User = doc.SSH.User },
		"ssh.key":                func() { cfg.Access.PrivateKey = string(doc.SSH.Key) },
		"ssh.becomePassword":     func() { cfg.Access.BecomePassword = string(doc.SSH.BecomePassword) },
		"ssh.becomePasswordFile": func() { cfg.Access.BecomePasswordFile = string(doc.SSH.BecomePasswordFile) },
		"vault.password":         func() { cfg.Access.VaultPassword = string(doc.Vault.Password) },
		"vault.passwordFile":     func() { cfg.Access.VaultPasswordFile = string(doc.Vault.PasswordFile) },
		"vault.ids":              func() { cfg.Access.VaultIDs = r.vaultIDs(doc.Vault.IDs) },

		"kubespray.version":    func() { cfg.Toolchain.KubesprayVersion = doc.Kubespray.Version },
		"kubespray.dir":        func() { cfg.Toolchain.KubesprayDir = string(doc.Kubespray.Dir) },
		"kubespray.plain":      func() { cfg.Plain = doc.Kubespray.Plain },
		"kubespray.skipLevers": func() { cfg.SkipLevers = doc.Kubespray.SkipLevers },
		"kubespray.repo":       func() { cfg.Toolchain.KubesprayRepo = r.repository(doc.Kubespray.Repo) },
		"toolchain.cacheDir":   func() { cfg.Toolchain.CacheDir = string(doc.Toolchain.CacheDir) },
		"toolchain.ansibleDir": func() { cfg.Toolchain.AnsibleDir = string(doc.Toolchain.AnsibleDir) },
		"toolchain.python": func() {
			cfg.Toolchain.Python = r.resolveIf(strings.Contains(doc.Toolchain.Python, "/"), doc.Toolchain.Python)
		},

		"mirror.files":    func() { cfg.Mirror.Files = strings.TrimSpace(doc.Mirror.Files) },
		"mirror.registry": func() { cfg.Mirror.Registry = strings.TrimSpace(doc.Mirror.Registry) },

		"kata.enabled":              func() { cfg.Kata.Enabled = doc.Kata.Enabled },
		"kata.chart":                func() { cfg.Kata.Chart = r.chart(strings.TrimSpace(string(doc.Kata.Chart))) },
		"kata.version":              func() { cfg.Kata.Version = doc.Kata.Version },
		"kata.plainHTTP":            func() { cfg.Kata.PlainHTTP = doc.Kata.PlainHTTP },
		"kata.shims":                func() { cfg.Kata.Shims = doc.Kata.Shims },
		"kata.valuesFile":           func() { cfg.Kata.ValuesFile = string(doc.Kata.ValuesFile) },
		"kata.timeout":              func() { cfg.Kata.Timeout = doc.Kata.Timeout },
		"kata.webhook.enabled":      func() { cfg.Webhook.Permanent = doc.Kata.Webhook.Enabled },
		"kata.webhook.runtimeClass": func() { cfg.Webhook.RuntimeClass = doc.Kata.Webhook.RuntimeClass },

		"tests.enabled": func() { cfg.Tests.Enabled = doc.Tests.Enabled },
		"tests.skip":    func() { cfg.Tests.Skip = doc.Tests.Skip },
		"tests.timeout": func() { cfg.Tests.Timeout = doc.Tests.Timeout },
		"tests.image":   func() { cfg.Tests.Image = doc.Tests.Image },
		"tests.csarDir": func() { cfg.CSARDir = string(doc.Tests.CSARDir) },
	} {
		if r.claim(key, cfg) {
			apply()
		}
	}
	r.refuseTogether("ssh.becomePassword", "ssh.becomePasswordFile")
	r.refuseTogether("vault.password", "vault.passwordFile")
	r.applyAddons(doc.Addons, cfg)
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
		if source := cfg.Sources[other]; r.lines[key] == 0 || (source != "" && source != config.FromFile) {
			return false
		}
	}
	cfg.Sources[key], cfg.File.Lines[key] = config.FromFile, r.lines[key]
	return true
}

func (r *reader) refuseTogether(first, second string) {
	if r.lines[first] > 0 && r.lines[second] > 0 {
		r.refuseKey(second, fmt.Sprintf("cannot stand together with %s in line %d", label(first), r.lines[first]), "Keep one of them.")
	}
}

func (r *reader) skipChecks(names []string, lines map[string]int) []string {
	for i, name := range names {
		lines["skipChecks/"+name] = r.lines[indexed("skipChecks", i)]
	}
	return names
}

func texts(paths []path) []string {
	all := make([]string, len(paths))
	for i, path := range paths {
		all[i] = string(path)
	}
	return all
}

func (r *reader) vaultIDs(ids []string) []string {
	resolved := make([]string, len(ids))
	for i, id := range ids {
		file := strings.Index(id, "@") + 1
		resolved[i] = id[:file] + r.resolve(id[file:])
	}
	return resolved
}

func (r *reader) repository(repo string) string {
	if parsed, err := url.Parse(repo); strings.HasPrefix(repo, "http") && (err != nil || parsed.User != nil) {
		r.refuseKey("kubespray.repo", "holds a login, which git would show in the process list", "Leave it to a credential helper of git, or to ~/.netrc.")
		return ""
	}
	return r.resolveIf(!strings.Contains(repo, ":"), repo)
}

func (r *reader) chart(chart string) string {
	return r.resolveIf(chart != "" && !strings.Contains(chart, "://"), chart)
}

func (r *reader) resolveIf(isPath bool, text string) string {
	if isPath {
		return r.resolve(text)
	}
	return text
}
