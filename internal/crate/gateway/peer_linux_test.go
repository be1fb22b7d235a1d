package gateway

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestAnotherUserIsNotServed(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil || os.Geteuid() != 0 {
		t.Skip("needs root and curl")
	}
	w := newWorld(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") })
	for _, way := range [][]string{{"-x", w.getenv("HTTPS_PROXY"), w.url}, {w.gateway.Endpoint(w.url)}} {
		for _, id := range []uint32{0, 4242} {
			curl := exec.Command("curl", append([]string{"-qsk", "-H", "X-Api-Key: " + w.getenv("KEY")}, way...)...)
			curl.Dir, curl.Env = "/", []string{}
			curl.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
			if out, err := curl.Output(); strings.Contains(string(out), "served") != (id == 0) {
				t.Errorf("user %d, %s: %s, %v", id, way, out, err)
			}
		}
	}
}
