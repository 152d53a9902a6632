// Package job writes the Kubernetes objects with which one cluster installs another.
package job

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state/fingerprint"
)

const checkName = "job"

const filesMount = "/etc/kud/files"

// SecretMount is where the pod has the user's Secret.
const SecretMount = "/etc/kud/secret"

// podsOwn are the variables that the image and the template set.
var podsOwn = []string{"HOME", "PATH", "KUD_ROOT", "CSAR_DIR", "KUD_LOCK_ID"}

// Request describes a Job.
type Request struct {
	// Config has the cluster's name, and what its file says.
	Config config.Config
	Image  string
	// Secret names the user's Secret of credentials. Claim, when set, names the user's own volume.
	Secret, Claim string
	// Include lists further files and folders, by absolute path.
	Include []string
	// Flags go to kud apply.
	Flags []string
}

//go:embed objects.yaml.tmpl
var objectsText string

var objects = template.Must(template.New("").Funcs(template.FuncMap{
	// Go's escapes are YAML's too.
	"quote": strconv.QuoteToASCII,
	// The kubelet would fill in $(NAME).
	"literal": func(text string) string { return strconv.QuoteToASCII(strings.ReplaceAll(text, "$", "$$")) },
	"base64":  base64.StdEncoding.EncodeToString,
}).Parse(objectsText))

// Render returns the objects as YAML, unless the findings have an error.
func Render(request Request) (string, finding.Findings) {
	found := request.validate()
	if found.Err() != nil {
		return "", found
	}
	cfg := request.Config
	files := pack(cfg, request.Include, &found)
	if found.Err() != nil {
		return "", found
	}

	args := []string{"apply", "--name", cfg.Name, "-i", files.inPod(cfg.Inventory)}
	if cfg.File.Path != "" {
		args[3], args[4] = "-f", files.inPod(cfg.File.Path)
	}
	keys, flags := credentials(cfg)
	open, secret := map[string]string{}, map[string]bool{}
	for name, isSecret := range cfg.File.References {
		if isSecret {
			secret[name] = true
		} else if !slices.Contains(podsOwn, name) {
			open[name] = os.Getenv(name)
		}
	}
	if cfg.Cloud.External {
		found.Add(finding.Warning, checkName, "the pod needs the cloud's credentials",
			"Unless cluster.yaml has them, put their variables into the Secret "+request.Secret+"-env.")
	}
	if version := cfg.Toolchain.KubesprayVersion; version != "" {
		found.Add(finding.Warning, checkName, "the pod cannot fetch kubespray "+version,
			"Build the image with --build-arg KUBESPRAY_VERSION="+version+".")
	}
	var text strings.Builder
	if err := objects.Execute(&text, map[string]any{
		"Request": request, "Name": objectName(cfg.Name), "Claim": cmp.Or(request.Claim, objectName(cfg.Name)),
		"Args": append(append(args, flags...), request.Flags...), "Dir": path.Dir(args[4]),
		"Files": files.list(), "FilesMount": filesMount, "SecretMount": SecretMount,
		"Keys": keys, "Variables": open, "SecretVariables": secret,
	}); err != nil {
		found.Refuse(checkName, err.Error(), "")
	}
	return text.String(), found
}

var (
	subdomain = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`)
	image     = regexp.MustCompile(`^[\w\[][\w.:@/\[\]+-]*$`)
)

func (r Request) validate() (found finding.Findings) {
	cfg := r.Config
	if refusal, ok := errors.AsType[finding.Refusal](config.CheckName(cfg.Name)); ok {
		found = append(found, refusal...)
	}
	if !image.MatchString(r.Image) || strings.Contains(r.Image, "://") {
		found.Refuse(checkName, fmt.Sprintf("--image %q is no image", r.Image),
			"Build one from kud's Dockerfile, push it, and give it as REGISTRY/NAME:TAG.")
	}
	for _, given := range [][2]string{{"--secret", r.Secret}, {"--claim", cmp.Or(r.Claim, "own")}} {
		if !subdomain.MatchString(given[1]) || len(given[1]) > 249 {
			found.Refuse(checkName, fmt.Sprintf("%s %q is no name of an object", given[0], given[1]),
				"Use lower-case letters, digits, hyphens and dots.")
		}
	}
	switch {
	case cfg.AllInOne:
		refuseKey(cfg, "allInOne.enabled", "allInOne would make the pod itself the node", "List the machine under hosts.", &found)
	case cfg.Inventory+cfg.Terraform.Source+cfg.Kubeconfig == "" && len(cfg.File.Hosts) == 0:
		refuseKey(cfg, "hosts", "it names no hosts", "Add hosts, inventory or terraform to it.", &found)
	}
	return found
}

func refuseKey(cfg config.Config, key, message, hint string, found *finding.Findings) {
	found.Refuse(checkName, message, hint)
	(*found)[len(*found)-1].File, (*found)[len(*found)-1].Line = cfg.File.Path, cfg.File.Lines[key]
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// objectName makes a DNS label of a cluster's name. A digest keeps apart those that it has to change.
func objectName(cluster string) string {
	plain := strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(cluster), "-"), "-")
	if plain != cluster || len(plain) > 50 {
		plain = fmt.Sprintf("%.50s-%.8s", plain, fingerprint.Of(cluster))
	}
	return "kud-" + plain
}
