package clusterfile

import (
	"strings"
	"time"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
)

type cloud struct {
	Name        string          `json:"name,omitempty" jsonschema_description:"Where the cluster runs: a cloud that kud knows, or custom. The default is Terraform's."`
	External    bool            `json:"external,omitempty" jsonschema_description:"Run the cloud's controller manager and its CSI driver."`
	Storage     string          `json:"storage,omitempty" jsonschema:"enum=csi,enum=own" jsonschema_description:"With own, storage is your own, and kud installs no CSI driver."`
	Credentials []credential    `json:"credentials,omitempty" jsonschema_description:"The cloud's variables, in place of those of the environment."`
	Secrets     []secretKey     `json:"secrets,omitempty" jsonschema_description:"Further keys of Secrets, made before the controller."`
	Controller  cloudController `json:"controller,omitempty" jsonschema_description:"The cloud controller manager: your own, or changes to the cloud's."`
	CSI         cloudCSI        `json:"csi,omitempty" jsonschema_description:"The CSI driver: your own, or changes to the cloud's."`
}

type valueOrFile struct {
	Value secret `json:"value,omitempty" jsonschema_description:"The value, best as ${VAR}."`
	File  path   `json:"file,omitempty" jsonschema_description:"A file that holds the value."`
}

type credential struct {
	Name string `json:"name" jsonschema_description:"The variable's name, such as HCLOUD_TOKEN."`
	valueOrFile
}

type secretKey struct {
	Name      string `json:"name" jsonschema_description:"The Secret's name."`
	Namespace string `json:"namespace,omitempty" jsonschema_description:"Its namespace. The default is the controller's."`
	Key       string `json:"key" jsonschema_description:"The key in it."`
	valueOrFile
}

type cloudComponent struct {
	Version    string        `json:"version,omitempty" jsonschema_description:"The version of a chart, or another than kud's own choice."`
	Values     variables     `json:"values,omitempty" jsonschema_description:"Values for the chart, laid over kud's."`
	ValuesFile path          `json:"valuesFile,omitempty" jsonschema_description:"A file of chart values, which values is laid over."`
	PatchFile  path          `json:"patchFile,omitempty" jsonschema_description:"A file of strategic merge patches for its objects."`
	Chart      secret        `json:"chart,omitempty" jsonschema_description:"A chart: an OCI reference, the URL of an archive, a path, or a name in repo."`
	Repo       secret        `json:"repo,omitempty" jsonschema_description:"The URL of the chart's repository."`
	Manifest   secret        `json:"manifest,omitempty" jsonschema_description:"A file, a folder or a URL of Kubernetes objects."`
	SHA256     string        `json:"sha256,omitempty" jsonschema_description:"The checksum of a URL."`
	Username   string        `json:"username,omitempty" jsonschema_description:"The user of the registry, repository or URL."`
	Password   secret        `json:"password,omitempty" jsonschema_description:"That user's password, best as ${VAR}."`
	PlainHTTP  bool          `json:"plainHTTP,omitempty" jsonschema_description:"Fetch an OCI chart without TLS."`
	Namespace  string        `json:"namespace,omitempty" jsonschema_description:"Where a custom one goes. The default is kube-system."`
	Timeout    time.Duration `json:"timeout,omitempty" jsonschema_description:"The timeout of each wait for it."`
}

type cloudController struct {
	cloudComponent
	AsIs bool `json:"asIs,omitempty" jsonschema_description:"Leave its pods' tolerations, network and place as they are."`
}

type cloudCSI struct {
	cloudComponent
	Provisioner string `json:"provisioner,omitempty" jsonschema_description:"A custom driver's name, if kud is to make its default StorageClass."`
}

func (r *reader) applyCloud(doc cloud, cfg *config.Config) {
	if r.Lines["cloud"] == 0 {
		return
	}
	c := config.Cloud{
		Name: doc.Name, External: doc.External, OwnStorage: doc.Storage == "own", Lines: map[string]int{},
		Controller: r.cloudComponent("cloud.controller", doc.Controller.cloudComponent),
		CSI:        r.cloudComponent("cloud.csi", doc.CSI.cloudComponent),
	}
	c.Controller.AsIs, c.CSI.Provisioner = doc.Controller.AsIs, doc.CSI.Provisioner
	for i, given := range doc.Credentials {
		c.Credentials = append(c.Credentials, r.credential(strictyaml.Indexed("cloud.credentials", i), given.Name, given.valueOrFile))
	}
	for i, given := range doc.Secrets {
		c.Secrets = append(c.Secrets, config.SecretKey{
			Credential: r.credential(strictyaml.Indexed("cloud.secrets", i), given.Name, given.valueOrFile), Namespace: given.Namespace,
			Key: given.Key,
		})
	}
	for key, line := range r.Lines {
		if strings.HasPrefix(key, "cloud") {
			c.Lines[key] = line
		}
	}
	if c.Name == "external" {
		r.RejectKey("cloud.name",
			"cannot be external: it says where the cluster runs, and cloud.external whether a cloud controller manager runs",
			"Write both, as in cloud: {name: hetzner, external: true}. For a controller of your own, the name is custom.")
	}
	if c.OwnStorage && r.Lines["cloud.csi"] > 0 {
		r.RejectKey("cloud.csi", "cannot be combined with storage: own, with which kud installs no CSI driver", "Keep one of them.")
	}
	// An explicit false turns the rest off for now. Without the key, it was more likely forgotten.
	for _, key := range []string{"cloud.credentials", "cloud.secrets", "cloud.controller", "cloud.csi"} {
		if r.Lines[key] > 0 && r.Lines["cloud.external"] == 0 && len(r.Found) == 0 {
			r.RejectKey(key, "has no effect without a cloud controller manager", "Add external: true to cloud, or remove it.")
		}
	}
	cfg.Cloud = c
}

func (r *reader) credential(key, name string, given valueOrFile) config.Credential {
	r.RejectTogether(key+".value", key+".file")
	if _, written := r.Written[key+".value"]; !written && given.File == "" {
		r.RejectKey(key, "has an item with neither value nor file", "Give it one of them.")
	}
	return config.Credential{Name: name, Value: string(given.Value), File: string(given.File), Line: r.Lines[key]}
}

func (r *reader) cloudComponent(key string, c cloudComponent) config.CloudComponent {
	r.RejectTogether(key+".chart", key+".manifest")
	entry := config.Addon{
		Chart: trimmed(c.Chart), Repo: trimmed(c.Repo), Manifest: r.chart(trimmed(c.Manifest)), SHA256: c.SHA256, Version: c.Version,
		Namespace: c.Namespace,
		PlainHTTP: c.PlainHTTP, Username: c.Username, Password: trimmed(c.Password), ValuesFile: string(c.ValuesFile), Timeout: c.Timeout,
	}
	if entry.Repo == "" {
		entry.Chart = r.chart(entry.Chart)
	}
	return config.CloudComponent{Addon: entry, Values: c.Values, PatchFile: string(c.PatchFile)}
}
