package denial

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

// vocabulary is words.toml, which explains each key.
type vocabulary struct {
	Writing, Removing, Reading, Lookups []string
	Errors                              []errorWordings `toml:"error"`
	Offline                             []offlineWordings
	Harmless                            probes
}

type errorWordings struct {
	Kind     errorKind
	Wordings []string
}

type offlineWordings struct {
	Variable, Value string
	Wordings        []string
}

type probes struct {
	Sockets, Parts []string
	ReadFolders    []string `toml:"read_folders"`
	ReadNames      []string `toml:"read_names"`
}

// Harmless reports whether a denial is of a probe that programs do without.
func Harmless(d record.Denial) bool {
	h := known.Harmless
	if socket, ok := strings.CutPrefix(d.Target, "unix:"); ok {
		return text.ContainsAny(socket, h.Sockets...)
	}
	return text.ContainsAny(d.Target, h.Parts...) || paths.Within(d.Target, "/sys") ||
		d.Access != record.Write && (paths.WithinAny(d.Target, h.ReadFolders) || slices.Contains(h.ReadNames, filepath.Base(d.Target)))
}
