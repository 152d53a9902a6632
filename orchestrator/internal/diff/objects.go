package diff

import (
	"maps"
	"reflect"

	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// Objects returns a change for each object that is new or differs. One that is no longer there is left out, unless all is set.
func (m Masker) Objects(before, after []manifest.Object, all bool) (changes Changes) {
	old := map[manifest.Ref]manifest.Object{}
	for _, object := range before {
		old[object.Unversioned()] = object
	}
	for _, object := range after {
		if change, differs := m.Object(object.Ref, old[object.Unversioned()].Content, object.Content); differs {
			changes = append(changes, change)
		}
		delete(old, object.Unversioned())
	}
	for _, object := range before {
		if _, left := old[object.Unversioned()]; left && all {
			change, _ := m.Object(object.Ref, object.Content, nil)
			changes = append(changes, change)
		}
	}
	return changes
}

// Object compares the contents of one. Nil is that of an object that is not there.
func (m Masker) Object(ref manifest.Ref, before, after map[string]any) (change Change, differs bool) {
	change = Change{Kind: Object, Target: ref.String(), Cause: Config}
	before, after = plain(before), plain(after)
	if before != nil && after != nil && ref.IsWorkload() && !reflect.DeepEqual(podTemplate(before), podTemplate(after)) {
		change.Restarts = []string{ref.Name}
	}
	if ref.Kind == "Secret" {
		hideData(before, after)
	}
	change.Diff = m.Unified(text(before), text(after))
	return change, change.Diff != ""
}

func podTemplate(content map[string]any) any {
	spec, _ := content["spec"].(map[string]any)
	return spec["template"]
}

// plain returns a copy with one type for all numbers, and without what kubectl and the API server add.
func plain(content map[string]any) (copied map[string]any) {
	_ = yaml.Unmarshal([]byte(text(content)), &copied) // text has written it
	metadata, _ := copied["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if delete(annotations, manifest.LastApplied); len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	for _, name := range []string{"namespace", "managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		delete(metadata, name)
	}
	delete(copied, "status")
	return copied
}

func hideData(before, after map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		old, _ := before[field].(map[string]any)
		now, _ := after[field].(map[string]any)
		for key, value := range maps.Clone(now) {
			if now[key] = hidden; old[key] != nil && !reflect.DeepEqual(old[key], value) {
				now[key] = hidden + " (changed)"
			}
		}
		for key := range old {
			old[key] = hidden
		}
	}
}

func text(content map[string]any) string {
	if content == nil {
		return ""
	}
	written, _ := yaml.Marshal(content) // it was decoded from YAML or JSON
	return string(written)
}
