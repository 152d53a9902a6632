package plan

import (
	"slices"
	"strings"

	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/state"
)

// hideSecrets takes the secrets of cluster.yaml out of what kud has made of its values.
func (p *planner) hideSecrets() {
	if len(p.Config.File.Secrets) == 0 {
		return
	}
	var secrets redact.Secrets
	secrets.Spare(string(p.Folder), p.Config.Inventory, p.Config.File.Path)
	secrets.Spare(p.Config.EarlierInventories...)
	for _, value := range p.Config.File.Secrets {
		secrets.Add(value)
	}
	for i := range p.plan.Variables {
		if v := &p.plan.Variables[i]; v.shown == nil && (v.Source == fromKud || v.Source == fromMirror || v.Source == fromFile) {
			v.shown = masked(v.Shown(), &secrets)
		}
	}
	for i, setting := range p.plan.Settings {
		p.plan.Settings[i].Value = masked(setting.Value, &secrets)
	}
	for i, step := range p.plan.Steps {
		switch step.Name {
		case KataChartPull:
			p.plan.Steps[i].Description = secrets.Mask(step.Description)
		case Kubespray:
			for _, v := range p.plan.Variables {
				step.Vars[v.Name] = v.Shown()
			}
		}
	}
	for i, finding := range p.plan.Findings {
		p.plan.Findings[i].Message, p.plan.Findings[i].Hint = secrets.Mask(finding.Message), secrets.Mask(finding.Hint)
	}
	for _, value := range p.Config.File.Secrets {
		// Later runs have the chart from the file, or from the release.
		if kata := p.plan.Record.Kata; kata != nil && p.Config.Source("kata.chart") == fromFile && strings.Contains(kata.Chart, value) {
			p.plan.Record.Kata = &state.Kata{Shims: kata.Shims, ValuesFile: kata.ValuesFile}
		}
	}
}

func masked(value any, secrets *redact.Secrets) any {
	switch value := value.(type) {
	case string:
		return secrets.Mask(value)
	case []string:
		list := make([]string, len(value))
		for i, item := range value {
			list[i] = secrets.Mask(item)
		}
		return list
	default:
		return value
	}
}

// holdsSecret is for a value that kud reshapes, so that masking would no longer find the secret in it.
func (p *planner) holdsSecret(text string) bool {
	return slices.ContainsFunc(p.Config.File.Secrets, func(secret string) bool { return strings.Contains(text, secret) })
}
