package lab

import (
	"context"
	"io"
	"io/fs"
	"net/http"

	"kud/tests/lab/internal/artifact"
)

func (f folder) registry() artifact.Registry {
	return artifact.Registry{Address: registryAddress, Transport: &http.Transport{DialContext: f.controller().DialContext, DisableKeepAlives: true}}
}

// PushChart puts a chart into the lab's registry, and returns the folder of references that holds it.
func (l *Lab) PushChart(ctx context.Context, chart fs.FS) (string, error) {
	_, err := l.dir.registry().PushChart(ctx, chart)
	return "oci://" + registryAddress + "/charts", err
}

// PushImage puts an image with some static programs into the lab's registry, and returns its reference.
func (l *Lab) PushImage(ctx context.Context, name string, programs ...string) (string, error) {
	dir, err := cacheFolder()
	if err != nil {
		return "", err
	}
	return registryAddress + "/" + name, l.dir.registry().PushPrograms(ctx, artifact.Options{Dir: dir, Log: io.Discard}, name, programs...)
}

// NFD returns the programs of Node Feature Discovery. They are built once.
func NFD(ctx context.Context, version string, log io.Writer) ([]string, error) {
	dir, err := cacheFolder()
	if err == nil {
		dir, err = artifact.NFD(ctx, artifact.Options{Dir: dir, Log: log}, version)
	}
	return []string{dir + "/nfd-master", dir + "/nfd-worker", dir + "/nfd-gc"}, err
}
