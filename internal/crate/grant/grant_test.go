package grant

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/crate/session"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

func granted(t *testing.T, root string, files plan.Filesystem, noView string) *Grant {
	t.Helper()
	absolute := func(names []string) (list []string) {
		for _, name := range names {
			list = append(list, root+"/"+name)
		}
		return list
	}
	files = plan.Filesystem{Read: absolute(files.Read), Write: absolute(files.Write), Credentials: absolute(files.Credentials), Deny: absolute(files.Deny)}
	t.Setenv("CRATE_HOME", root+"/state")
	g, err := New(Input{
		Plan: &plan.Plan{Workspace: root + "/ws", Mode: plan.Direct, Filesystem: files}, Root: root + "/ws", Cwd: root + "/ws",
		Secrets: absolute([]string{"ws/.env"}), ReadOnly: absolute([]string{"ws/.envrc"}), Temp: session.Temp{Dir: root + "/temp"},
		Run: &record.Run{ID: "id", Dir: root + "/state/runs/id", State: root + "/state/runs/id"}, NoView: func() string { return noView },
	})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func project(t *testing.T) string {
	t.Helper()
	root := makeTree(t, "ws/.env", "ws/.envrc", "ws/src/a.pem", "home/.ssh/key", "state/runs/id/plan.json")
	if err := os.Symlink(root+"/home", root+"/ws/link"); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestPolicy(t *testing.T) {
	root, ws := project(t), []string{"ws"}
	for name, c := range map[string]struct {
		files plan.Filesystem
		// want is what is read | written | hidden | read-only.
		want, warning string
	}{
		"reading":         {files: plan.Filesystem{Read: ws}, want: "ws||ws/.env|"},
		"writing":         {files: plan.Filesystem{Read: ws, Write: []string{"ws/src", "ws"}}, want: "|ws|ws/.env|ws/.envrc"},
		"a named secret":  {files: plan.Filesystem{Read: []string{"ws/.env"}, Write: ws}, want: "|ws||ws/.envrc"},
		"a deny":          {files: plan.Filesystem{Read: ws, Deny: []string{"ws/**/*.pem"}}, want: "ws||ws/.env ws/src/a.pem|"},
		"a credential":    {files: plan.Filesystem{Read: []string{"home"}, Credentials: []string{"home/.ssh"}}, want: "home||home/.ssh ws/.env|"},
		"the records":     {files: plan.Filesystem{Read: []string{"state"}}, want: "state||state ws/.env|"},
		"a planted link":  {files: plan.Filesystem{Read: []string{"ws/link"}, Write: ws}, want: "|ws|ws/.env|ws/.envrc", warning: "is a link to"},
		"a missing write": {files: plan.Filesystem{Write: []string{"none"}}, want: "||ws/.env|", warning: "was not granted"},
	} {
		g := granted(t, root, c.files, "")
		var got []string
		for _, list := range [][]string{g.Policy.Read, g.Policy.Write, g.Policy.Hidden, g.Policy.ReadOnly} {
			got = append(got, relative(root, list))
		}
		warnings := strings.Join(g.Warnings, "\n")
		if strings.Join(got, "|") != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s: got %q with warnings %q, want %q and %q", name, got, warnings, c.want, c.warning)
		}
	}
}

func TestTempIsTmpOnlyInAView(t *testing.T) {
	root := project(t)
	for noView, want := range map[string]string{"": "/tmp", "refused": root + "/temp"} {
		if env := granted(t, root, plan.Filesystem{}, noView).Policy.Env; !slices.Contains(env, "TMPDIR="+want) {
			t.Errorf("no view %q: TMPDIR is not %s in %q", noView, want, env)
		}
	}
}

func TestGuarantees(t *testing.T) {
	root := project(t)
	for name, c := range map[string]struct {
		write   string
		applied sandbox.Applied
		lost    []string
		want    map[record.Guarantee]record.Level
	}{
		"a view":  {write: "ws", applied: sandbox.Applied{Masks: true}, want: map[record.Guarantee]record.Level{record.ProtectedFiles: record.Detected}},
		"no view": {write: "ws", want: map[record.Guarantee]record.Level{record.SecretFiles: record.Unavailable, record.ProtectedFiles: record.Detected}},
		"a lost mask": {
			write: "ws", applied: sandbox.Applied{Masks: true}, lost: []string{root + "/ws/.env"},
			want: map[record.Guarantee]record.Level{record.SecretFiles: record.Unavailable, record.ProtectedFiles: record.Detected},
		},
		"exposed records": {
			write: "state", applied: sandbox.Applied{Masks: true, Exposed: []string{root + "/state"}},
			want: map[record.Guarantee]record.Level{record.Records: record.Unavailable},
		},
	} {
		g := granted(t, root, plan.Filesystem{Write: []string{c.write}}, "")
		e := g.Assess(c.applied)
		g.LostMasks(&e, c.lost)
		maps.DeleteFunc(e.Levels, func(_ record.Guarantee, level record.Level) bool { return level == record.Enforced })
		if !maps.Equal(e.Levels, c.want) || len(e.Gaps) != len(c.want) {
			t.Errorf("%s: %v because %v, want %v", name, e.Levels, e.Gaps, c.want)
		}
	}
}
