package files

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/validate/files/rule"
)

// component is a program that kubespray downloads only if it has its checksum.
type component struct {
	variable string
	// checksum is the variable that the user can give it in. With an "s" it names the table, unless table does.
	checksum, table string
	used            func(*rule.Host) bool
}

var components = []component{
	{"etcd_version", "etcd_binary_checksum", "",
		func(h *rule.Host) bool { return h.Is(inventory.Etcd) && h.Get("etcd_deployment_type").Is("host") }},
	{"cni_version", "cni_binary_checksum", "", rule.Nodes},
	{"crictl_version", "crictl_binary_checksum", "crictl_checksums", rule.Nodes},
	{"containerd_version", "containerd_archive_checksum", "", func(h *rule.Host) bool {
		return rule.OnRuntime("containerd")(h) && h.Get("containerd_static_binary").Off() && !h.Own("containerd_checksum").Defined
	}},
	{"runc_version", "runc_binary_checksum", "runc_checksums", rule.OnRuntime("containerd")},
	{"nerdctl_version", "nerdctl_archive_checksum", "", rule.OnRuntime("containerd")},
	{"crio_version", "crio_archive_checksum", "", rule.OnRuntime("crio")},
	{"skopeo_version", "skopeo_binary_checksum", "", rule.OnRuntime("crio")},
	{"cri_dockerd_version", "cri_dockerd_archive_checksum", "", rule.OnRuntime("docker")},
	{"crun_version", "crun_binary_checksum", "crun_checksums", rule.When("crun_enabled")},
	{"youki_version", "youki_archive_checksum", "youki_checksums", rule.When("youki_enabled")},
	{"kata_containers_version", "kata_containers_binary_checksum", "", rule.When("kata_containers_enabled")},
	{"gvisor_version", "gvisor_runsc_binary_checksum", "", rule.When("gvisor_enabled")},
	{"helm_version", "helm_archive_checksum", "", rule.When("helm_enabled")},
	{"argocd_version", "argocd_install_checksum", "", rule.When("argocd_enabled")},
	{"yq_version", "yq_binary_checksum", "yq_checksums", rule.When("argocd_enabled")},
	{"cilium_cli_version", "ciliumcli_binary_checksum", "", rule.OnPlugin("cilium")},
	{"calico_ctl_version", "calicoctl_binary_checksum", "", rule.OnPlugin("calico")},
	// These have no variable for one checksum.
	{"calico_version", "", "calico_crds_checksums", rule.OnPlugin("calico")},
	{"calico_version", "", "calico_crds_archive_checksums", rule.OnPlugin("calico")},
	{"gateway_api_version", "", "gateway_api_standard_crds_checksums", rule.When("gateway_api_enabled")},
	{"prometheus_operator_crds_version", "", "prometheus_operator_crds_checksums", rule.When("prometheus_operator_crds_enabled")},
}

func checkComponentVersions(h *rule.Host) {
	for _, c := range components {
		if h.Own(c.variable).Defined && c.used(h) {
			requireChecksum(h, c)
		}
	}
	checkVersionPrefixes(h)
	// Without a checksum of the user's, one that is too old has been reported above.
	ownChecksum := slices.ContainsFunc([]string{"containerd_archive_checksum", "containerd_checksum", "downloads"},
		func(name string) bool { return h.Own(name).Defined })
	if rule.OnRuntime("containerd")(h) && (ownChecksum || h.Get("containerd_static_binary").On()) {
		h.RequireAtLeast("containerd_version", "1.3.7")
	}
}

var prefixedVersion = regexp.MustCompile(`^v\d`)

// checkVersionPrefixes finds each "v" that the planner has not dropped, as on a single host or behind a template.
func checkVersionPrefixes(h *rule.Host) {
	for _, name := range h.OwnNames() {
		if !strings.HasSuffix(name, "_version") || !prefixedVersion.MatchString(h.Get(name).String()) || !rule.Nodes(h) ||
			!h.Reads(name) || slices.ContainsFunc(components, func(c component) bool { return c.variable == name }) {
			continue
		}
		v, usual := h.Get(name), hostvars.Of(h.Facts.Defaults[name])
		hint := fmt.Sprintf("Write %s, without the v.", v.String()[1:])
		if slices.Contains(h.Facts.BareVersions, name) {
			h.Report(rule.Unworkable, name, fmt.Sprintf("%s is %s, and kubespray puts its own v before it", name, v), hint)
		} else if usual.Filled() && !prefixedVersion.MatchString(usual.String()) {
			h.Report(rule.Doubtful, name, fmt.Sprintf("%s is %s, but kubespray's default, %s, has no v", name, v, usual), hint)
		}
	}
}

// checkKubeChecksums leaves a version that is malformed or too old to the planner.
func checkKubeChecksums(h *rule.Host) {
	version, err := semver.StrictNewVersion(h.Get("kube_version").String())
	if err != nil || !h.Release.Known() || version.LessThan(semver.MustParse(h.Release.KubeOldest)) {
		return
	}
	c := component{variable: "kube_version", checksum: "kubelet_binary_checksum", table: "kubelet_checksums"}
	if h.Release.AssertsChecksums {
		c.checksum = ""
	}
	requireChecksum(h, c)
}

func requireChecksum(h *rule.Host, c component) {
	table := c.table
	if table == "" {
		table = c.checksum + "s"
	}
	v, versions := h.Get(c.variable), h.Facts.Versions[table]
	// The tables are a role's own variables, which only -e beats.
	_, replaced := h.Extra[table]
	if !h.Release.Known() || len(versions) == 0 || !v.IsNot(versions...) || replaced || h.Own(c.checksum).Defined ||
		h.Own("downloads").Defined {
		return
	}
	// YAML reads 20250407.0 as a number, and JSON drops its fraction.
	if v.Kind() == hostvars.Number && slices.Contains(versions, v.String()+".0") {
		return
	}
	hint := fmt.Sprintf("It has %s. %s", spans(versions), kubespray.AdviseRelease(table, v.String()))
	if bare := strings.TrimPrefix(v.String(), "v"); slices.Contains(versions, bare) {
		hint = fmt.Sprintf("Write %s, without the v.", bare)
	} else if c.checksum != "" {
		hint += fmt.Sprintf(" For another version, set %s too.", c.checksum)
	}
	h.Report(rule.Asserted, c.variable, fmt.Sprintf("%s is %s, for which kubespray %s has no checksum", c.variable, v, h.Release.Tag),
		hint)
}

// spans gives the first and the last version of each of the newest minor releases.
func spans(versions []string) string {
	const mostSpans = 4
	minor := func(version string) string { return version[:strings.LastIndex(version, ".")] }
	var all []string
	for start, i := 0, 0; i < len(versions); i++ {
		if i+1 == len(versions) || minor(versions[i+1]) != minor(versions[i]) {
			all = append(all, strings.Join(slices.Compact([]string{versions[start], versions[i]}), " to "))
			start = i + 1
		}
	}
	if len(all) > mostSpans {
		return strings.Join(all[len(all)-mostSpans:], ", ") + " and older ones"
	}
	return strings.Join(all, ", ")
}
