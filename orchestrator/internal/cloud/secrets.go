package cloud

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/kubernetes/manifest"
)

const systemNamespace = "kube-system"

// secretPlace matches NAMESPACE/NAME/KEY.
var secretPlace = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?/[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/[\w.-]{1,253}$`)

// Secret is one that the controller or the driver reads.
type Secret struct {
	Name      string            `yaml:"name"`
	Namespace string            `yaml:"namespace"`
	Data      map[string]string `yaml:"data"`
}

// Object returns it as the API server takes it.
func (s Secret) Object() manifest.Object {
	data := map[string]any{}
	for key, value := range s.Data {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return manifest.Object{
		Ref: manifest.Ref{APIVersion: "v1", Kind: "Secret", Namespace: s.Namespace, Name: s.Name}, Place: "the cloud's credentials",
		Content: map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": s.Name, "namespace": s.Namespace},
			"data": data},
	}
}

// makeSecrets puts the user's keys over the descriptor's, so that a whole file of settings can be replaced.
func (l *loader) makeSecrets() {
	for _, described := range l.descriptor.Secrets {
		if described.CSI && l.cfg.Cloud.OwnStorage {
			continue
		}
		data := l.secret(cmp.Or(described.Namespace, systemNamespace), described.Name)
		for _, key := range slices.Sorted(maps.Keys(described.Data)) {
			if value, err := fill(described.Data[key], l.all); err != nil {
				l.lack(0, fmt.Sprintf("the cloud %s: %v", l.Name, err), "Correct the environment, or cloud.credentials.")
			} else if value != "" {
				data[key] = value
			}
		}
	}
	lines := map[string]int{}
	for i, given := range l.cfg.Cloud.Secrets {
		namespace := cmp.Or(given.Namespace, l.cfg.Cloud.Controller.Namespace, systemNamespace)
		key, place := fmt.Sprintf("secrets[%d]", i), namespace+"/"+given.Name+"/"+given.Key
		value, err := valueOf(given.Credential)
		switch {
		case !secretPlace.MatchString(place):
			l.refuse(key, fmt.Sprintf("%q is no namespace, name and key of a Secret", place),
				"Use small letters, digits and hyphens. A key may also have capitals, dots and underscores.")
		case lines[place] > 0:
			l.refuse(key, fmt.Sprintf("%s is given twice, first in line %d", place, lines[place]), "Keep one of them.")
		case err != nil:
			l.lack(given.Line, fmt.Sprintf("the key %s of the Secret %s: %v", given.Key, given.Name, err), "Correct the file, or its path.")
		case strings.TrimSpace(value) == "":
			l.lack(given.Line, fmt.Sprintf("the key %s of the Secret %s is empty", given.Key, given.Name),
				"Give it a value, or export the variable that it names.")
		}
		lines[place], l.secret(namespace, given.Name)[given.Key], l.Hidden = given.Line, value, append(l.Hidden, value)
	}
}

// secret returns the data of a Secret, which it adds if it is new.
func (l *loader) secret(namespace, name string) map[string]string {
	for _, secret := range l.Provider.Secrets {
		if secret.Namespace == namespace && secret.Name == name {
			return secret.Data
		}
	}
	data := map[string]string{}
	l.Provider.Secrets = append(l.Provider.Secrets, Secret{Name: name, Namespace: namespace, Data: data})
	return data
}
