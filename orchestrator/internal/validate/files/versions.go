package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible/hostvars"
)

// component is a program that kubespray downloads only if it has its checksum.
type component struct {
	variable string
	// checksum is the variable that the user can give it in. With an "s" it names the table, unless table does.
	checksum, table string
	used            func(*host) bool
}

func onRuntime(name string) func(*host) bool {
	return func(h *host) bool { return nodes(h) && h.get("container_manager").Is(name) }
}

func when(flag string) func(*host) bool {
	return func(h *host) bool { return nodes(h) && h.get(flag).On() }
}

func onPlugin(name string) func(*host) bool {
	return func(h *host) bool { return nodes(h) && h.plugin().Is(name) }
}

var components = []component{
	{"etcd_version", "etcd_binary_checksum", "",
		func(h *host) bool { return h.is(inventory.Etcd) && h.get("etcd_deployment_type").Is("host") }},
	{"cni_version", "cni_binary_checksum", "", nodes},
	{"crictl_version", "crictl_binary_checksum", "crictl_checksums", nodes},
	{"containerd_version", "containerd_archive_checksum", "", func(h *host) bool {
		return onRuntime("containerd")(h) && h.get("containerd_static_binary").Off() && !h.own("containerd_checksum").Defined
	}},
	{"runc_version", "runc_binary_checksum", "runc_checksums", onRuntime("containerd")},
	{"nerdctl_version", "nerdctl_archive_checksum", "", onRuntime("containerd")},
	{"crio_version", "crio_archive_checksum", "", onRuntime("crio")},
	{"skopeo_version", "skopeo_binary_checksum", "", onRuntime("crio")},
	{"cri_dockerd_version", "cri_dockerd_archive_checksum", "", onRuntime("docker")},
	{"crun_version", "crun_binary_checksum", "crun_checksums", when("crun_enabled")},
	{"youki_version", "youki_archive_checksum", "youki_checksums", when("youki_enabled")},
	{"kata_containers_version", "kata_containers_binary_checksum", "", when("kata_containers_enabled")},
	{"gvisor_version", "gvisor_runsc_binary_checksum", "", when("gvisor_enabled")},
	{"helm_version", "helm_archive_checksum", "", when("helm_enabled")},
	{"argocd_version", "argocd_install_checksum", "", when("argocd_enabled")},
	{"yq_version", "yq_binary_checksum", "yq_checksums", when("argocd_enabled")},
	{"cilium_cli_version", "ciliumcli_binary_checksum", "", onPlugin("cilium")},
	{"calico_ctl_version", "calicoctl_binary_checksum", "", onPlugin("calico")},
	// These have no variable for one checksum.
	{"calico_version", "", "calico_crds_checksums", onPlugin("calico")},
	{"calico_version", "", "calico_crds_archive_checksums", onPlugin("calico")},
	{"gateway_api_version", "", "gateway_api_standard_crds_checksums", when("gateway_api_enabled")},
	{"prometheus_operator_crds_version", "", "prometheus_operator_crds_checksums", when("prometheus_operator_crds_enabled")},
}

func checkComponentVersions(h *host) {
	for _, c := range components {
		if h.own(c.variable).Defined && c.used(h) {
			h.requireChecksum(c)
		}
	}
	// Without a checksum of the user's, one that is too old has been reported above.
	ownChecksum := slices.ContainsFunc([]string{"containerd_archive_checksum", "containerd_checksum", "downloads"},
		func(name string) bool { return h.own(name).Defined })
	if onRuntime("containerd")(h) && (ownChecksum || h.get("containerd_static_binary").On()) {
		h.requireAtLeast("containerd_version", "1.3.7")
	}
}

// checkKubeChecksums leaves a version that is malformed or too old to the planner.
func checkKubeChecksums(h *host) {
	version, err := semver.StrictNewVersion(h.get("kube_version").String())
	if err != nil || !h.Release.Known() || version.LessThan(semver.MustParse(h.Release.KubeOldest)) {
		return
	}
	c := component{variable: "kube_version", checksum: "kubelet_binary_checksum", table: "kubelet_checksums"}
	if h.Release.AssertsChecksums {
		c.checksum = ""
	}
	h.requireChecksum(c)
}

func (h *host) requireChecksum(c component) {
	table := c.table
	if table == "" {
		table = c.checksum + "s"
	}
	v, versions := h.get(c.variable), h.facts.Versions[table]
	// The tables are a role's own variables, which only -e beats.
	_, replaced := h.Extra[table]
	if !h.Release.Known() || len(versions) == 0 || !v.IsNot(versions...) || replaced || h.own(c.checksum).Defined ||
		h.own("downloads").Defined {
		return
	}
	// YAML reads 20250407.0 as a number, and JSON drops its fraction.
	if v.Kind() == hostvars.Number && slices.Contains(versions, v.String()+".0") {
		return
	}
	hint := fmt.Sprintf("It has %s.", spans(versions))
	if bare := strings.TrimPrefix(v.String(), "v"); slices.Contains(versions, bare) {
		hint = fmt.Sprintf("Write %s, without the v.", bare)
	} else if c.checksum != "" {
		hint += fmt.Sprintf(" For another, set %s too.", c.checksum)
	}
	h.report(asserted, c.variable, fmt.Sprintf("%s is %s, for which kubespray %s has no checksum", c.variable, v, h.Release.Tag), hint)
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

func (h *host) requireAtLeast(variable, oldest string) {
	version, err := semver.NewVersion(h.get(variable).String())
	floor, floorErr := semver.NewVersion(oldest)
	if err == nil && floorErr == nil && version.LessThan(floor) {
		h.report(asserted, variable, fmt.Sprintf("%s is %s, and kubespray needs %s or later", variable, h.get(variable), oldest),
			"Raise it, or remove it.")
	}
}
