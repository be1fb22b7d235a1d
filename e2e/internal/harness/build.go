// Package harness runs the built tools as a user would: from PATH, with an
// empty home folder, in folders that the sandbox does not treat specially.
//
// Most tests need [New] or [EachUser], then [Account.Sh]. Three variables
// change what the harness does:
//
//	CRATE_TEST_NO_SKIP=1  a test that lacks something fails instead of skipping
//	CRATE_TEST_BIN=DIR    test the tools in DIR instead of building them
//	CRATE_TEST_DIR=DIR    make work folders in DIR instead of /var/tmp
package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	root, err := findRoot()
	must(t, err)
	return root
}

// Bin returns a folder that holds the tools and scripts and that any user can read.
func Bin(t testing.TB) string {
	t.Helper()
	bin, err := build()
	must(t, err)
	return bin
}

var findRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "example.com/crate").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
})

// build keeps one folder for each user and checkout, so that test packages
// share it and only what changed is linked again.
var build = sync.OnceValues(func() (string, error) {
	if bin := os.Getenv("CRATE_TEST_BIN"); bin != "" {
		return filepath.Abs(bin)
	}
	root, err := findRoot()
	if err != nil {
		return "", err
	}
	parent, err := scratch()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(root))
	dir := filepath.Join(parent, fmt.Sprintf("crate-tools-%d-%x", os.Getuid(), sum[:4]))
	lock, err := claim(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	bin := filepath.Join(dir, "bin")
	if out, err := exec.Command("make", "-C", root, "build", "BIN="+bin).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the tools: %w\n%s", err, out)
	}
	return bin, nil
})

// claim makes and locks dir. Its name can be guessed, so it must be our own.
func claim(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	var st syscall.Stat_t
	if err = syscall.Fstat(int(f.Fd()), &st); err == nil && int(st.Uid) != os.Getuid() {
		err = fmt.Errorf("%s belongs to another user", dir)
	}
	if err == nil {
		err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
