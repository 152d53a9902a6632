package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
)

// stockVersions are the values of kube_version that KUD's own group_vars has had.
var stockVersions = []string{"1.12.3", "1.14.3", "1.16.1", "1.16.8", "1.16.9", "1.17.5", "1.17.12", "1.19.3", "1.20.7"}

// ChooseVersion pins the version of Kubernetes. It returns the upgrade that leads there, and whether an unfinished one is given up.
func ChooseVersion(in *input.Input, existing input.Existing, set *vars.Set, found *finding.Findings) (upgrade *Upgrading, abandoned bool) {
	value, source := set.Own(input.KubeVersion)
	version, known := hostvars.Literal(value)
	version = strings.TrimPrefix(version, "v")
	stock := known && slices.Contains(stockVersions, version)
	switch kept := existing.BuiltWith[input.KubeVersion]; {
	case kept != "":
		if !known || stock {
			version = ""
		}
		var chosen string
		if chosen, upgrade, abandoned = chooseUpgrade(in, existing, found, version, source); chosen != version || chosen == kept {
			version, source = chosen, vars.FromCluster
		}
	case in.Archive != nil && (source == "" || stock):
		version, source = in.Archive.Kubernetes, "the backup"
	case (source == "" || stock) && !in.Release.Known():
		if stock {
			found.Refuse("kube-version", fmt.Sprintf("kube_version v%s is KUD's stock value, and kud knows no default of this kubespray",
				version),
				"Remove kube_version, or set it to a version that this kubespray supports.")
		}
		return nil, false
	case source == "" || stock:
		if stock {
			found.Add(finding.Notice, "kube-version",
				fmt.Sprintf("kube_version v%s is KUD's stock value: installing %s, the default of kubespray %s",
					version, in.Release.KubeDefault, in.Release.Tag), "Set kube_version to choose another.")
		}
		version, source = in.Release.KubeDefault, vars.FromDefault
	case !known:
		return nil, false
	}
	set.Put(vars.Variable{Name: input.KubeVersion, Value: version, Source: source, Why: "pinned, and " + vars.BareVersions})
	if in.Goal == input.Apply {
		checkKubeVersion(in, found, version, source)
	}
	return upgrade, abandoned
}

// checkKubeVersion leaves a version without checksums to the rules.
func checkKubeVersion(in *input.Input, found *finding.Findings, text, source string) {
	problem := finding.Finding{Check: "kube-version", Severity: finding.Error}
	if source != vars.FromCluster {
		problem.Variable = input.KubeVersion
	}
	switch version, err := semver.StrictNewVersion(text); {
	case err != nil:
		problem.Message, problem.Hint = fmt.Sprintf("kube_version %q (%s) is no full version", text, source),
			"Write three numbers, such as 1.34.3."
	case in.Release.Known() && version.LessThan(semver.MustParse(in.Release.KubeOldest)):
		problem.Message = fmt.Sprintf("kube_version is %s (%s), but kubespray %s installs %s to %s", text, source, in.Release.Tag,
			in.Release.KubeOldest, in.Release.KubeDefault)
		problem.Hint = kubespray.AdviseRelease("kubelet_checksums", text)
		if source == vars.FromCluster {
			problem.Hint += " With this release, install on fresh nodes."
		} else {
			problem.Hint += " With this release, choose a version in its range."
		}
	default:
		return
	}
	*found = append(*found, problem)
}
