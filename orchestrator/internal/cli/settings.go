package cli

import (
	"path/filepath"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// setting is one thing that can be said in up to three ways. The first that is given wins.
type setting struct{ flag, variable, key string }

var settings = []setting{
	{"name", "", "name"},
	{"inventory", "", "inventory"},
	{"terraform", "", "terraform"},
	{"kubeconfig", "", "kubeconfig"},
	{"all-in-one", "", "allInOne.enabled"},
	{"address", "OVN_CENTRAL_IP_ADDRESS", "allInOne.address"},

	{"user", "", "ssh.user"},
	{"private-key", "", "ssh.key"},
	{"become-password-file", "ANSIBLE_BECOME_PASSWORD_FILE", "ssh.becomePasswordFile"},
	{"vault-password-file", "ANSIBLE_VAULT_PASSWORD_FILE", "vault.passwordFile"},
	{"vault-id", "", "vault.ids"},

	{"", "KUBESPRAY_VERSION", "kubespray.version"},
	{"", "KUBESPRAY_DIR", "kubespray.dir"},
	{"", "KUBESPRAY_REPO", "kubespray.repo"},
	{"plain", "KUD_PLAIN", "kubespray.plain"},
	{"skip-lever", "KUD_SKIP_LEVERS", "kubespray.skipLevers"},
	{"", "KUD_CACHE_DIR", "toolchain.cacheDir"},
	{"", "KUD_ANSIBLE_DIR", "toolchain.ansibleDir"},
	{"", "KUD_PYTHON", "toolchain.python"},
	{"", "KUD_MIRROR_FILES", "mirror.files"},
	{"", "KUD_MIRROR_REGISTRY", "mirror.registry"},

	{"runtime", "CONTAINER_RUNTIME", "runtime"},
	{"kata", "KUD_KATA", "kata.enabled"},
	{"kata-chart", "KUD_KATA_CHART", "kata.chart"},
	{"kata-version", "KUD_KATA_VERSION", "kata.version"},
	{"kata-plain-http", "KUD_KATA_PLAIN_HTTP", "kata.plainHTTP"},
	{"kata-shims", "KUD_KATA_SHIMS", "kata.shims"},
	{"kata-values", "KUD_KATA_VALUES", "kata.valuesFile"},
	{"kata-timeout", "KUD_KATA_TIMEOUT", "kata.timeout"},
	{"kata-webhook", "ENABLE_KATA_WEBHOOK", "kata.webhook.enabled"},
	{"kata-runtime-class", "KATA_WEBHOOK_RUNTIMECLASS", "kata.webhook.runtimeClass"},

	{"manifests", "", "manifests"},
	{"addons", "KUD_ADDONS", "addons"},
	{"addons-dir", "KUD_ADDONS_DIR", "addonsDir"},
	{"addon-timeout", "KUD_ADDON_TIMEOUT", "addonTimeout"},
	{"", "OVN_CENTRAL_INTERFACE", "ovnCentralInterface"},

	{"tests", "KUD_ENABLE_TESTS", "tests.enabled"},
	{"skip-test", "KUD_SKIP_TESTS", "tests.skip"},
	{"test-timeout", "KUD_TEST_TIMEOUT", "tests.timeout"},
	{"test-image", "KUD_TEST_IMAGE", "tests.image"},
	{"", "CSAR_DIR", "tests.csarDir"},
	{"health-timeout", "KUD_HEALTH_TIMEOUT", "health.timeout"},
	{"skip-check", "KUD_SKIP_CHECKS", "skipChecks"},
	{"debug", "KUD_DEBUG", "debug"},
}

// resolve completes the parsed flags from the environment, and then from the cluster's file.
func (o *options) resolve() (config.Config, finding.Findings) {
	cfg, found := o.fromFlagsAndEnvironment()
	if o.file != "" {
		found = append(found, clusterfile.Load(absolute(o.file), &cfg)...)
	} else if path := recordedFile(cfg); path != "" {
		found = append(found, clusterfile.Load(path, &cfg)...)
	}
	return cfg, found
}

// recordedFile returns the file of the last apply, for a cluster that has only its name given.
func recordedFile(cfg config.Config) string {
	if !config.SafeName(cfg.Name) || cfg.Inventory != "" || cfg.Terraform.Source != "" || cfg.Kubeconfig != "" || cfg.AllInOne {
		return ""
	}
	record, _ := state.Folder(filepath.Join(cfg.Root, cfg.Name)).Load() // the workflow reports one that cannot be read
	return record.File
}
