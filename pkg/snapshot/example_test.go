package snapshot_test

import (
	"fmt"
	"log"
	"os"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/snapshot"
)

func ExampleCompare() {
	dir, leave := testtree.Project("draft.txt", "text\n")
	defer leave()

	before, err := snapshot.Take(dir, snapshot.Options{})
	if err != nil {
		log.Panic(err)
	}
	if err := os.Rename("draft.txt", "final.txt"); err != nil {
		log.Panic(err)
	}
	after, err := before.Again()
	if err != nil {
		log.Panic(err)
	}
	for _, change := range snapshot.Compare(before, after).Changes {
		fmt.Println(change.Kind, change.Path)
	}
	// Output:
	// deleted draft.txt
	// created final.txt
}
