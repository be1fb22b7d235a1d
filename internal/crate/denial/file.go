package denial

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/profile"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
)

// A Judge decides whether the sandbox refused an access that would otherwise
// have worked.
type Judge struct {
	in    Input
	home  string
	paths *paths.Resolver
	words []string
	// read and write are the grants as the command had them, in the replica if any.
	read, write      []string
	hidden, readOnly []string
	// These are loaded on first need: most failures name no path.
	loaded                bool
	credentials, settings []string
	state, config         string
}

// NewJudge returns a Judge for one run.
func NewJudge(in Input) *Judge {
	if in.Root == "" {
		in.Root = in.Plan.Workspace
	}
	j := &Judge{in: in, home: paths.Home(), paths: paths.NewResolver(), words: shellWords(in.Command)}
	j.write = j.inRoot(in.Plan.Filesystem.Write)
	if in.Temp != "" && !in.PrivateTmp() {
		j.write = append(j.write, in.Temp)
	}
	j.read = append(j.inRoot(in.Plan.Filesystem.Read), j.write...)
	j.hidden, j.readOnly = j.inRoot(in.Hidden), j.inRoot(in.ReadOnly)
	return j
}

func (j *Judge) inRoot(names []string) []string {
	out := make([]string, len(names))
	for i, path := range names {
		out[i] = paths.Move(path, j.in.Plan.Workspace, j.in.Root)
		if !filepath.IsAbs(path) {
			out[i] = filepath.Join(j.in.Root, path)
		} else if paths.Within(path, j.in.Root) {
			out[i] = path
		}
	}
	return out
}

func (j *Judge) resolve(path string) string { return j.paths.Resolve(path).Path }

// File judges one access to an absolute path.
func (j *Judge) File(path string, access record.Access) (record.Denial, bool) {
	return j.file(path, access, false)
}

func (j *Judge) file(path string, access record.Access, removes bool) (record.Denial, bool) {
	if !filepath.IsAbs(path) || givenToAll(filepath.Clean(path)) {
		return record.Denial{}, false
	}
	if removes { // the link goes, not what it points to
		path = filepath.Join(j.resolve(filepath.Dir(path)), filepath.Base(path))
	} else {
		path = j.resolve(path)
	}
	// Making or removing a file changes the nearest folder that exists.
	subject, target := path, paths.Move(path, j.in.Root, j.in.Plan.Workspace)
	if access == record.Write && removes {
		subject = filepath.Dir(subject)
	}
	for access == record.Write && subject != "/" && !exists(subject) {
		subject = filepath.Dir(subject)
	}
	d := record.Denial{Access: access, Target: target}
	masked := paths.WithinAny(path, j.hidden)
	if givenToAll(path) || !masked && !permitted(subject, access) {
		return d, false
	}
	if !masked && j.allowed(path, subject, access) {
		d.Reason = withoutPrivilege(subject, access)
		return d, d.Reason != ""
	}
	j.explain(&d, path, paths.Move(subject, j.in.Root, j.in.Plan.Workspace))
	return d, true
}

// explain fills in why d was refused. subject is the path to grant.
func (j *Judge) explain(d *record.Denial, path, subject string) {
	j.load()
	p := j.in.Plan
	name := "--" + string(d.Access)
	switch {
	case j.denied(d.Target):
		d.Reason = "the profile denies it"
	case paths.Within(path, j.in.Root) && paths.WithinAny(path, j.hidden) && secretfile.MayBe(filepath.Base(path)):
		d.Reason, d.Credential = "it is a credential"+j.ifNeeded(flag(name, d.Target)), true
	case j.isCredential(d.Target) || paths.WithinAny(path, j.hidden) && secretfile.MayBe(filepath.Base(path)):
		d.Reason, d.Credential = "it is a credential", true
	case paths.WithinAny(path, j.hidden):
		d.Reason = "it is hidden from the command"
	case slices.Contains(j.in.Cleaned, path):
		d.Reason = "it holds a credential, so the command has a read-only copy; move that to a credential helper, or show it with " + flag("--read", d.Target)
	case paths.WithinAny(path, j.readOnly):
		d.Reason, d.Flag = "a protected file, which the host acts on unasked", flag(name, d.Target)
	case j.state != "" && paths.Within(path, j.state) && !paths.Within(path, j.in.Root) || paths.WithinAny(d.Target, p.Filesystem.Credentials),
		j.config != "" && paths.Within(path, j.config) && !paths.Within(path, j.in.Root):
		d.Reason = "Crate's own files are out of reach"
	case j.in.Root != p.Workspace && paths.Within(path, p.Workspace) && !paths.Within(path, j.in.Root):
		d.Reason, d.Flag = "the command runs in a replica", "--direct"
	case paths.Within(path, "/tmp") && !paths.Within(d.Target, p.Workspace) && subject == "/tmp":
		d.Reason, d.Flag = "the shared /tmp is closed; $TMPDIR is private", flag(name, subject)
	case paths.HoldsHome(subject, j.home) && subject == d.Target:
		d.Reason = "it holds all your files; grant a folder inside it"
	case paths.HoldsHome(subject, j.home) && exists(path):
		d.Reason = "removing it takes the whole of " + subject
	case paths.HoldsHome(subject, j.home) && d.Access == record.Write && protect.RunsOnHost(d.Target):
		d.Reason = runsOnHost
	case paths.HoldsHome(subject, j.home):
		d.Reason, d.Flag = "if it is to be a file, create it first", flag(name, d.Target)
	case d.Access == record.Write && j.config != "" && paths.Within(j.config, subject):
		d.Reason = "that takes all of " + subject + ", which holds Crate's own settings; create it first, and run again"
	case d.Access == record.Read && j.alternateOf(path) != "":
		d.Target = j.alternateOf(path)
		d.Reason, d.Flag = "the repository borrows its objects from there", flag(name, d.Target)
	case paths.Within(d.Target, p.Workspace) && d.Access == record.Write:
		d.Reason, d.Flag = "the profile "+p.Profile+" does not write there", flag(name, subject)
	case d.Access == record.Write && (protect.RunsOnHost(d.Target) || protect.RunsOnHost(subject)):
		d.Reason = runsOnHost + j.ifNeeded(flag(name, subject))
	case d.Access == record.Read && j.ToolchainOf(path) != "":
		d.Reason, d.Flag = "it comes with the libraries beside it", flag(name, j.ToolchainOf(path))
	case j.inPrivateTmp(path):
		d.Reason, d.Flag = "the command has its own /tmp", flag(name, subject)
	default:
		d.Flag = flag(name, subject)
	}
}

const runsOnHost = "what is written there may later run outside the sandbox"

// IfNeeded parts a reason from the risky grant that would allow the access all the same.
const IfNeeded = "; if the command must have it, the user can allow that with "

// ifNeeded ends the reason of a denial whose grant is risky. Such a one gets no
// Flag, which a script might pass unread.
func (j *Judge) ifNeeded(flag string) string {
	if j.in.Plan.TakesRemembered() {
		flag = "`" + AllowCommand(flag) + "`"
	}
	return IfNeeded + flag
}

// alternateOf returns the borrowed object folder that holds path, as after git clone --shared, or "".
func (j *Judge) alternateOf(path string) string {
	git := j.in.Plan.Git
	if git == nil {
		return ""
	}
	objects := filepath.Join(git.CommonDir, "objects")
	list, _ := tree.ReadFile(git.CommonDir, "objects/info/alternates", maxPeek)
	for line := range strings.Lines(string(list)) {
		dir := j.resolve(paths.From(objects, strings.TrimSpace(line)))
		if filepath.Base(dir) == "objects" && paths.Within(path, dir) {
			return dir
		}
	}
	return ""
}

// ToolchainOf returns the folder whose bin holds the program at path, if that
// has a lib too and is no one's project. An interpreter does not start without it.
func (j *Judge) ToolchainOf(path string) string {
	bin := filepath.Dir(path)
	prefix := filepath.Dir(bin)
	if filepath.Base(bin) != "bin" || !exists(prefix+"/lib") || exists(prefix+"/.git") || paths.TooWide(prefix, j.home) ||
		paths.Within(j.in.Plan.Workspace, prefix) || paths.Within(prefix, j.in.Root) {
		return ""
	}
	return prefix
}

func (j *Judge) allowed(path, subject string, access record.Access) bool {
	if access == record.Read {
		return j.readable(path)
	}
	return j.granted(subject, j.write) && !j.isProtected(path)
}

func (j *Judge) readable(path string) bool { return j.granted(path, j.read) }

// granted reports whether a grant covers path, with no credential in between.
func (j *Judge) granted(path string, grants []string) bool {
	return slices.ContainsFunc(grants, func(grant string) bool {
		return paths.Within(path, grant) && !slices.ContainsFunc(j.in.Plan.Filesystem.Credentials, func(c string) bool {
			return paths.Within(path, c) && paths.Within(c, grant)
		})
	})
}

func (j *Judge) isProtected(path string) bool { return paths.WithinAny(path, j.readOnly) }

func (j *Judge) denied(path string) bool {
	return slices.ContainsFunc(j.in.Plan.Filesystem.Deny, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

// givenToAll reports whether crate-exec, not the plan, decides about path.
func givenToAll(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	name, _, _ = strings.Cut(name, "/")
	return paths.Within(path, "/proc") || ok && slices.Contains([]string{
		"null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm", "fd", "stdin", "stdout", "stderr", "tcp", "udp",
	}, name)
}

// permitted reports whether the user could make the access outside the sandbox.
func permitted(path string, access record.Access) bool {
	if access == record.Write {
		return unix.Access(path, unix.W_OK) == nil
	}
	return unix.Access(path, unix.R_OK) == nil
}

// withoutPrivilege explains a file of another user's that root can no longer use.
func withoutPrivilege(path string, access record.Access) string {
	var st unix.Stat_t
	if os.Geteuid() != 0 || unix.Stat(path, &st) != nil || st.Uid == 0 {
		return ""
	}
	bits := uint32(st.Mode) //nolint:unconvert // 16 bits on macOS
	if int(st.Gid) == os.Getegid() {
		bits >>= 3
	}
	if access == record.Read && bits&unix.R_OK != 0 || access == record.Write && bits&unix.W_OK != 0 {
		return ""
	}
	return fmt.Sprintf("root has no privileges in the sandbox, and user %d owns it; run as that user", st.Uid)
}

// isCredential reports whether a resolved path is, or lies within, a credential.
func (j *Judge) isCredential(path string) bool {
	j.load()
	if paths.WithinAny(path, j.credentials) {
		return true
	}
	info, err := os.Lstat(path)
	if err != nil || paths.Within(path, j.in.Plan.Workspace) {
		return false
	}
	if slices.Contains(j.settings, path) || strings.Contains(path, "gitconfig") {
		data, _ := config.ReadFile(path)
		return credential.Held(string(data))
	}
	return secretfile.New(filepath.Dir(path), nil).Secret(filepath.Base(path), info.Mode())
}

// HoldsCredential reports whether a known credential lies beneath dir, or a
// secret file directly in it.
func (j *Judge) HoldsCredential(dir string) bool {
	j.load()
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return secretfile.MayBe(e.Name()) && j.isCredential(dir+"/"+e.Name())
	}) || slices.ContainsFunc(j.credentials, func(path string) bool { return paths.Within(path, dir) && exists(path) })
}

func (j *Judge) load() {
	if j.loaded {
		return
	}
	j.loaded = true
	if state, err := record.Home(); err == nil {
		j.state = j.resolve(state)
	}
	if dir := profile.Dir(); dir != "" {
		j.config = j.resolve(dir)
	}
	expand := stack.NewExpander(j.home)
	for _, path := range expand.Paths(credential.Templates()...) {
		path = j.resolve(path)
		if !paths.HoldsHome(path, j.home) {
			j.credentials = append(j.credentials, path)
		}
	}
	for _, s := range stack.All() {
		for _, settings := range s.Settings {
			for _, path := range expand.Paths(settings.Path) {
				j.settings = append(j.settings, j.resolve(path))
			}
		}
	}
	for _, c := range j.in.Plan.Filesystem.Copies {
		j.settings = append(j.settings, c.From...)
	}
}
