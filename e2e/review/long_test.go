package review

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
)

func TestASignalEndsALongCopy(t *testing.T) {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	a := harness.New(t)
	const files = 5000
	for i := range files {
		a.Write(fmt.Sprintf("%d/%d", i/100, i), "")
	}
	copies := a.Path("~/.local/state/crate/runs/*/replica/project/*")
	// On a loaded machine the copy may be over before the signal comes.
	for range 20 {
		a.Sh("rm -rf ~/.local/state/crate")
		cmd := a.Command("crate", "run", "--profile", "build", "--replica", "--", "sleep", "600")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for begun := []string(nil); begun == nil && t.Context().Err() == nil; time.Sleep(time.Millisecond) {
			begun, _ = filepath.Glob(copies)
		}
		if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		if code, err := harness.ExitCode(cmd.Wait()); code != 128+int(syscall.SIGTERM) {
			t.Fatalf("exit %d, %v", code, err)
		}
		// Only a copy that was called off is removed.
		if left, _ := filepath.Glob(copies); left == nil {
			return
		}
	}
	t.Fatal("the copy always went on to its end")
}

func TestASecretFileWithAPathTooLongForTheKernel(t *testing.T) {
	harness.Need(t, harness.HasSandbox() && harness.HasMountView(), "a mount view")
	a := harness.New(t)
	const descend = `name=$(printf %0200d 0); for i in $(seq 25); do mkdir -p $name && cd -P $name || exit 0; done; `
	a.Run("bash", "-c", descend+"echo KEY=canary > .env").OK()
	a.Run("bash", "-c", descend+"cat .env").OK().Says("canary")
	if r := a.Run("crate", "run", "--profile", "build", "--", "bash", "-c", "echo started; "+descend+"cat .env"); r.Stdout != "started\n" {
		t.Fatalf("want a run that cannot read the file: %v", r)
	}
}
