package allowed

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/plan"
)

func newStore(t *testing.T) Store {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", testtree.Dir(t))
	return For("/work/app", nil)
}

func TestAnyGrantComesBackAsItWasAdded(t *testing.T) {
	s := newStore(t)
	random := rand.New(rand.NewPCG(1, 1))
	letters := []rune(`ab "'\#=[]{}é$~*`)
	want := Grants{{Host, "*.example.com"}, {Port, "5432"}, {Env, "A_B"}, {Kind: Debug}}
	for range 200 {
		name := []rune("/x")
		for range random.IntN(8) {
			name = append(name, letters[random.IntN(len(letters))])
		}
		want = append(want, Grant{[]Kind{Read, Write, Socket}[random.IntN(3)], string(name)})
	}
	testtree.Must(t, s.Add(want))
	if got, err := s.Read(); err != nil || !slices.Equal(got, want.sorted()) {
		t.Fatalf("got %v, %v", got, err)
	}
	if err := s.Remove(Grants{want[0], {Host, "other.example"}}); err == nil {
		t.Error("an unknown grant was forgotten")
	}
	testtree.Must(t, s.Remove(want))
	if got, err := s.Read(); err != nil || len(got) > 0 {
		t.Fatalf("left: %v, %v", got, err)
	}
}

func TestWritersTakeTurns(t *testing.T) {
	s := newStore(t)
	var writers sync.WaitGroup
	for port := range 20 {
		writers.Go(func() {
			if err := s.Add(Grants{{Port, strconv.Itoa(port + 1)}}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got, err := s.Read(); len(got.Ports()) != 20 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAFileEditedByHand(t *testing.T) {
	s := newStore(t)
	for content, want := range map[string]string{
		"\ufeffHost = [\"A.Example.\"]\r\n\r\nport = [80]\r\n": "[host a.example port 80]",
		"":                             "[]",
		"hosts = []":                   `:1: unknown key "hosts"; the nearest valid key is "host"`,
		"\nhost = ['http://u:pw@a']":   ":2: a host is a name",
		"port = [0]":                   "from 1 to 65535",
		"read = ['../up']":             "neither an absolute path",
		"read = ['~/a']":               "neither an absolute path",
		"schema = 'allowed.v2'\nx = 1": "newer than this program",
	} {
		testtree.Write(t, filepath.Dir(s.File), filepath.Base(s.File), content)
		got, err := s.Read()
		if said := fmt.Sprint(got, err); !strings.Contains(said, want) || strings.Contains(said, "pw@") {
			t.Errorf("%q gives %s, want %s", content, said, want)
		}
		if err == nil {
			continue
		}
		if s.Add(Grants{{Port, "1"}}) == nil {
			t.Errorf("%q was written over", content)
		}
	}
}

func TestTheWorkspaceCannotChooseItsStore(t *testing.T) {
	newStore(t)
	for _, c := range []struct{ workspace, common, want string }{
		{"/app", "/app/.git", "/app"},
		{"/app-fix", "/app/.git", "/app"},
		{"/app/.worktrees/fix", "/app/.git", "/app"},
		{"/app", "/app/vendor/trusted/.git", "/app"},
		{"/main", "/bare.git", "/bare.git"},
	} {
		if got := For(c.workspace, &plan.Git{Dir: c.common + "/worktrees/w", CommonDir: c.common}); got != For(c.want, nil) {
			t.Errorf("%+v gets %+v", c, got)
		}
	}
}
