package planner

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/paths"
)

// grantStacks makes the system's folders and every stack's toolchains
// readable. Detection plays no part: `cargo new` runs where no marker is yet.
func (b *builder) grantStacks() {
	for _, s := range stack.All() {
		for _, path := range b.expand.Paths(s.DefaultsFiles...) {
			if text, _, ok := b.hostFile(path); ok {
				b.expand.AddDefaults(text)
			}
		}
		own := s.ReadLinux
		if runtime.GOOS == "darwin" {
			own = s.ReadDarwin
		}
		for _, path := range b.expand.Paths(slices.Concat(s.Read, own)...) {
			if b.grantFound(path) == "" && path != b.home && paths.Within(b.home, path) && slices.Contains(s.Read, path) {
				b.grantAroundHome(path)
			}
		}
	}
}

// grantAroundHome grants a system folder that holds the home folder, as /usr
// or /opt may, less the branch on which that lies.
func (b *builder) grantAroundHome(dir string) {
	for _, name := range b.expand.List(dir) {
		if path := dir + "/" + name; !paths.HoldsHome(path, b.home) {
			b.grantFound(path)
		}
	}
}

// hostFile reads a file that no confined command can have chosen or written.
func (b *builder) hostFile(path string) (text, resolved string, ok bool) {
	to := b.paths.Resolve(path)
	if !to.Exists || to.Tainted || b.paths.Untrusted(to.Path) || paths.WithinAny(to.Path, b.credentials) {
		return "", "", false
	}
	data, err := config.ReadFile(to.Path)
	return string(data), to.Path, err == nil
}

// grantPath makes the programs on PATH runnable, with what they need.
func (b *builder) grantPath() {
	known := slices.Clone(b.plan.Filesystem.Read)
	seen := map[string]bool{}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, env := range b.expand.Paths("$VIRTUAL_ENV", "$CONDA_PREFIX") {
		dirs = append(dirs, env+"/bin")
	}
	for _, entry := range dirs {
		// WSL appends Windows' PATH, which is slow to list and holds no toolchain for Linux.
		if !filepath.IsAbs(entry) || strings.HasPrefix(entry, "/mnt/c/") {
			continue
		}
		dir := b.grantFound(entry)
		if dir == "" || seen[dir] {
			continue
		}
		seen[dir] = true
		// A version manager keeps its links inside its own folder.
		covered := paths.WithinAny(dir, known)
		if !covered || b.holds(filepath.Dir(dir), "pyvenv.cfg") {
			b.grantPrefix(dir)
		} else if dir != "/usr/local/bin" || runtime.GOOS == "darwin" {
			continue
		}
		b.grantLinkTargets(dir, seen)
	}
}

func (b *builder) holds(dir, name string) bool { return b.paths.Resolve(dir + "/" + name).Exists }

// grantLinkTargets follows the symlinks in a folder of programs.
func (b *builder) grantLinkTargets(dir string, seen map[string]bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			continue
		}
		to := b.paths.Resolve(dir + "/" + entry.Name())
		if !to.Exists || to.Tainted || paths.WithinAny(to.Path, b.plan.Filesystem.Read) {
			continue
		}
		if info, err := os.Stat(to.Path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 || b.grantFound(to.Path) == "" {
			continue
		}
		parent := filepath.Dir(to.Path)
		if before, _, found := strings.Cut(to.Path, "/node_modules/"); found {
			b.grantFound(before + "/node_modules")
		} else if isBin(parent) && !seen[parent] && b.grantFound(parent) != "" {
			seen[parent] = true
			b.grantPrefix(parent)
			if b.holds(filepath.Dir(parent), "pyvenv.cfg") {
				b.grantLinkTargets(parent, seen)
			}
		}
	}
}

// grantWithPackages grants paths that no one named, and the packages of those that are Node's.
func (b *builder) grantWithPackages(found []string) {
	for _, path := range found {
		path = b.grantFound(path)
		if before, _, inPackage := strings.Cut(path, "/node_modules/"); inPackage {
			b.grantFound(before + "/node_modules")
		}
	}
}

func isBin(dir string) bool {
	return slices.Contains([]string{"bin", "sbin", "shims", "condabin"}, filepath.Base(dir))
}

// grantPrefix grants what was installed beside a bin folder: the whole folder
// above it if that is one toolchain, else only the usual parts, since it may
// be someone's project.
func (b *builder) grantPrefix(bin string) {
	prefix := filepath.Dir(bin)
	if !isBin(bin) || paths.HoldsHome(prefix, b.home) {
		return
	}
	whole := filepath.Base(bin) == "shims"
	for _, s := range stack.All() {
		whole = whole || slices.ContainsFunc(s.Signs, func(sign string) bool { return b.holds(prefix, sign) })
	}
	if whole && !b.holds(prefix, ".git") || whole && strings.HasPrefix(filepath.Base(prefix), ".") {
		if b.grantFound(prefix) != "" {
			b.grantBaseInterpreter(prefix)
			return
		}
	}
	for _, part := range []string{"lib", "lib64", "libexec", "include", "share"} {
		b.grantFound(prefix + "/" + part)
	}
}

// grantBaseInterpreter grants the Python that a virtual environment was made from.
func (b *builder) grantBaseInterpreter(venv string) {
	text, _, _ := b.hostFile(venv + "/pyvenv.cfg")
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		bin := strings.TrimSpace(value)
		if strings.TrimSpace(key) == "home" && filepath.IsAbs(bin) && filepath.Base(bin) == "bin" && b.holds(bin, "python3") {
			bin = b.grantFound(bin)
			if bin != "" && !paths.HoldsHome(filepath.Dir(bin), b.home) {
				b.grantFound(filepath.Dir(bin) + "/lib")
				b.grantFound(filepath.Dir(bin) + "/include")
			}
		}
	}
}
