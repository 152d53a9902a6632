package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/errgroup"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/bundle"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
)

// Collection says what to make a bundle for.
type Collection struct {
	Dir           string
	Architectures []string
	// SkipImages are left out, by the names under which they would be pulled.
	SkipImages []string
	// ToolchainOnly stops after the wheels, which depend on the machine that downloads them.
	ToolchainOnly bool
}

// factsArchitecture holds the name that Ansible's facts have for each architecture.
var factsArchitecture = map[string]string{"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "ppc64le"}

const fetchesAtOnce = 4

// CreateBundle collects a cluster's downloads from where they would come without a mirror. It reaches no node.
func CreateBundle(ctx context.Context, request Request, wanted Collection) error {
	request.Config.Mirror = config.Mirror{Files: config.None, Registry: config.None}
	wanted.Architectures = slices.Compact(slices.Sorted(slices.Values(wanted.Architectures)))
	if len(wanted.Architectures) == 0 || slices.ContainsFunc(wanted.Architectures, func(one string) bool { return factsArchitecture[one] == "" }) {
		request.Findings.Refuse("arch", fmt.Sprintf("--arch is %q", strings.Join(wanted.Architectures, ",")),
			"Give the nodes' architectures, out of "+strings.Join(slices.Sorted(maps.Keys(factsArchitecture)), ", ")+".")
	}
	// A command that only looks takes no lock, and so installs no Ansible to read the inventory with.
	if _, err := toolchain.FindAnsible(request.Config.Toolchain); err != nil && request.Config.Kubeconfig == "" {
		if err := InstallToolchain(ctx, request); err != nil {
			return err
		}
	}
	t, err := open(ctx, request, plan.Apply, readOnly)
	defer t.close()
	if isRefusal(err) {
		return request.report(t.Findings)
	} else if err != nil {
		return err
	}
	p := t.Plan()
	if err := request.report(p.Findings); err != nil {
		return err
	}
	if err := t.useToolchain(ctx); err != nil {
		return err
	}
	writer, err := bundle.Create(wanted.Dir, request.note)
	if err != nil {
		return err
	}
	defer writer.Close()
	c := &collector{target: t, plan: p, Collection: wanted, writer: writer, images: append(manifest.Images(t.Manifests), p.TestImage)}
	if err := c.collect(ctx); err != nil || wanted.ToolchainOnly {
		return err
	}
	return writer.Finish(bundle.List{Kubespray: p.Kubespray, Kubernetes: p.KubeVersion(), Architectures: wanted.Architectures, Packages: p.Packages()})
}

type collector struct {
	*target
	plan *plan.Plan
	Collection
	writer *bundle.Writer
	files  []bundle.Download
	images []string
	// uncollected names what the cluster fetches in ways that kud cannot follow.
	uncollected []string
}

// collect goes on after a source that fails, so that one run shows them all.
func (c *collector) collect(ctx context.Context) error {
	if !c.IsExternal() {
		if err := c.addToolchain(ctx); err != nil || c.ToolchainOnly {
			return err
		}
		if err := c.listKubespray(ctx); err != nil {
			return err
		}
	}
	err := errors.Join(c.addPackages(ctx), c.fetchListed(ctx))
	for _, what := range slices.Compact(slices.Sorted(slices.Values(c.uncollected))) {
		c.request.output().Warnf("the bundle lacks %s: the site needs a source of its own for that", what)
	}
	if err != nil {
		return fmt.Errorf("%w\nThe bundle still lacks what this run was to add. The same command goes on with it, and --skip-image leaves an image out", cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

func (c *collector) addToolchain(ctx context.Context) error {
	release := c.Release
	if !release.Known() && c.ToolchainOnly {
		return finding.Refuse("kubespray-version", "kud cannot bundle kubespray "+release.Tag+", which is no known release", "Carry the checkout and its Ansible yourself.")
	} else if !release.Known() {
		c.uncollected = append(c.uncollected, "your kubespray, which is no known release, and its Ansible")
		return nil
	}
	var archive bytes.Buffer
	if err := c.tools.PackKubespray(&archive); err != nil {
		return err
	}
	sets, err := c.tools.Wheels(release)
	for _, wheels := range sets {
		if err == nil {
			err = c.writer.AddWheels(ctx, wheels, c.ToolchainOnly)
		}
	}
	if err != nil {
		return err
	}
	return c.writer.Put(ctx, toolchain.KubesprayPath(release), archive.Bytes())
}

// listKubespray has Ansible render kubespray's own list, for each host and architecture.
func (c *collector) listKubespray(ctx context.Context) error {
	for _, architecture := range c.Architectures {
		playbook := kubesprayPlaybooks(c.target, c.plan).Own("sources.yml", c.hosts().Members()...).With(map[string]any{
			"ansible_architecture": factsArchitecture[architecture], "ansible_system": "Linux", "ansible_connection": "local", "ansible_become": false,
			"ansible_facts": map[string]any{"architecture": factsArchitecture[architecture], "system": "Linux"}, "skip_kubeadm_images": false,
		})
		reports, err := ansible.Decode[sources](c.nodes.Run(ctx, playbook, ansible.Quiet{Writer: c.request.output()}))
		if err != nil {
			return fmt.Errorf("cannot list kubespray's downloads for %s: %w\n"+
				"Check that kubespray has these versions for it, and that no source is made of a node's facts", architecture, err)
		}
		for _, report := range reports {
			c.files, c.images = append(c.files, report.Files...), append(c.images, report.Images...)
			c.uncollected = append(c.uncollected, report.Unlisted...)
		}
	}
	return nil
}

// sources is a host's report of sources.yml.
type sources struct {
	Files            []bundle.Download
	Images, Unlisted []string
}

// addPackages covers Kata, the addons and the cloud's components.
func (c *collector) addPackages(ctx context.Context) (faults error) {
	addons := slices.Clone(c.plan.Addons)
	if source := c.plan.Kata; source != nil {
		chart := addon.Part{Chart: cmp.Or(source.Chart, plan.KataChart), Version: cmp.Or(source.Version, plan.KataVersion), PlainHTTP: source.PlainHTTP}
		addons = append(addons, kata.AsAddon(chart, source.Shims, source.ValuesFile))
	}
	for _, a := range addons {
		if a.Playbook != "" {
			c.uncollected = append(c.uncollected, fmt.Sprintf("whatever the playbook of the addon %s fetches, beyond the images of an addon.yaml", a.Name))
		}
		fetched, err := deploy.Fetch(ctx, a, c.charts())
		if err == nil {
			err = c.addPackage(ctx, fetched)
		}
		faults = errors.Join(faults, err)
	}
	if c.Requirements != "" && slices.ContainsFunc(addons, addon.Addon.HasPlaybook) {
		c.uncollected = append(c.uncollected, "the roles and collections of "+c.Requirements)
	}
	if c.Cloud == nil || c.IsExternal() {
		return faults
	}
	fetcher := deploy.NewFetcher(config.Mirror{}, c.charts())
	for _, component := range c.Cloud.Components() {
		fetched, err := fetcher.Component(ctx, component, c.plan.KubeVersion())
		if err == nil {
			err = c.addPackage(ctx, fetched.Patched())
		}
		faults = errors.Join(faults, err)
	}
	return faults
}

func (c *collector) addPackage(ctx context.Context, fetched *deploy.Package) error {
	downloads, images, faults := fetched.Contents(ctx, c.plan.KubeVersion(), c.work.Path("charts"))
	c.images = append(c.images, images...)
	for _, d := range downloads {
		if url := d.URL(); url != "" {
			faults = errors.Join(faults, c.writer.Keep(ctx, url, d.Content))
			continue
		}
		access := bundle.Access{PlainHTTP: d.PlainHTTP, Username: d.Login.Username, Password: d.Login.Password, LoginFile: helm.LoginFile()}
		_, err := c.writer.AddImage(ctx, chartReference(d), nil, access)
		faults = errors.Join(faults, err)
	}
	return faults
}

// chartReference adds the tag that Helm has pulled: the version as it is written, or else the one that a range led to.
func chartReference(d deploy.Download) string {
	reference, version := strings.TrimPrefix(d.Chart, addon.OCI), d.Version
	if strings.Contains(reference[strings.LastIndex(reference, "/")+1:], ":") {
		return reference
	}
	if _, err := semver.NewVersion(version); err != nil {
		version = d.ChartVersion
	}
	return reference + ":" + strings.ReplaceAll(version, "+", "_")
}

func (c *collector) wantedImages() []string {
	for _, image := range c.SkipImages {
		if slices.Contains(c.images, image) {
			c.uncollected = append(c.uncollected, "the image "+image)
		} else {
			c.request.output().Warnf("--skip-image %s names no image of this cluster: check its spelling", image)
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(c.images))), func(image string) bool { return slices.Contains(c.SkipImages, image) })
}

func (c *collector) fetchListed(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(fetchesAtOnce)
	slices.SortFunc(c.files, func(a, b bundle.Download) int { return cmp.Compare(a.URL+a.Checksum, b.URL+b.Checksum) })
	files, images := slices.Compact(c.files), c.wantedImages()
	faults := make([]error, len(files)+len(images))
	for i, file := range files {
		group.Go(func() error {
			faults[i] = c.writer.Download(ctx, file)
			return nil
		})
	}
	for i, image := range images {
		group.Go(func() error {
			lacking, err := c.writer.AddImage(ctx, image, c.Architectures, bundle.Access{})
			if faults[len(files)+i] = err; len(lacking) > 0 {
				c.request.output().Warnf("%s has no image for %s", image, strings.Join(lacking, " or "))
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), errors.Join(faults...))
}
