package bundle

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"kud/orchestrator/internal/driver/toolchain"
)

// wheelLink is a line of a folder's index. pip checks the hash, and so does a later run.
var wheelLink = regexp.MustCompile(`<a href="([^"/]+)#sha256=([0-9a-f]{64})">`)

// AddWheels downloads a set, unless the bundle has it whole. With again, it adds this machine's wheels to those that are there.
func (w *Writer) AddWheels(ctx context.Context, wheels toolchain.Wheels, again bool) error {
	folder := filesFolder + wheels.Path + "/"
	index, _ := readSmall(w.root, folder+toolchain.WheelIndex) // without one, there are no wheels
	links, have := wheelLink.FindAllSubmatch(index, -1), map[string]File{}
	for _, link := range links {
		name := html.UnescapeString(string(link[1]))
		if file, err := w.match(ctx, folder+name, "sha256:"+string(link[2])); err == nil {
			have[name] = file
		}
	}
	if whole := len(links) == len(have) && bytes.HasSuffix(index, []byte(indexEnd)); again || !whole {
		w.note("fetching " + wheels.Title)
		if err := w.downloadWheels(ctx, wheels, folder, have); err != nil {
			return err
		}
	}
	index = []byte("<!DOCTYPE html>\n<html>\n")
	for _, name := range slices.Sorted(maps.Keys(have)) {
		index = fmt.Appendf(index, "<a href=\"%[1]s#sha256=%[2]s\">%[1]s</a>\n", html.EscapeString(name), have[name].SHA256)
		if err := w.list(have[name]); err != nil {
			return err
		}
	}
	return w.store(ctx, folder+toolchain.WheelIndex, "", reading(append(index, indexEnd...)))
}

const indexEnd = "</html>\n"

func (w *Writer) downloadWheels(ctx context.Context, wheels toolchain.Wheels, folder string, have map[string]File) error {
	partial := path.Join(partialFolder, path.Base(wheels.Path))
	if err := wheels.Download(ctx, filepath.Join(w.root.Name(), partial)); err != nil {
		return err
	}
	entries, err := fs.ReadDir(w.root.FS(), partial)
	err = cmp.Or(err, w.root.MkdirAll(folder, 0o755))
	for _, entry := range entries {
		name := entry.Name()
		if err = cmp.Or(err, w.root.Rename(path.Join(partial, name), folder+name)); err == nil {
			have[name], err = measure(ctx, w.root, folder+name)
		}
	}
	return err
}
