package workspace_test

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/workspace"
)

func ExampleFind() {
	dir, leave := testtree.Project("src/main.c", "")
	defer leave()
	if err := exec.Command("git", "init").Run(); err != nil {
		log.Panic(err)
	}

	w, err := workspace.Find(filepath.Join(dir, "src"))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(filepath.Base(w.Root), filepath.Base(w.Git.CommonDir))
	// Output: app .git
}
