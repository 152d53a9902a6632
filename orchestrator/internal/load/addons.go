package load

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
)

// AddonFolders returns where addons are looked for.
func AddonFolders(own string, work workdir.Dir) addon.Folders {
	return addon.Folders{User: own, BuiltIn: work.Path("playbooks", "addons")}
}

func findAddons(in *plan.Input, request Request, found *finding.Findings) {
	cfg, record, work := &in.Config, in.Record, request.Work
	// installer.sh's command line always names its addons in full.
	if cfg.Addons == nil && !cfg.Installer {
		cfg.Addons = record.Addons
	}
	if cfg.Prune && cfg.Addons == nil && cfg.Manifests == nil && cfg.Kubeconfig != "" {
		found.Refuse("prune", "--prune would remove every addon, and this run has no list of them", plan.ListAddonsHint)
	}
	cfg.AddonsDir, cfg.Tests.Image = cmp.Or(cfg.AddonsDir, record.AddonsDir), cmp.Or(cfg.Tests.Image, record.TestImage)
	folders := AddonFolders(cfg.AddonsDir, work)
	folders.Installed = addon.InstalledVersions(record)
	in.Addons = folders.Find(cfg.Addons, cfg.File, found)
	in.Dropped = folders.Find(in.DroppedAddons(), cfg.File, &finding.Findings{}) // their files may be gone
	in.Dropped = slices.DeleteFunc(in.Dropped, func(a addon.Addon) bool { return a.NeededBy != "" })
	for i, a := range in.Addons {
		var err error
		if in.Addons[i].FileValues, err = readValues(a.ValuesFile, request.Secrets); err != nil {
			found.Refuse("addon", fmt.Sprintf("the addon %q: cannot read its values: %v", a.Name, err), correctTheFile)
		}
		request.Secrets.AddVariables(a.Kubespray)
		for _, part := range a.Install {
			request.Secrets.AddVariables(part.Values)
			if part.Local() && part.Manifest != "" {
				objects, _ := manifest.Read(part.Manifest) // the descriptor's check tells of a failure
				checkKinds(objects, found)
			}
		}
	}
	in.Requirements = folders.Requirements()
	in.KataTest = addon.Test{Name: "kata", Script: work.Path("tests", "kata.sh")}
}

const correctTheFile = "Correct the file, or its path."

// readValues learns the secrets in a file of Helm values, if one is named.
func readValues(path string, secrets *redact.Secrets) (map[string]any, error) {
	values, err := helm.ReadValues(cmp.Or(path, os.DevNull))
	secrets.AddVariables(values)
	return values, err
}

// readManifests reads them once, so that what is planned is what is applied.
func readManifests(in *plan.Input, found *finding.Findings) (all []manifest.Object) {
	if in.Config.Manifests == nil {
		in.Config.Manifests = in.Record.Manifests
	}
	if in.Goal != plan.Apply {
		return nil
	}
	places := map[manifest.Ref]string{}
	for _, path := range in.Config.Manifests {
		objects, err := manifest.Read(path)
		if err != nil {
			found.Refuse(plan.Manifests, err.Error(), correctTheFile)
		}
		for _, object := range objects {
			if first, twice := places[object.Ref]; twice {
				found.Refuse(plan.Manifests, fmt.Sprintf("%s: %s appears in %s too", object.Place, object.Ref, first),
					"Keep one of them: the second would undo the first.")
			}
			places[object.Ref], in.ManifestObjects = object.Place, append(in.ManifestObjects, object.Ref)
		}
		all = append(all, objects...)
	}
	checkKinds(all, found)
	return all
}

// checkKinds only warns, since a newer Kubernetes may have more of them.
func checkKinds(objects []manifest.Object, found *finding.Findings) {
	for _, object := range objects {
		if kube.LacksKind(object.Ref) {
			found.Add(finding.Warning, "manifest-kind", fmt.Sprintf("%s: kud knows no kind %s in %s", object.Place, object.Kind, object.APIVersion),
				"Correct the kind or the apiVersion, unless it is new in Kubernetes.")
		}
	}
}

// readCloud follows the hosts, since Terraform's output may name the cloud.
func readCloud(cfg *config.Config, request Request, found *finding.Findings) *cloud.Provider {
	provider := cloud.Load(os.DirFS(request.Work.Path("playbooks", "clouds")), cfg, found)
	if provider == nil {
		return nil
	}
	for _, value := range provider.Hidden {
		request.Secrets.Add(value)
	}
	for _, c := range provider.Components() {
		if _, err := readValues(c.Given.ValuesFile, request.Secrets); err != nil {
			*found = append(*found, cfg.CloudFinding(strings.TrimPrefix(c.Name, "cloud/")+".valuesFile", finding.Finding{
				Check: "cloud", Severity: finding.Error, Final: true,
				Message: fmt.Sprintf("%s: cannot read its values: %v", addon.Title(c.Name), err), Hint: correctTheFile,
			}))
		}
	}
	return provider
}
