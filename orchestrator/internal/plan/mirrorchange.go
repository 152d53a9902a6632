package plan

import (
	"maps"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// mirrorChange names the checks of a mirror that moves or goes.
const mirrorChange = "mirror-change"

// KnownMirror returns the mirror that the cluster was last given. A record may be older than that field, and then the nodes tell of the registry.
func (in *Input) KnownMirror() config.Mirror {
	if stored := in.Record.Mirror; stored != nil {
		return config.Mirror{Files: stored.Files, Registry: stored.Registry}
	} else if in.Observed != nil {
		return config.MirrorOfEndpoint(in.Observed.settings["mirror-registry"])
	}
	return config.Mirror{}
}

// movesMirror reports whether the nodes are to download from elsewhere. Before they are looked at, that may only be likely.
func (p *planner) movesMirror() bool {
	known, wanted := p.KnownMirror(), p.Config.Mirror
	if p.Record.Mirror == nil {
		if p.Observed == nil || p.Config.AskedMirror.Files == config.NoMirror {
			return p.Config.AskedMirror != config.Mirror{}
		}
		known.Files = wanted.Files
	}
	return p.living && !known.Same(wanted)
}

// rememberMirror leaves a running cluster's as it is: the step that gives the nodes another notes that.
func (p *planner) rememberMirror() {
	if mirror := p.Config.Mirror; !p.holdsSecret(mirror.Files + "\n" + mirror.Registry) {
		p.plan.Mirror = &state.Mirror{Files: mirror.Files, Registry: mirror.Registry}
	}
	if p.plan.Record.Mirror = p.plan.Mirror; p.plan.Change.established && p.Goal != Adopt {
		p.plan.Record.Mirror = p.Record.Mirror
	}
	if p.Record.Mirror == nil {
		if p.Config.AskedMirror.Files == "" {
			p.plan.unknownMirror = append(p.plan.unknownMirror, mirrorPart{"mirror.files", "KUD_MIRROR_FILES", downloadSites})
		}
		if p.Config.AskedMirror.Registry == "" && p.Config.Mirror.Registry == "" {
			p.plan.unknownMirror = append(p.plan.unknownMirror, mirrorPart{"mirror.registry", "KUD_MIRROR_REGISTRY", imageSites})
		}
	}
}

// mirrorPart is a half of the mirror, with the variables that it sets.
type mirrorPart struct {
	key, variable string
	sites         map[string]string
}

// guardMirror is for a mirror that the record does not name. The variables that kubespray was given show that there was one.
func (p *Plan) guardMirror(last, now state.Applied) {
	for _, part := range p.unknownMirror {
		names := slices.Collect(maps.Keys(part.sites))
		if slices.ContainsFunc(names, last.Lacks) || !slices.ContainsFunc(names, now.Lacks) {
			continue
		}
		problem := finding.Finding{
			Check: mirrorChange, Severity: finding.Error, Final: true, Message: "the last run had " + part.key + ", and this one would take it from the nodes",
			Hint: "Give it again, as " + part.variable + " or in cluster.yaml, and kud stores it. To drop it, set it to " + config.NoMirror + ".",
		}
		if p.Provisional {
			problem.Severity = finding.Warning // the nodes may tell
		}
		p.Findings = append(p.Findings, problem)
	}
}
