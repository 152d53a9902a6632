package manifest

import (
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"
)

// Images returns the images of all containers, in whatever kind of object they are.
func Images(objects []Object) (images []string) {
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			if image, _ := value["image"].(string); image != "" && (key == "containers" || key == "initContainers") {
				images = append(images, image)
			}
			for key, inner := range value {
				visit(key, inner)
			}
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		}
	}
	for _, object := range objects {
		visit("", object.Content)
		for _, template := range templates(object) {
			visit("", template)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(images)))
}

var placeholder = regexp.MustCompile(`image"?:.*(\{\{|\$)`)

// templates returns what a ConfigMap holds for a program to create.
func templates(object Object) (held []any) {
	files, _ := object.Content["data"].(map[string]any)
	for name, content := range files {
		if text, _ := content.(string); object.Kind == "ConfigMap" && IsFileName(name) {
			var template any
			// With a placeholder, only the program knows the image.
			if !placeholder.MatchString(text) && yaml.Unmarshal([]byte(text), &template) == nil {
				held = append(held, template)
			}
		}
	}
	return held
}
