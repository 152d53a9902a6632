package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// references is what a manifest or an index points to.
type references struct {
	Manifests []v1.Descriptor `json:"manifests"`
	Config    *v1.Descriptor  `json:"config"`
	Layers    []v1.Descriptor `json:"layers"`
}

// blobs leaves out the layers that no registry holds, such as those of Windows.
func (r references) blobs() []v1.Descriptor {
	blobs := slices.DeleteFunc(slices.Clone(r.Layers), func(layer v1.Descriptor) bool { return !layer.MediaType.IsDistributable() })
	if r.Config != nil {
		blobs = append(blobs, *r.Config)
	}
	return blobs
}

func (b *Bundle) readManifest(digest v1.Hash) (content []byte, refs references, err error) {
	if content, err = readSmall(b.root, blobPath(digest)); err == nil {
		err = json.Unmarshal(content, &refs)
	}
	return content, refs, err
}

func (b *Bundle) checkImage(image Image) error {
	if _, err := name.ParseReference("registry.invalid/" + image.String()); err != nil || !fs.ValidPath(image.Repository) {
		return errors.New("that is no name inside a registry")
	}
	return b.checkManifest(v1.Descriptor{Digest: image.Digest, MediaType: image.MediaType})
}

func (b *Bundle) checkManifest(manifest v1.Descriptor) error {
	if _, checked := b.manifests[manifest.Digest]; checked {
		return nil
	}
	b.manifests[manifest.Digest] = manifest.MediaType
	if err := b.checkBlob(manifest); err != nil {
		return err
	}
	_, refs, err := b.readManifest(manifest.Digest)
	for _, blob := range refs.blobs() {
		err = errors.Join(err, b.checkBlob(blob))
	}
	for _, child := range refs.Manifests {
		err = errors.Join(err, b.checkManifest(child))
	}
	return err
}

func (b *Bundle) checkBlob(blob v1.Descriptor) error {
	if file, listed := b.files[blobPath(blob.Digest)]; !listed || file.SHA256 != blob.Digest.Hex {
		return fmt.Errorf("its part %s is not in the list", blob.Digest)
	}
	return nil
}
