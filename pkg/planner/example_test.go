package planner_test

import (
	"fmt"
	"log"
	"slices"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/planner"
)

func ExampleBuild() {
	dir, leave := testtree.Project("Makefile", "all:\n")
	defer leave()

	p, err := planner.Build(planner.Options{Hosts: []string{"example.com"}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(p.Profile, p.Mode, p.Network.Hosts)
	fmt.Println("writes the project:", slices.Contains(p.Filesystem.Write, dir))
	// Output:
	// build direct [example.com]
	// writes the project: true
}
