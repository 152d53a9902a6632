// Package bundle makes, verifies, serves and pushes the folder that carries a cluster's downloads to a site with no route out.
package bundle

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kud/orchestrator/internal/finding"
)

const (
	format = 1

	listName = "bundle.json"
	// sealName holds the list's checksum. It is written last, so it also marks a bundle as finished.
	sealName    = "bundle.sha256"
	filesFolder = "files/"
	blobsFolder = "blobs/"

	largestList = 16 << 20
	mostFaults  = 20
)

// List is bundle.json.
type List struct {
	Format        int      `json:"format"`
	Kubespray     string   `json:"kubespray,omitempty"`
	Kubernetes    string   `json:"kubernetes,omitempty"`
	Architectures []string `json:"architectures"`
	// Packages holds, by system, what the nodes need and the bundle lacks.
	Packages map[string][]string `json:"packages,omitempty"`
	// Images include the charts that are in a registry.
	Images []Image `json:"images"`
	// Files include the images' blobs.
	Files []File `json:"files"`
}

// File is one file, by its path in the bundle.
type File struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Image is a manifest in a registry.
type Image struct {
	// Repository is without its registry. Tag is empty for an image that goes by its digest.
	Repository string          `json:"repository"`
	Tag        string          `json:"tag,omitempty"`
	Digest     v1.Hash         `json:"digest"`
	MediaType  types.MediaType `json:"mediaType"`
}

func (i Image) String() string {
	if i.Tag == "" {
		return i.Repository + "@" + i.Digest.String()
	}
	return i.Repository + ":" + i.Tag
}

// Bundle is one that has been verified.
type Bundle struct {
	List
	// SHA256 is that of the list, and so stands for everything.
	SHA256 string `json:"sha256"`

	root  *os.Root
	files map[string]File
	// manifests holds the type of each, also of those in an index.
	manifests map[v1.Hash]types.MediaType
}

// Close releases the folder.
func (b *Bundle) Close() { _ = b.root.Close() }

func seal(list []byte) string { return fmt.Sprintf("%x  %s\n", sha256.Sum256(list), listName) }

func blobPath(digest v1.Hash) string { return blobsFolder + digest.Hex }

// Open reads every byte of a bundle, and refuses one that is not as it was made.
func Open(ctx context.Context, dir string) (_ *Bundle, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, finding.Refuse("bundle", fmt.Sprintf("there is no bundle: %v", err),
			"Give the folder that `kud bundle create` made. Unpack an archive of it first.")
	}
	b := &Bundle{root: root, files: map[string]File{}, manifests: map[v1.Hash]types.MediaType{}}
	var found finding.Findings
	for _, fault := range b.faults(ctx) {
		found = append(found, finding.Finding{Check: "bundle", Severity: finding.Error, Final: true, File: dir, Message: fault.Error()})
	}
	if len(found) > 0 {
		found[len(found)-1].Hint = "Copy the bundle again, or run `kud bundle create` on it again: it fetches only what is missing or damaged."
	}
	if err := cmp.Or(context.Cause(ctx), found.Err()); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bundle) faults(ctx context.Context) (faults []error) {
	if err := b.readList(); err != nil {
		return []error{err}
	}
	for _, file := range b.Files {
		if err := b.checkFile(ctx, file); err != nil {
			faults = append(faults, err)
		}
		if b.files[file.Path] = file; len(faults) == mostFaults {
			return append(faults, fmt.Errorf("kud stops after %d errors", mostFaults))
		}
	}
	for _, image := range b.Images {
		if len(faults) > 0 {
			break // a damaged manifest would be reported twice
		}
		if err := b.checkImage(image); err != nil {
			faults = append(faults, fmt.Errorf("the image %q: %w", image, err))
		}
	}
	return faults
}

func (b *Bundle) readList() error {
	content, err := readSmall(b.root, listName)
	if err != nil {
		return fmt.Errorf("this is no bundle: %w", err)
	}
	var head struct{ Format int }
	if json.Unmarshal(content, &head) == nil && head.Format > format {
		return fmt.Errorf("it has format %d, which needs a later kud", head.Format)
	}
	sealed, err := readSmall(b.root, sealName)
	if err != nil {
		return fmt.Errorf("it is unfinished: %w", err)
	}
	if b.SHA256, _, _ = strings.Cut(seal(content), " "); !strings.HasPrefix(string(sealed), b.SHA256) {
		return fmt.Errorf("%s is damaged: its checksum is not the one in %s", listName, sealName)
	}
	if err := json.Unmarshal(content, &b.List); err != nil || b.Format != format {
		return fmt.Errorf("%s is no list of a bundle: %w", listName, cmp.Or(err, errors.New("it names no format")))
	}
	return nil
}

// checkPath allows only what stays inside one of the bundle's two folders.
func checkPath(path string) error {
	if !fs.ValidPath(path) || (!strings.HasPrefix(path, filesFolder) && !strings.HasPrefix(path, blobsFolder)) {
		return fmt.Errorf("the path %q leaves the bundle's folders %s and %s", path, filesFolder, blobsFolder)
	}
	return nil
}

func (b *Bundle) checkFile(ctx context.Context, file File) error {
	if err := checkPath(file.Path); err != nil {
		return err
	}
	switch actual, err := measure(ctx, b.root, file.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%q is missing", file.Path)
	case err != nil:
		return err
	case actual.Size != file.Size:
		return fmt.Errorf("%q is damaged: it has %d bytes, and should have %d", file.Path, actual.Size, file.Size)
	case actual != file:
		return fmt.Errorf("%q is damaged: its checksum is not the listed one", file.Path)
	default:
		return nil
	}
}

// openPlain refuses a link, and a pipe, which would never end. The root refuses a link on the way that leads outside.
func openPlain(root *os.Root, path string) (*os.File, error) {
	info, err := root.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is a link, or no plain file", path)
	}
	return root.Open(path)
}

func readSmall(root *os.Root, path string) ([]byte, error) {
	file, err := openPlain(root, path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, largestList+1))
	if len(content) > largestList {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, largestList>>20)
	}
	return content, err
}

// measure describes a file as it is, and feeds it to the other hashes.
func measure(ctx context.Context, root *os.Root, path string, others ...hash.Hash) (File, error) {
	file, err := openPlain(root, path)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	sum := sha256.New()
	to := io.Writer(sum)
	for _, other := range others {
		to = io.MultiWriter(to, other)
	}
	size, err := io.Copy(to, file)
	return File{path, size, fmt.Sprintf("%x", sum.Sum(nil))}, err
}
