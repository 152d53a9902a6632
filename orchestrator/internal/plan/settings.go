package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/state"
)

func cloudSettings(in *Input) (settings []Setting) {
	if name := in.Config.CloudName(); name != "" {
		source := vars.FromFile
		if in.Config.Cloud.Name == "" {
			source = vars.FromTerraform
		}
		settings = append(settings, Setting{"cloud.name", name, source})
	}
	if in.Config.Cloud.External {
		settings = append(settings, Setting{"cloud.external", true, vars.FromFile})
	}
	return settings
}

// hideSecrets takes the secrets of cluster.yaml out of the settings and findings.
func hideSecrets(in *Input, plan *Plan) {
	if secrets := in.Secrets(); secrets != nil {
		for i, setting := range plan.Settings {
			plan.Settings[i].Value = vars.Masked(setting.Value, secrets)
		}
		plan.Findings = plan.Findings.Masked(secrets.Mask)
	}
}

// Setting is one of kud's own settings that was given or recalled.
type Setting struct {
	// Key is its key in cluster.yaml.
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Source string `json:"source"`
}

// urlLogin also matches a token that stands in the place of the user.
var urlLogin = regexp.MustCompile(`://[^/\s]+@`)

func listSettings(in *Input, existing input.Existing, kata *state.Kata) (settings []Setting) {
	given, recalled := in.Config.Settings(), recalledSettings(in, existing, kata)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value, source := given[key], in.Config.Sources[key]
		if source == "" {
			value, source = recalled[key], vars.FromCluster
		}
		switch typed := value.(type) {
		case nil:
			continue
		case string:
			if typed == "" && strings.HasPrefix(key, "mirror.") {
				typed = config.None
			}
			value = redact.URL(urlLogin.ReplaceAllString(typed, "://***@"))
		}
		if key == "inventory" {
			for _, earlier := range in.Config.EarlierInventories {
				settings = append(settings, Setting{key, earlier, source})
			}
		}
		settings = append(settings, Setting{key, value, source})
	}
	return settings
}

// recalledSettings are those that the record supplies when nothing else does.
func recalledSettings(in *Input, existing input.Existing, kata *state.Kata) map[string]any {
	record := in.Record
	settings := map[string]any{
		"addonsDir": record.AddonsDir, "tests.image": record.TestImage,
		"mirror.files": in.Config.Mirror.Files, "mirror.registry": in.Config.Mirror.Registry,
	}
	if len(record.Addons) > 0 && !in.Config.Installer {
		settings["addons"] = record.Addons
	}
	if len(record.Manifests) > 0 {
		settings["manifests"] = record.Manifests
	}
	if record.Installed && cmp.Or(in.Config.Toolchain.KubesprayDir, in.Config.Toolchain.KubesprayVersion) == "" {
		settings["kubespray.version"] = record.Kubespray
	}
	if kata != nil && existing.Exists && record.Kata != nil {
		settings["kata.chart"], settings["kata.version"] = kata.Chart, kata.Version
		settings["kata.shims"], settings["kata.valuesFile"] = kata.Shims, kata.ValuesFile
	}
	maps.DeleteFunc(settings, func(_ string, value any) bool { return value == "" })
	return settings
}

// showAddonValues gives each addon's step its values, as they are written.
func showAddonValues(in *Input, steps []Step) (settings []Setting) {
	for _, step := range steps {
		for name, v := range in.Config.File.AddonValues[step.Addon.Name] {
			if _, applies := in.Config.AddonValues[step.Addon.Name][name]; applies || step.Addon.Values != nil {
				step.Vars[name] = v.Shown
				settings = append(settings, Setting{"addons." + step.Addon.Name + ".values." + name, v.Shown, vars.FromFile})
			}
		}
	}
	return settings
}

func terraformSettings(in *Input) (settings []Setting) {
	file, terraform := in.Config.File, in.Config.Terraform
	if terraform.Source == "" {
		return nil
	}
	show := func(key string, value any) {
		if value != "" {
			settings = append(settings, Setting{"terraform." + key, value, vars.FromTerraform})
		}
	}
	if in.Config.Sources["terraform"] == "" {
		settings = append(settings, Setting{"terraform", terraform.Source, vars.FromCluster})
	}
	show("provider", terraform.Provider)
	show("networkID", terraform.NetworkID)
	for _, host := range file.Hosts {
		show("hosts."+host.Name, describeMachine(host, terraform.Machines[host.Name]))
	}
	return settings
}

func describeMachine(host config.Host, machine config.Machine) map[string]any {
	described := map[string]any{"hostKey": machine.HostKey, "certificate": machine.Certificate, "agent": machine.AgentSocket,
		"etcdVolume": host.EtcdVolumeID}
	if bastion := machine.Bastion; bastion != nil {
		described["bastion"], described["bastionHostKey"] = fmt.Sprintf("%s@%s:%d", bastion.User, bastion.Address, bastion.Port),
			bastion.HostKey
	}
	maps.DeleteFunc(described, func(_ string, value any) bool { return value == "" })
	for name, v := range host.Vars {
		described[name] = v.Shown
	}
	return described
}
