package manifest

import "slices"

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
	}
	return slices.Compact(slices.Sorted(slices.Values(images)))
}
