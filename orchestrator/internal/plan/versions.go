package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/finding"
)

const kubeVersion = "kube_version"

// stockVersions are the values of kube_version that KUD's own group_vars has had.
var stockVersions = []string{"1.12.3", "1.14.3", "1.16.1", "1.16.8", "1.16.9", "1.17.5", "1.17.12", "1.19.3", "1.20.7"}

// componentVersions had a leading "v" before kubespray v2.28, and must not now.
var componentVersions = []string{
	"argocd_version", "calico_version", "cert_manager_version", "cilium_version", "cni_version", "coredns_version",
	"crictl_version", "crio_version", "etcd_version", "flannel_cni_version", "flannel_version", "helm_version",
	"kube_ovn_version", "kube_router_version", "kube_vip_version", "metallb_version", "metrics_server_version",
	"multus_version", "runc_version",
}

var prefixedVersion = regexp.MustCompile(`^v\d`)

func (p *planner) setVersions() {
	const why = `kubespray wants versions without the "v"`
	for _, name := range componentVersions {
		value, source := p.own(name)
		if version, _ := literal(value); prefixedVersion.MatchString(version) {
			p.impose(name, version[1:], source, why)
		}
	}

	value, source := p.own(kubeVersion)
	version, known := literal(value)
	version = strings.TrimPrefix(version, "v")
	stock := known && slices.Contains(stockVersions, version)
	switch kept := p.kept[kubeVersion]; {
	case kept != "":
		if !known || stock {
			version = ""
		}
		if chosen := p.chooseUpgrade(version, source); chosen != version || chosen == kept {
			version, source = chosen, fromCluster
		}
	case p.Archive != nil && (source == "" || stock):
		version, source = p.Archive.Kubernetes, "the backup"
	case (source == "" || stock) && !p.Release.Known():
		if stock {
			p.found.Refuse("kube-version", fmt.Sprintf("kube_version v%s is KUD's stock value, and kud knows no default of this kubespray", version),
				"Remove kube_version, or set it to a version that this kubespray supports.")
		}
		return
	case source == "" || stock:
		if stock {
			p.found.Add(finding.Notice, "kube-version", fmt.Sprintf("kube_version v%s is KUD's stock value: installing %s, the default of kubespray %s",
				version, p.Release.KubeDefault, p.Release.Tag), "Set kube_version to choose another.")
		}
		version, source = p.Release.KubeDefault, fromDefault
	case !known:
		return
	}
	p.set(Variable{Name: kubeVersion, Value: version, Source: source, Why: "pinned, and " + why})
	if p.Goal == Apply {
		p.checkKubeVersion(version, source)
	}
}

// checkKubeVersion leaves a version without checksums to the rules.
func (p *planner) checkKubeVersion(text, source string) {
	problem := finding.Finding{Check: "kube-version", Severity: finding.Error}
	if source != fromCluster {
		problem.Variable = kubeVersion
	}
	switch version, err := semver.StrictNewVersion(text); {
	case err != nil:
		problem.Message, problem.Hint = fmt.Sprintf("kube_version %q (%s) is no full version", text, source), "Write three numbers, such as 1.34.3."
	case p.Release.Known() && version.LessThan(semver.MustParse(p.Release.KubeOldest)):
		problem.Message = fmt.Sprintf("kube_version is %s (%s), but kubespray %s installs %s to %s", text, source, p.Release.Tag, p.Release.KubeOldest, p.Release.KubeDefault)
		problem.Hint = "Choose a version in that range, or another KUBESPRAY_VERSION."
		if source == fromCluster {
			problem.Hint = "Choose a KUBESPRAY_VERSION that supports it, or install on fresh nodes."
		}
	default:
		return
	}
	*p.found = append(*p.found, problem)
}

// kubeMinor returns the cluster's minor version, or 0 when kud cannot tell.
func (p *planner) kubeMinor() uint64 {
	text, _ := literal(p.effective(kubeVersion))
	if p.Foreign != nil {
		text = p.Foreign.Version
	}
	if version, err := semver.NewVersion(text); err == nil {
		return version.Minor()
	}
	return 0
}
