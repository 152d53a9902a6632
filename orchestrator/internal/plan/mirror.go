package plan

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

// kubespray's defaults for the variables that all its other sources are made of.
var (
	downloadSites = map[string]string{
		"github_url": "https://github.com", "dl_k8s_io_url": "https://dl.k8s.io",
		"storage_googleapis_url": "https://storage.googleapis.com", "get_helm_url": "https://get.helm.sh",
		"argocd_install_url": "https://raw.githubusercontent.com/argoproj/argo-cd/v{{ argocd_version }}/manifests/install.yaml",
	}
	imageSites = map[string]string{
		"kube_image_repo": "registry.k8s.io", "gcr_image_repo": "gcr.io", "docker_image_repo": "docker.io",
		"quay_image_repo": "quay.io", "github_image_repo": "ghcr.io",
	}
)

const (
	mirrorCheck = "mirror-source"
	fromMirror  = "the mirror"

	registriesVariable = "containerd_registries_mirrors"
)

// useMirror moves the user's own sources too: a bundle is collected from them, with the same files.
func (p *planner) useMirror() {
	if p.Config.Mirror.Validate().Err() != nil {
		return
	}
	if p.Config.Mirror.Files != "" {
		for _, name := range p.downloadVariables() {
			p.moveDownload(name)
		}
	}
	if p.Config.Mirror.Registry != "" {
		p.moveImages()
		p.redirectRuntime()
	}
}

func (p *planner) downloadVariables() []string {
	names := slices.Collect(maps.Keys(downloadSites))
	note := func(vars map[string]any) {
		for name := range vars {
			if strings.HasSuffix(name, "_download_url") && p.Release.Facts().Reads(name) {
				names = append(names, name)
			}
		}
	}
	note(p.Extra)
	for _, host := range p.Inventory.Hosts {
		note(host.Vars)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// sourceByHost returns each member's value, or nil if one has neither its own nor the usual one.
func (p *planner) sourceByHost(name, usual string) map[string]any {
	own, values := p.ownByHost(name), map[string]any{}
	for _, host := range p.Inventory.Hosts {
		switch value, given := own[host.Name]; {
		case len(host.Roles) == 0:
		case given:
			values[host.Name] = value
		case usual == "":
			return nil
		default:
			values[host.Name] = usual
		}
	}
	return values
}

// commonText returns the text that all hosts have, if they have the same and it needs no Ansible to tell.
func commonText(byHost map[string]any) (string, bool) {
	values := slices.Collect(maps.Values(byHost))
	if len(values) == 0 || slices.ContainsFunc(values, func(value any) bool { return !reflect.DeepEqual(value, values[0]) }) {
		return "", false
	}
	return literal(values[0])
}

func (p *planner) moveDownload(name string) {
	mirror, v := p.Config.Mirror, Variable{Name: name, Source: fromMirror}
	byHost := p.sourceByHost(name, downloadSites[name])
	switch url, plain := commonText(byHost); {
	case byHost == nil:
		p.found.Add(finding.Warning, mirrorCheck, name+" is set for some hosts only, so those do not get it from the mirror", "Set it for all hosts.")
		p.lastFindingIsAbout(name)
		return
	case plain:
		if v.Value = mirror.URL(url); p.holdsSecret(url) {
			v.shown = mirror.File("HOST/PATH")
		}
	default:
		// Inside a template, versions of Ansible read a backslash differently.
		v.Inherited = map[string]any{"hosts": byHost, "pattern": config.URLPattern, "group": `\1`}
		v.Value = template(fmt.Sprintf(`{%% set url = kud_own_%[1]s.hosts[inventory_hostname] | default('') | trim %%}`+
			`{{ url if (url ~ '/').startswith('%[2]s') else '%[2]s' ~ url | regex_replace(kud_own_%[1]s.pattern, kud_own_%[1]s.group) | replace(':', '_') }}`,
			name, mirror.File("")))
		v.shown = mirror.File("HOST/PATH")
	}
	p.set(v)
}

// moveImages leaves a value that it cannot read to containerd, which sends every pull to the mirror.
func (p *planner) moveImages() {
	for _, name := range slices.Sorted(maps.Keys(imageSites)) {
		if site, plain := commonText(p.sourceByHost(name, imageSites[name])); plain {
			v := Variable{Name: name, Value: p.Config.Mirror.Image(site), Source: fromMirror}
			if p.holdsSecret(site) {
				v.shown = p.Config.Mirror.Image("host.example/PATH")
			}
			p.set(v)
		}
	}
}

// redirectRuntime covers the images that keep their names: those of Kata, the addons and their operators.
func (p *planner) redirectRuntime() {
	mirror := p.Config.Mirror
	host, path, _ := strings.Cut(mirror.Prefix(), "/")
	if p.plan.Runtime != config.Containerd {
		if mirror.PlainHTTP() {
			p.setDefault(p.plan.Runtime+"_insecure_registries", []string{host}, fromMirror, "it has no TLS")
		}
		if len(p.Addons) > 0 || len(p.Config.Manifests) > 0 || p.Config.Cloud.External {
			p.found.Add(finding.Warning, mirrorCheck, "only containerd sends every pull to the mirror, and the runtime is "+p.plan.Runtime,
				"Name the mirror in the values of the addons and of the cloud, and in your manifests.")
		}
		return
	}
	const name = registriesVariable
	if _, insisted := p.Extra[name]; insisted {
		p.found.Add(finding.Notice, mirrorCheck, name+" is yours, so kud does not tell containerd of the mirror", "Have it cover "+host+" and _default.")
		return
	}
	server := "https://" + host
	if mirror.PlainHTTP() {
		server = "http://" + host
	}
	folder, _ := literal(p.effective("containerd_cfg_dir"))
	entry := func(prefix, path string) map[string]any {
		p.plan.MirrorFolders = append(p.plan.MirrorFolders, cmp.Or(folder, "/etc/containerd")+"/certs.d/"+prefix)
		target := map[string]any{"host": server, "capabilities": []any{"pull", "resolve"}}
		if path != "" {
			target["host"], target["override_path"] = server+"/v2/"+path, true
		}
		return map[string]any{"prefix": prefix, "server": server, "mirrors": []any{target}}
	}
	entries := []any{entry(host, "")}
	for _, prefix := range p.configuredRegistries(name) {
		if prefix != host {
			entries = append(entries, entry(prefix, path))
		}
	}
	p.set(Variable{Name: name, Value: entries, Source: fromMirror, Why: "every image comes from it, whatever its name"})
}

// configuredRegistries returns _default, and the registries whose files an earlier run may have left: those would beat it.
func (p *planner) configuredRegistries(name string) []string {
	prefixes := []string{"_default", "docker.io"}
	for _, own := range p.ownByHost(name) {
		entries, _ := own.([]any)
		for _, entry := range entries {
			entry, _ := entry.(map[string]any)
			if prefix, plain := literal(entry["prefix"]); plain {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(prefixes)))
}

// imageRepositoryVariables are in the order in which kubespray prefers them.
var imageRepositoryVariables = []string{"kubeadm_image_repo", "kube_image_repo"}

func (p *planner) findImageRepository() {
	for _, name := range imageRepositoryVariables {
		if value := p.effective(name); value != nil {
			if text, plain := literal(value); plain {
				p.plan.ImageRepository = text
			}
			return
		}
	}
	p.plan.ImageRepository = imageSites["kube_image_repo"]
}

// MovesImages reports whether the control plane's images get other names.
func (c Change) MovesImages() bool {
	return slices.ContainsFunc(imageRepositoryVariables, func(name string) bool { return slices.Contains(c.Variables, name) })
}

// MovesRegistries reports whether containerd is told of other registries.
func (c Change) MovesRegistries() bool { return slices.Contains(c.Variables, registriesVariable) }
