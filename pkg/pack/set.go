package pack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
)

// Folder is the name of a project's folder of packs and settings.
const Folder = ".quellis"

// MaxPacks is the most packs that a project may have.
const MaxPacks = 200

const configFile = Folder + "/config.toml"

// A Set is the rules of one project. Its paths are relative to Root. The zero
// Set has the core pack alone. Sets share the core's patterns, so use them
// from one goroutine.
type Set struct {
	Root   string
	Config Config
	// Packs are the project's own, in the order of their names.
	Packs []*Pack
	// StopV1 lists the stop.v1 packs, which only the stop hook reads.
	StopV1 []string
	// Contracts lists the contract.v1 files that were named as packs. They can be
	// checked, but only contracts/active.toml puts one in force.
	Contracts []string
	// Problems has one line for each file that is broken.
	Problems []error
}

// Root finds the project around dir: the nearest folder that holds .quellis or
// .git, else dir itself. It never climbs to the home folder.
func Root(dir string) string {
	dir, _ = filepath.Abs(dir) // fails only with no working folder, and "" then finds nothing
	return cmp.Or(paths.Project(dir, ".git", Folder), dir)
}

// Load reads the .quellis folder in root, if there is one.
func Load(root string) *Set {
	s := &Set{Root: root, Config: Config{Intensity: Standard}}
	if _, err := os.Lstat(filepath.Join(root, Folder)); err != nil {
		return s
	}
	if data, err := s.read(configFile); !errors.Is(err, fs.ErrNotExist) {
		if err == nil {
			s.Config, err = parseConfig(configFile, data)
		}
		s.report(err)
	}
	names := s.packFiles()
	if len(names) > MaxPacks {
		s.report(fmt.Errorf("%s/packs: more than the limit of %d packs; the rest are not read", Folder, MaxPacks))
		names = names[:MaxPacks]
	}
	for _, name := range names {
		s.add(name)
	}
	return s
}

// LoadFile reads one pack as if it were a project's only file.
func LoadFile(path string) *Set {
	s := &Set{Config: Config{Intensity: Standard}}
	s.add(path)
	return s
}

func (s *Set) read(name string) ([]byte, error) {
	return config.ReadFile(filepath.Join(s.Root, name))
}

func (s *Set) report(err error) {
	if err != nil {
		s.Problems = append(s.Problems, err)
	}
}

func (s *Set) add(name string) {
	data, err := s.read(name)
	if err != nil {
		s.report(err)
		return
	}
	p, err := Parse(name, data)
	if p != nil {
		s.Packs = append(s.Packs, p)
	}
	if errors.Is(err, errStopV1) {
		s.StopV1, err = append(s.StopV1, name), nil
	}
	if errors.Is(err, errContract) && s.Root == "" {
		s.Contracts, err = append(s.Contracts, name), nil
	}
	s.report(err)
}

// packFiles lists packs/*.toml and packs/*/*.toml. As in the first Quellis, a
// file of baselines/core stands in for a missing one of packs/core.
func (s *Set) packFiles() []string {
	names := s.list(Folder+"/packs", 1)
	for _, name := range s.list(Folder+"/baselines/core", 0) {
		if !slices.Contains(names, Folder+"/packs/core/"+filepath.Base(name)) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Set) list(dir string, depth int) (names []string) {
	entries, err := os.ReadDir(filepath.Join(s.Root, dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		s.report(err)
	}
	for _, e := range entries {
		switch name := e.Name(); {
		case strings.HasPrefix(name, "."): // an editor's or a Mac's side file
		case name == "doctrine.toml", name == "pack.toml" && depth == 0: // another tool's
		case strings.EqualFold(filepath.Ext(name), ".toml"):
			names = append(names, dir+"/"+name)
		case depth > 0 && !e.Type().IsRegular():
			names = append(names, s.list(dir+"/"+name, depth-1)...)
		}
	}
	return names
}

// Triggers lists the triggers that are on, narrowed as the project asks. The
// project's own come first, so that its words are the ones that the agent reads.
func (s *Set) Triggers() (list []*Trigger) {
	for _, p := range slices.Concat(s.Packs, []*Pack{core}) {
		for _, t := range p.Triggers {
			if s.Config.On(t.ID, t.Type) {
				list = append(list, s.Config.narrow(t))
			}
		}
	}
	return list
}

// List joins the lists of that name in the core and in the project's packs.
func (s *Set) List(name string) []string {
	list := core.Lists[name]
	for _, p := range s.Packs {
		list = append(slices.Clip(list), p.Lists[name]...)
	}
	return list
}

// Programs lists those that the project's packs describe.
func (s *Set) Programs() (list []Program) {
	for _, p := range s.Packs {
		list = append(list, p.Programs...)
	}
	return list
}

// Verify returns Problems, and what else a full check finds: patterns that don't
// compile, ids in config.toml that name nothing. It is too slow for every call.
func (s *Set) Verify() []error {
	ids, problems := s.verifyStop()
	for _, p := range s.Packs {
		problems = append(problems, p.verify()...)
	}
	for _, p := range append([]*Pack{core}, s.Packs...) {
		for _, t := range p.Triggers {
			ids = append(ids, t.ID)
		}
	}
	return slices.Concat(s.Problems, problems, s.Config.unknownIDs(configFile, ids))
}

// Unread lists the files in .quellis that no tool reads or writes.
func (s *Set) Unread() (names []string) {
	read := append((&Set{Root: s.Root}).packFiles(), configFile, Folder+"/.gitignore")
	_ = fs.WalkDir(os.DirFS(s.Root), Folder, func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil, e.IsDir(), slices.Contains(read, name):
		case strings.HasPrefix(name, Folder+"/acceptance-log."):
		case filepath.Dir(name) == Folder+"/contracts" && filepath.Ext(name) == ".toml":
		case slices.ContainsFunc(read, func(r string) bool { return strings.HasPrefix(r, name+"/") }): // a linked folder
		default:
			names = append(names, name)
		}
		return nil
	})
	return names
}
