package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"
)

func TestArchiveIsTheSameInAnyOrderAndKeepsTheBinaryExecutable(t *testing.T) {
	binary, page := entry{path: "belfry", data: []byte("code"), executable: true}, entry{path: "docs/cli.md", data: []byte("text")}
	archive, err := pack("v1", []entry{page, binary}, time.Unix(1e9, 0))
	if again, _ := pack("v1", []entry{binary, page}, time.Unix(1e9, 0)); err != nil || !bytes.Equal(archive, again) {
		t.Fatalf("the archives differ: %v", err)
	}
	zipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	files := tar.NewReader(zipped)
	for _, want := range []string{"v1/belfry 755 code", "v1/docs/cli.md 644 text"} {
		header, err := files.Next()
		if err != nil {
			t.Fatal(err)
		}
		data, err := io.ReadAll(files)
		if got := fmt.Sprintf("%s %o %s", header.Name, header.Mode, data); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestArchiveHasTheManualAndEveryLinkedModulesLicence(t *testing.T) {
	manual, err := documents(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	linked, err := licences(thisMachine, "../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"LICENSE", "docs/cli.md", "contrib/belfry.service", "licenses/github.com/riverqueue/river/LICENSE"} {
		if !slices.ContainsFunc(slices.Concat(manual, linked), func(e entry) bool { return e.path == want }) {
			t.Errorf("%s is missing", want)
		}
	}
}
