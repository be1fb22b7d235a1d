package protect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/document"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// KeptSchema names this version of the list of a run's kept files.
const KeptSchema = "kept.v1"

const keptList = "kept.json"

// keptFiles is kept.json. Its paths are bytes, since they need not be UTF-8.
type keptFiles struct {
	Schema string     `json:"schema"`
	Root   []byte     `json:"root_base64"`
	Files  []keptFile `json:"files"`
}

type keptFile struct {
	Path []byte `json:"path_base64"`
	// Base is the folder beneath which no link is followed on the way to Path.
	Base []byte `json:"base_base64"`
	// Copy names the command's version in the run folder. A link's holds its target.
	Copy string      `json:"copy,omitempty"`
	Mode fs.FileMode `json:"mode"`
	// Found and Left are digests of the command's version and of the one put back.
	Found string `json:"found"`
	Left  string `json:"left"`
	// Settings are the keys that were put back, if the file is git's config. Each
	// has the digest of the values that it was left with.
	Settings map[string]string `json:"settings,omitempty"`
}

func newKeptFile(c change, base, copyName string) keptFile {
	f := keptFile{[]byte(c.path), []byte(base), copyName, c.now.mode, digest(c.now), digest(c.want), nil}
	if c.site.syntax != gitConfig || !c.now.isFile() || !c.now.loaded {
		return f
	}
	keys, _ := gitconfig.ChangedKeys(c.want.data, c.now.data)
	f.Settings = map[string]string{}
	for _, key := range keys {
		f.Settings[key] = settingDigest(c.want.data, key)
	}
	return f
}

func settingDigest(config, key string) string {
	return git.SHA256.ID(key, fmt.Appendf(nil, "%q", gitconfig.Values(config, key)))
}

// merge brings only the kept settings into git's config as it is now. Git changes
// the others all the time, and a replica's are not the workspace's.
func (f keptFile) merge(k Kept) (Kept, error) {
	for key, left := range f.Settings {
		if now := settingDigest(k.now.data, key); now != left && now != settingDigest(k.want.data, key) {
			return k, fmt.Errorf("its %s has changed since the run; take what you want from %s by hand", text.Printable(key), k.Copy)
		}
	}
	merged, ok := gitconfig.Restore(k.want.data, k.now.data, slices.Collect(maps.Keys(f.Settings)))
	if !ok {
		return k, fmt.Errorf("git cannot read it; merge %s into it by hand", k.Copy)
	}
	if merged != k.now.data {
		k.want, k.Change = version{exists: true, mode: k.now.mode, data: merged, loaded: true}, "modified"
	}
	return k, nil
}

// addKept adds to a run's list. Of a file that is put back twice, the later version is the one to bring back.
func addKept(run *record.Run, root string, files []keptFile) error {
	path := filepath.Join(run.State, keptList)
	var list keptFiles
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &list) // usually there is none yet
	again := map[string]bool{}
	for _, f := range files {
		again[string(f.Path)] = true
	}
	earlier := slices.DeleteFunc(list.Files, func(f keptFile) bool { return again[string(f.Path)] })
	return document.ReplaceJSON(path, keptFiles{KeptSchema, []byte(root), append(earlier, files...)})
}

func digest(v version) string {
	if !v.exists {
		return ""
	}
	return git.SHA256.ID(v.mode.String(), []byte(v.data))
}

// A Kept is a change that a run undid and that can be brought back.
type Kept struct {
	// Path is as the report gave it, and Full is absolute.
	Path, Full string
	// Copy is the absolute path of the kept version, or "" if there is none.
	Copy string
	// Change is what bringing it back does: created, modified or deleted.
	Change string

	base      string
	now, want version
}

// ListKept gives the kept changes of a run that are not back yet; with paths,
// which are absolute, only those within them. It refuses if one of the files
// has changed since the run, as bringing it back would lose that work.
func ListKept(run *record.Run, names []string) ([]Kept, error) {
	list, err := readKept(run)
	if err != nil {
		return nil, err
	}
	for _, path := range names {
		if !slices.ContainsFunc(list.Files, func(f keptFile) bool { return paths.Within(string(f.Path), path) }) {
			return nil, fmt.Errorf("run %s did not put back %s", run.ID, text.Printable(path))
		}
	}
	d := &disk{}
	defer d.Close()
	var kept []Kept
	for _, f := range list.Files {
		path := string(f.Path)
		if len(names) > 0 && !paths.WithinAny(path, names) {
			continue
		}
		k, err := f.open(d, run)
		k.Path = strings.TrimPrefix(path, string(list.Root)+"/")
		if err != nil {
			return nil, fmt.Errorf("cannot bring back %s: %w", text.Printable(k.Path), err)
		}
		if k.Change != "" {
			kept = append(kept, k)
		}
	}
	return kept, nil
}

func readKept(run *record.Run) (list keptFiles, err error) {
	data, err := os.ReadFile(filepath.Join(run.State, keptList))
	if errors.Is(err, fs.ErrNotExist) {
		return list, fmt.Errorf("run %s put back no protected file: %w", run.ID, ErrNothingKept)
	} else if err != nil {
		return list, err
	}
	if err := json.Unmarshal(data, &list); err != nil || list.Schema != KeptSchema {
		return list, fmt.Errorf("%s of run %s is damaged or from a newer release", keptList, run.ID)
	}
	if started, err := run.Started(); err == nil && started.Mode == plan.Replica {
		list.moveTo(started.Workspace)
	}
	if err := tree.CheckReal(string(list.Root)); err != nil {
		return list, fmt.Errorf("%w; the kept copies are in %s", err, run.State)
	}
	return list, nil
}

// moveTo aims a replica's list at the workspace, since apply would never take
// the files from the replica.
func (list *keptFiles) moveTo(workspace string) {
	move := func(path []byte) []byte {
		if !paths.Within(string(path), string(list.Root)) {
			return path
		}
		return append([]byte(workspace), path[len(list.Root):]...)
	}
	for i, f := range list.Files {
		list.Files[i].Path, list.Files[i].Base = move(f.Path), move(f.Base)
	}
	list.Root = []byte(workspace)
}

// ErrNothingKept means that a run put nothing back.
var ErrNothingKept = errors.New("nothing to restore")

// HasKept reports whether the run put back a file that ListKept knows of.
func HasKept(run *record.Run) bool {
	_, err := os.Lstat(filepath.Join(run.State, keptList))
	return err == nil
}

func (f keptFile) open(d *disk, run *record.Run) (Kept, error) {
	d.Hostile = []string{string(f.Base)}
	k := Kept{Full: string(f.Path), base: string(f.Base), want: version{exists: f.Found != "", mode: f.Mode}}
	if f.Copy != "" {
		k.Copy = filepath.Join(run.State, filepath.Base(f.Copy))
		if v, _ := d.lstat(k.Copy); v.isFile() && v.size <= maxFile {
			k.want.data, k.want.loaded = d.read(k.Copy), true
		}
	}
	k.now, _ = d.lstat(k.Full)
	if k.now.isLink() || k.now.isFile() && k.now.size <= maxFile {
		k.now = d.load(k.Full, k.now)
	}
	switch now := digest(k.now); {
	case now == f.Found:
		return k, nil
	case now != f.Left && len(f.Settings) > 0 && k.want.loaded && k.now.isFile() && k.now.loaded:
		return f.merge(k)
	case k.Copy == "" && now != f.Left:
		return k, errors.New("it has changed since the run")
	case now != f.Left:
		return k, fmt.Errorf("it has changed since the run; merge %s into it by hand", k.Copy)
	case k.want.exists && !k.want.loaded && (!k.want.mode.IsDir() || !k.now.mode.IsDir()):
		return k, fmt.Errorf("it is not a small file or a link; what was kept is in %s", run.State)
	case !k.want.exists:
		k.Change = "deleted"
	case !k.now.exists:
		k.Change = "created"
	default:
		k.Change = "modified"
	}
	return k, nil
}

// BringBack makes the changes that ListKept gave.
func BringBack(kept []Kept) error {
	d := &disk{}
	defer d.Close()
	for _, k := range slices.Backward(kept) {
		d.Hostile = []string{k.base}
		var err error
		switch {
		case !k.want.exists:
			err = d.Remove(k.Full, k.now.mode)
		case k.want.mode.IsDir():
			err = d.SetMode(k.Full, k.want.mode)
		default:
			if k.now.mode.IsDir() {
				err = d.Remove(k.Full, k.now.mode)
			}
			if err = errors.Join(err, d.mkdirAll(filepath.Dir(k.Full), nil)); err == nil {
				err = d.write(k.Full, k.want)
			}
		}
		if err != nil {
			return fmt.Errorf("cannot bring back %s: %w", text.Printable(k.Path), err)
		}
	}
	return nil
}
