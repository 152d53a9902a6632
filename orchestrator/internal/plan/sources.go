package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/redact"
)

// Setting is one of kud's own settings that was given or recalled.
type Setting struct {
	// Key is its key in cluster.yaml.
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Source string `json:"source"`
}

// urlLogin also matches a token that stands in the place of the user.
var urlLogin = regexp.MustCompile(`://[^/\s]+@`)

func (p *planner) listSettings() {
	given, recalled := p.Config.Settings(), p.recalledSettings()
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value, source := given[key], p.Config.Sources[key]
		if source == "" {
			value, source = recalled[key], fromCluster
		}
		switch typed := value.(type) {
		case nil:
			continue
		case string:
			if typed == "" && strings.HasPrefix(key, "mirror.") {
				typed = config.NoMirror
			}
			value = redact.URL(urlLogin.ReplaceAllString(typed, "://***@"))
		}
		if key == "inventory" {
			for _, earlier := range p.Config.EarlierInventories {
				p.plan.Settings = append(p.plan.Settings, Setting{key, earlier, source})
			}
		}
		p.plan.Settings = append(p.plan.Settings, Setting{key, value, source})
	}
}

// recalledSettings are those that the record supplies when nothing else does.
func (p *planner) recalledSettings() map[string]any {
	record := p.Record
	settings := map[string]any{
		"addonsDir": record.AddonsDir, "tests.image": record.TestImage,
		"mirror.files": p.Config.Mirror.Files, "mirror.registry": p.Config.Mirror.Registry,
	}
	if len(record.Addons) > 0 && !p.Config.Installer {
		settings["addons"] = record.Addons
	}
	if len(record.Manifests) > 0 {
		settings["manifests"] = record.Manifests
	}
	if record.Installed && cmp.Or(p.Config.Toolchain.KubesprayDir, p.Config.Toolchain.KubesprayVersion) == "" {
		settings["kubespray.version"] = record.Kubespray
	}
	if kata := p.plan.Kata; kata != nil && p.living && record.Kata != nil {
		settings["kata.chart"], settings["kata.version"] = kata.Chart, kata.Version
		settings["kata.shims"], settings["kata.valuesFile"] = kata.Shims, kata.ValuesFile
	}
	maps.DeleteFunc(settings, func(_ string, value any) bool { return value == "" })
	return settings
}

// showAddonValues gives each addon's step its values, as they are written.
func (p *planner) showAddonValues() {
	for _, step := range p.plan.Steps {
		for name, v := range p.Config.File.AddonValues[step.Addon.Name] {
			if _, applies := p.Config.AddonValues[step.Addon.Name][name]; applies || step.Addon.Values != nil {
				step.Vars[name] = v.Shown
				p.plan.Settings = append(p.plan.Settings, Setting{"addons." + step.Addon.Name + ".values." + name, v.Shown, fromFile})
			}
		}
	}
	slices.SortStableFunc(p.plan.Settings, func(a, b Setting) int { return cmp.Compare(a.Key, b.Key) })
}
