package change

import (
	"maps"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
	"kud/orchestrator/internal/state"
)

// MovesImages reports whether the control plane's images get other names.
func (c Change) MovesImages() bool {
	return slices.ContainsFunc(vars.ImageRepositoryVariables, func(name string) bool { return slices.Contains(c.Variables, name) })
}

// MovesRegistries reports whether containerd is told of other registries.
func (c Change) MovesRegistries() bool { return slices.Contains(c.Variables, vars.RegistriesVariable) }

// mirrorChange names the checks of a mirror that moves or goes.
const mirrorChange = "mirror-change"

// MovesMirror reports whether the nodes are to download from elsewhere. Before they are looked at, that may only be likely.
func MovesMirror(in *input.Input, existing input.Existing) bool {
	known, wanted := in.KnownMirror(), in.Config.Mirror
	if in.Record.Mirror == nil {
		if in.Observed == nil || in.Config.AskedMirror.Files == config.None {
			return in.Config.AskedMirror != config.Mirror{}
		}
		known.Files = wanted.Files
	}
	return existing.Exists && !known.Same(wanted)
}

// UnknownMirror returns the parts of the mirror of which neither the user nor the record says anything.
func UnknownMirror(in *input.Input) (parts []MirrorPart) {
	if in.Record.Mirror == nil && in.Config.AskedMirror.Files == "" {
		parts = append(parts, MirrorPart{"mirror.files", "KUD_MIRROR_FILES", vars.DownloadSites})
	}
	if in.Record.Mirror == nil && in.Config.AskedMirror.Registry == "" && in.Config.Mirror.Registry == "" {
		parts = append(parts, MirrorPart{"mirror.registry", "KUD_MIRROR_REGISTRY", vars.ImageSites})
	}
	return parts
}

// MirrorPart is a half of the mirror, with the variables that it sets.
type MirrorPart struct {
	key, variable string
	sites         map[string]string
}

// GuardMirror is for a mirror that the record does not name. The variables that kubespray was given show that there was one.
func GuardMirror(unknown []MirrorPart, last, now state.Applied, provisional bool) (found finding.Findings) {
	for _, part := range unknown {
		names := slices.Collect(maps.Keys(part.sites))
		if slices.ContainsFunc(names, last.Lacks) || !slices.ContainsFunc(names, now.Lacks) {
			continue
		}
		problem := finding.Finding{
			Check: mirrorChange, Severity: finding.Error, Final: true,
			Message: "the last run had " + part.key + ", and this one would take it from the nodes",
			Hint:    "Give it again, as " + part.variable + " or in cluster.yaml, and kud stores it. To drop it, set it to " + config.None + ".",
		}
		if provisional {
			problem.Severity = finding.Warning // the nodes may tell
		}
		found = append(found, problem)
	}
	return found
}
