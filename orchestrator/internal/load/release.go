package load

import (
	"fmt"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
)

// Release returns the kubespray for a cluster that has no record.
func Release(source config.Toolchain, found *finding.Findings) kubespray.Release {
	return chooseRelease(plan.Input{Config: config.Config{Toolchain: source}}, "", found)
}

func chooseRelease(in plan.Input, assumed string, found *finding.Findings) kubespray.Release {
	source, recorded := in.Config.Toolchain, in.Record.Kubespray
	if !in.Record.Installed {
		recorded = assumed
	}
	switch {
	case source.KubesprayDir != "":
	case !in.Goal.NeedsKubespray() && recorded != "":
		// The checkout that built the cluster may be gone.
		return kubespray.Lookup(recorded)
	default:
		return kubespray.Choose(source.KubesprayVersion, recorded, found)
	}
	release := kubespray.Inspect(source.KubesprayDir, found)
	if asked := source.KubesprayVersion; release.Tag != "" && asked != "" && kubespray.Lookup(asked).Tag != release.Tag {
		found.Add(finding.Warning, "kubespray-version",
			fmt.Sprintf("the checkout %s holds kubespray %s, so the version %s is ignored", source.KubesprayDir, release.Tag, asked),
			"Give only one of KUBESPRAY_DIR (kubespray.dir) and KUBESPRAY_VERSION (kubespray.version).")
	}
	return release
}
