package pretool_test

import (
	"fmt"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/pretool"
)

func ExampleJudge_Call() {
	dir, leave := testtree.Project()
	defer leave()

	judge := pretool.Judge{Set: pack.Load(dir)}
	for _, command := range []string{"echo npm publish", "cd web && npm publish"} {
		verdict := judge.Call(hook.Call{Tool: "Bash", Dir: dir, Command: command})
		fmt.Printf("%t %q\n", verdict.Block, verdict.ID)
	}
	// Output:
	// false ""
	// true "non-negotiable.package-publish"
}
