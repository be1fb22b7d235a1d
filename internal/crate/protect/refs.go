package protect

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/git/gitdir"
)

// maxRefFiles bounds what a run pays for loose refs. Branches are read first.
const maxRefFiles = 2000

// refs holds the text of a git folder's ref files, by name. Every run reads
// them, but only one that changed a protected file parses them.
type refs map[string]string

func readRefs(d *disk, dir string) refs {
	r := refs{}
	var read func(name string)
	read = func(name string) {
		path := filepath.Join(dir, name)
		switch v, _ := d.lstat(path); {
		case len(r) >= maxRefFiles:
		case v.isFile():
			v.size = min(v.size, maxFile)
			r[name] = d.load(path, v).data
		case v.mode.IsDir():
			names, _ := d.list(path)
			for _, child := range names {
				read(name + "/" + child)
			}
		}
	}
	for _, name := range []string{"HEAD", "ORIG_HEAD", "FETCH_HEAD", "packed-refs", "logs/refs/stash", "reftable", "refs"} {
		read(name)
	}
	return r
}

// values maps each ref to an id in hex, or to "ref: NAME".
func (r refs) values(format gitdir.Format) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(r["packed-refs"]) {
		if id, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && id != "#" {
			values[name] = id
		}
	}
	for name, text := range r {
		if name == "HEAD" || strings.HasPrefix(name, "refs/") {
			values[name] = strings.TrimSpace(text)
		}
	}
	for table := range strings.FieldsSeq(r["reftable/tables.list"]) {
		readReftable(r["reftable/"+table], format.Size(), values)
	}
	return values
}

// tips lists every commit that a ref or a stash entry names.
func (r refs) tips(format gitdir.Format) (ids []string) {
	values := r.values(format)
	texts := []string{r["logs/refs/stash"], r["ORIG_HEAD"], r["FETCH_HEAD"]}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		texts = append(texts, values[name])
	}
	for _, text := range texts {
		for line := range strings.Lines(text) {
			// A log line starts with two ids; the rest of it is a person's words.
			words := strings.Fields(line)
			for _, word := range words[:min(2, len(words))] {
				if len(word) == 2*format.Size() {
					ids = append(ids, word)
				}
			}
		}
	}
	return ids
}

// head gives the commit that a work tree has checked out, from the refs of its
// own git folder and of the common one.
func head(own, common refs, format gitdir.Format) string {
	value := own.values(format)["HEAD"]
	if branch, ok := strings.CutPrefix(value, "ref: "); ok {
		return common.values(format)[branch]
	}
	return value
}
