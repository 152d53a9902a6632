package rendered

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	documents "k8s.io/apimachinery/pkg/util/yaml"
	builtin "k8s.io/client-go/kubernetes/scheme"
	proxy "k8s.io/kube-proxy/config/v1alpha1"
	kubelet "k8s.io/kubelet/config/v1beta1"
	kubeadm "k8s.io/kubernetes/cmd/kubeadm/app/apis/kubeadm/v1beta4"
	strict "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/render"
)

var types = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	add := runtime.NewSchemeBuilder(builtin.AddToScheme, kubeadm.AddToScheme, kubelet.AddToScheme, proxy.AddToScheme)
	if err := add.AddToScheme(scheme); err != nil {
		panic(err) // two types have one name
	}
	return scheme
})

// Decode is the Validator that needs no node: each file parses, and what Kubernetes has a type for fits that type.
// A reason never quotes the file, whose parser would.
func Decode(files []render.File) []Flaw {
	flaws := make([]Flaw, len(files))
	for i, file := range files {
		switch extension := path.Ext(file.Path); {
		case file.Content == "":
		case extension == ".yml", extension == ".yaml", file.Path == "":
			flaws[i] = decodeYAML(file)
		case extension == ".toml":
			var parsed any
			if _, err := toml.Decode(file.Content, &parsed); err != nil {
				flaws[i] = unparsed("TOML", err)
			}
		case extension == ".json", extension == ".conflist":
			if !json.Valid([]byte(file.Content)) {
				flaws[i].Reason = "it is no valid JSON"
			}
		}
	}
	return flaws
}

var (
	line        = regexp.MustCompile(`line \d+`)
	placeholder = regexp.MustCompile(`"` + render.Placeholder + `"`)
)

func unparsed(format string, err error) Flaw {
	return Flaw{Reason: strings.TrimSuffix(fmt.Sprintf("it is no valid %s at %s", format, line.FindString(err.Error())), " at ")}
}

// patch matches the names of kubeadm's patches, which hold a part of an object and directives.
var patch = regexp.MustCompile(`\+(strategic|merge|json)\.yaml$`)

func decodeYAML(file render.File) (tolerated Flaw) {
	reader := documents.NewYAMLReader(bufio.NewReader(strings.NewReader(file.Content)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return tolerated
		} else if err == nil {
			document, err = yaml.YAMLToJSON(document)
		}
		if err != nil {
			return unparsed("YAML", err)
		}
		if patch.MatchString(file.Path) {
			continue
		}
		// A placeholder has no type, and null fits any.
		if flaw := decodeObject(placeholder.ReplaceAll(document, []byte("null"))); flaw.Tolerated {
			tolerated = flaw
		} else if flaw.Reason != "" {
			return flaw
		}
	}
}

var wrongType = regexp.MustCompile(`cannot unmarshal (\w+).* into Go (?:struct field \w*\.(\S+)|value) of type (\S+)`)

func decodeObject(document []byte) Flaw {
	var meta metav1.TypeMeta
	_ = json.Unmarshal(document, &meta) // a chart's values have no kind
	object, err := types().New(meta.GroupVersionKind())
	if err != nil {
		return Flaw{}
	}
	unknown, err := strict.UnmarshalStrict(document, object, strict.DisallowUnknownFields)
	switch {
	case err != nil:
		if match := wrongType.FindStringSubmatch(err.Error()); match != nil {
			return Flaw{Reason: fmt.Sprintf("%s takes no %s for %s", meta.Kind, match[1], strings.TrimSpace(match[2]+" ("+match[3]+")"))}
		}
		return Flaw{Reason: meta.Kind + " has a value that Kubernetes cannot read, such as a duration or a quantity"}
	case len(unknown) > 0:
		// The kubelet logs an unknown field and starts. A later Kubernetes than kud's may know it.
		return Flaw{Reason: fmt.Sprintf("%s has an %v", meta.Kind, unknown[0]), Tolerated: meta.Kind == "KubeletConfiguration"}
	default:
		return Flaw{}
	}
}
