package bundle

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sync/singleflight"

	"kud/orchestrator/internal/finding"
)

// partialFolder holds what is not complete or not checked yet.
const partialFolder = ".partial"

// Writer fills a bundle's folder, and keeps what an earlier run left there. Its methods may run at the same time.
type Writer struct {
	root *os.Root
	lock *flock.Flock
	note func(string)

	fetching singleflight.Group
	mu       sync.Mutex
	files    map[string]File
	images   map[string]Image
}

// Create opens a folder that is new, empty or a bundle. Until Finish, a finished bundle keeps its list.
func Create(dir string, note func(string)) (*Writer, error) {
	refuse := func(fault error) error {
		return finding.Refuse("bundle", fmt.Sprintf("cannot make a bundle in %s: %v", dir, fault),
			"Give a new folder, or that of an earlier bundle.")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, refuse(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, refuse(err)
	}
	w := &Writer{root: root, lock: flock.New(dir, flock.SetFlag(os.O_RDONLY)), note: note, files: map[string]File{},
		images: map[string]Image{}}
	if err := w.claim(); err != nil {
		_, _ = w.lock.Unlock(), root.Close()
		return nil, refuse(err)
	}
	return w, nil
}

// claim takes no folder of the user's, since Finish deletes what it does not know.
func (w *Writer) claim() error {
	if locked, err := w.lock.TryLock(); !locked {
		return cmp.Or(err, errors.New("another kud is writing to it"))
	}
	entries, err := fs.ReadDir(w.root.FS(), ".")
	if err != nil {
		return err
	}
	var old List
	content, _ := readSmall(w.root, listName) // a damaged list leaves the seal to go by
	_, unsealed := w.root.Lstat(sealName)
	switch unread := json.Unmarshal(content, &old); {
	case old.Format > format:
		return fmt.Errorf("it has format %d, which needs a later kud", old.Format)
	case unsealed != nil && (unread != nil || old.Format != format) &&
		slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != "lost+found" }):
		return errors.New("it holds other files")
	}
	if unsealed != nil || old.Format != format {
		err = cmp.Or(w.root.RemoveAll(listName), w.root.WriteFile(listName, fmt.Appendf(nil, `{"format": %d}`, format), 0o644),
			w.root.RemoveAll(sealName))
	}
	return cmp.Or(err, w.root.RemoveAll(partialFolder), w.root.Mkdir(partialFolder, 0o755))
}

// Close releases the folder, finished or not.
func (w *Writer) Close() { _, _, _ = w.root.RemoveAll(partialFolder), w.lock.Unlock(), w.root.Close() }

var algorithms = map[string]func() hash.Hash{"sha256": sha256.New, "sha512": sha512.New}

// match describes a file that has a checksum, written as ALGORITHM:HEX. Any file matches the empty one.
func (w *Writer) match(ctx context.Context, path, checksum string) (File, error) {
	if checksum == "" {
		return measure(ctx, w.root, path)
	}
	algorithm, wanted, _ := strings.Cut(strings.ToLower(strings.TrimSpace(checksum)), ":")
	if algorithms[algorithm] == nil {
		return File{}, fmt.Errorf("its checksum %q is neither sha256 nor sha512", checksum)
	}
	sum := algorithms[algorithm]()
	file, err := measure(ctx, w.root, path, sum)
	if actual := fmt.Sprintf("%x", sum.Sum(nil)); err == nil && actual != wanted {
		err = fmt.Errorf("its %s is %s, and should be %s", algorithm, actual, wanted)
	}
	return file, err
}

// store puts a file in its place, unless one with this checksum is there.
func (w *Writer) store(ctx context.Context, target, checksum string, open func() (io.ReadCloser, error)) error {
	if err := checkPath(target); err != nil {
		return err
	}
	_, err, _ := w.fetching.Do(target+checksum, func() (any, error) {
		if file, err := w.match(ctx, target, checksum); checksum != "" && err == nil {
			return nil, w.list(file)
		}
		partial := path.Join(partialFolder, rand.Text())
		if err := w.copyTo(partial, open); err != nil {
			return nil, err
		}
		file, err := w.match(ctx, partial, checksum)
		if file.Path = target; err == nil {
			err = w.list(file)
		}
		if err != nil {
			return nil, err
		}
		return nil, cmp.Or(w.root.MkdirAll(path.Dir(target), 0o755), w.root.Rename(partial, target))
	})
	return err
}

func (w *Writer) copyTo(path string, open func() (io.ReadCloser, error)) error {
	from, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	return writeNew(w.root, path, from)
}

func writeNew(root *os.Root, path string, from io.Reader) error {
	to, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return cmp.Or(err, to.Sync(), to.Close())
}

func (w *Writer) list(file File) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if other, taken := w.files[file.Path]; taken && other != file {
		return fmt.Errorf("another file needs the same place, %s: a mirror tells files apart by host and path alone", file.Path)
	}
	w.files[file.Path] = file
	return nil
}

func reading(content []byte) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
}

// Finish seals the bundle, and then deletes what this run did not ask for.
func (w *Writer) Finish(list List) error {
	list.Format, list.Images = format, []Image{}
	for _, name := range slices.Sorted(maps.Keys(w.images)) {
		list.Images = append(list.Images, w.images[name])
	}
	list.Files = slices.SortedFunc(maps.Values(w.files), func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	content, err := json.MarshalIndent(list, "", "  ")
	if err != nil {
		return err
	}
	content = append(content, '\n')
	for _, last := range [][2]string{{listName, string(content)}, {sealName, seal(content)}} {
		partial := path.Join(partialFolder, last[0])
		if err := w.copyTo(partial, reading([]byte(last[1]))); err != nil {
			return err
		}
		if err := w.root.Rename(partial, last[0]); err != nil {
			return err
		}
	}
	return fs.WalkDir(w.root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		_, listed := w.files[path]
		if isContent := checkPath(path) == nil; !isContent || listed {
			return nil
		}
		if err != nil || entry.IsDir() {
			return err
		}
		return w.root.Remove(path)
	})
}
