package pool

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"kud/orchestrator/internal/config/poolfile"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/redact"
)

// files holds the objects of each manifest, in JSON, by its file name. Slots share what none of them has patched.
type files map[string][]json.RawMessage

func isSecret(apiVersion, kind any) bool { return apiVersion == "v1" && kind == "Secret" }

func (f files) add(name string, objects []manifest.Object) error {
	for _, object := range objects {
		content, err := json.Marshal(object.Content)
		if err != nil {
			return fmt.Errorf("%s: %w", object.Place, err)
		}
		f[name] = append(f[name], content)
	}
	return nil
}

// readFiles reads a file, a folder, or a Secret that holds manifests.
func readFiles(path string) (files, error) {
	read := files{}
	for _, file := range manifest.Files(path) {
		objects, err := manifest.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if file == path && len(objects) == 1 && isSecret(objects[0].APIVersion, objects[0].Kind) {
			if held, err := filesOfSecret(objects[0]); len(held) > 0 {
				return held, err
			}
		}
		// An empty file still replaces one of its name.
		read[filepath.Base(file)] = nil
		if err := read.add(filepath.Base(file), objects); err != nil {
			return nil, err
		}
	}
	if len(read) == 0 {
		return nil, fmt.Errorf("%s holds no YAML or JSON file", path)
	}
	return read, nil
}

// filesOfSecret returns none for an ordinary Secret, which is then a manifest itself.
func filesOfSecret(secret manifest.Object) (held files, err error) {
	texts := map[string]string{}
	for _, field := range []string{"data", "stringData"} {
		values, _ := secret.Content[field].(map[string]any)
		for name, value := range values {
			if texts[name], _ = value.(string); field == "data" {
				decoded, failed := base64.StdEncoding.DecodeString(texts[name])
				if texts[name] = string(decoded); failed != nil {
					err = errors.Join(err, fmt.Errorf("%s: data.%s: %w", secret.Place, name, failed))
				}
			}
		}
	}
	held = files{}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		objects, failed := manifest.Parse(secret.Place+": "+name, strings.NewReader(texts[name]))
		if failed == nil && filepath.Base(name) != name {
			failed = fmt.Errorf("%s: the key %q is no file name", secret.Place, name)
		}
		err = errors.Join(err, failed, held.add(name, objects))
	}
	return held, err
}

// manifestsOf lays the pool's manifests over the spec's, and the slot's over those. Then it patches them in the same order.
func (r *renderer) manifestsOf(ofSpec []poolfile.Located, slot poolfile.Slot) (files, finding.Findings) {
	all := files{}
	for _, paths := range [][]poolfile.Located{ofSpec, r.Customization.Manifests, slot.Customization.Manifests} {
		sources := map[string]string{}
		for _, path := range paths {
			read, err := r.read(path.Text)
			if err != nil {
				return nil, r.fault(path.Line, err.Error(), "Correct the file, or its path.")
			}
			for _, name := range slices.Sorted(maps.Keys(read)) {
				if first, twice := sources[name]; twice {
					return nil, r.fault(path.Line, fmt.Sprintf("%s comes from both %s and %s", name, first, path.Text),
						"Rename one: manifests go by their file names.")
				}
				all[name], sources[name] = read[name], path.Text
			}
		}
	}
	for _, patch := range slices.Concat(r.Customization.ManifestPatches, slot.Customization.ManifestPatches) {
		names := slices.Sorted(maps.Keys(all))
		matching := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			matches, _ := filepath.Match(patch.Glob.Text, name) // the file's reader has checked it
			return !matches
		})
		if len(matching) == 0 {
			return nil, r.fault(patch.Glob.Line, fmt.Sprintf("the glob %q matches no manifest", patch.Glob.Text),
				fmt.Sprintf("It is matched against file names, without a folder: %.300s.", fmt.Sprint(names)))
		}
		for _, name := range matching {
			patched, line, err := patchFile(all[name], patch.Operations)
			if err != nil {
				return nil, r.fault(line, fmt.Sprintf("the patch does not apply to %s: %v", name, err),
					"Correct its path, or narrow the glob. Of several objects in a file, a test chooses some.")
			}
			all[name] = patched
		}
	}
	maps.DeleteFunc(all, func(_ string, objects []json.RawMessage) bool { return len(objects) == 0 })
	return all, nil
}

// patchFile leaves the objects that fail a test as they are, unless all do.
func patchFile(objects []json.RawMessage, operations []poolfile.Located) (patched []json.RawMessage, line int, err error) {
	var applied bool
	for _, object := range objects {
		var result []byte
		if result, line, err = patchObject(object, operations); errors.Is(err, jsonpatch.ErrTestFailed) {
			result = object
		} else if err != nil {
			return nil, line, err
		}
		patched, applied = append(patched, result), applied || err == nil
	}
	if applied {
		err = nil
	}
	return patched, line, err
}

func patchObject(object []byte, operations []poolfile.Located) (_ []byte, line int, err error) {
	options := jsonpatch.NewApplyOptions()
	options.SupportNegativeIndices = false
	for _, operation := range operations {
		line = operation.Line
		patch, err := jsonpatch.DecodePatch([]byte(operation.Text))
		if err != nil {
			return nil, line, err
		}
		if object, err = patch.ApplyWithOptions(object, options); err != nil && patch[0].Kind() == "test" {
			return nil, line, jsonpatch.ErrTestFailed
		} else if err != nil {
			return nil, line, err
		}
		if len(object) > manifest.MaxBytes {
			return nil, line, fmt.Errorf("the result is larger than %d MiB", manifest.MaxBytes>>20)
		}
	}
	if objects, err := manifest.Parse("the result", bytes.NewReader(object)); err != nil || len(objects) == 0 {
		return nil, line, errors.New("the result needs apiVersion, kind and metadata.name")
	}
	return object, line, nil
}

// shown returns them as a plan may show them.
func (f files) shown() []Manifest {
	shown := []Manifest{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		objects := slices.Clone(f[name])
		for i, object := range objects {
			var content map[string]any
			decoder := json.NewDecoder(bytes.NewReader(object))
			decoder.UseNumber()
			_ = decoder.Decode(&content) // it has been parsed as an object
			if isSecret(content["apiVersion"], content["kind"]) {
				objects[i] = withoutValues(content)
			} else if masked := redact.Value("", content); !reflect.DeepEqual(masked, content) {
				objects[i], _ = json.Marshal(masked) // it came from JSON
			}
		}
		shown = append(shown, Manifest{name, objects})
	}
	return shown
}

func withoutValues(secret map[string]any) json.RawMessage {
	metadata, _ := secret["metadata"].(map[string]any)
	// kubectl keeps a copy of the values in an annotation.
	for _, field := range []any{secret["data"], secret["stringData"], metadata["annotations"]} {
		values, _ := field.(map[string]any)
		for key := range values {
			values[key] = "***"
		}
	}
	content, _ := json.Marshal(secret) // it came from JSON
	return content
}
