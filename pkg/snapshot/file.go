package snapshot

import (
	"fmt"
	"io"
	"os"
)

// ReadFile is Read for the file at path, which its errors name.
func ReadFile(path string) (*Snapshot, error) { return readFile(path, Read) }

// ReadDiffFile is ReadDiff for the file at path, which its errors name.
func ReadDiffFile(path string) (*Diff, error) { return readFile(path, ReadDiff) }

func readFile[T any](path string, read func(io.Reader) (*T, error)) (*T, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	doc, err := read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}
