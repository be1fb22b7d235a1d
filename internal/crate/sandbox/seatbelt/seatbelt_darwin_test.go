package seatbelt

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/crate/pkg/plan"
)

// TestOnSeatbelt runs each action with and without the profile.
func TestOnSeatbelt(t *testing.T) {
	host, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	port := uint16(host.Addr().(*net.TCPAddr).Port)
	for script, allowed := range map[string]bool{
		"echo a >new && mv new new2 && ln new2 new3 && cat new3 && ls -l api/.env": true,
		"id -un && echo a >/dev/null && echo a >/dev/stderr":                       true,
		"sleep 9 & kill $!":                          true,
		"cat ../outside":                             false,
		"echo a >../new":                             false,
		"chmod 600 ../outside":                       false,
		"ln ../outside link":                         false,
		"cat api/.env":                               false,
		"cat API/.ENV || cat api/.env":               false,
		"ln api/.env link":                           false,
		"cp -c api/.env copy":                        false,
		"mv api moved":                               false,
		"echo a >hooks/pre-push":                     false,
		fmt.Sprintf("kill -0 %d", os.Getpid()):       false,
		fmt.Sprintf("nc -z -w 2 127.0.0.1 %d", port): false,
	} {
		for _, confined := range []bool{false, true} {
			dir, _ := filepath.EvalSymlinks(t.TempDir())
			app := dir + `/my "app"`
			setup := exec.Command("sh", "-c", `mkdir -p "$1/api" "$1/hooks" && echo a >"$1/api/.env" && echo a >"$1/../outside"`, "sh", app)
			if err := setup.Run(); err != nil {
				t.Fatal(err)
			}
			argv := []string{"/bin/sh", "-c", script}
			if confined {
				argv = Build(Rules{
					Read: []string{"/usr", "/bin", "/System/Library", "/System/Volumes/Preboot/Cryptexes", "/private/var/select"}, Write: []string{app},
					Hidden: []string{app + "/api/.env"}, ReadOnly: []string{app + "/hooks"},
					Network: plan.Loopback, Servers: true, Taken: []uint16{port},
				}).Command(argv)
			}
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Dir, cmd.Env = app, []string{"PATH=/usr/bin:/bin"}
			if out, err := cmd.CombinedOutput(); (err == nil) != (allowed || !confined) {
				t.Errorf("%s (confined: %v): %v\n%s", script, confined, err, out)
			}
		}
	}
}
