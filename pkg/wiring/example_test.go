package wiring_test

import (
	"fmt"
	"io"
	"log"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/wiring"
)

// Uninstall takes out the guard's hooks, and leaves the user's own settings.
func ExampleUninstall() {
	dir, leave := testtree.Project(".claude/settings.json", `{
  "model": "large",
  "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "/usr/local/bin/quellis-stop"}]}]}
}`)
	defer leave()

	if err := wiring.Uninstall(io.Discard, wiring.Options{Project: dir}); err != nil {
		log.Panic(err)
	}
	fmt.Println(testtree.Read(dir, ".claude/settings.json"))
	// Output:
	// {
	//   "model": "large"
	// }
}
