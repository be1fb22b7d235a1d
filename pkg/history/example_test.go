package history_test

import (
	"errors"
	"fmt"
	"log"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/history"
	"example.com/crate/pkg/record"
)

func ExampleEntries() {
	dir, leave := testtree.Project()
	defer leave()
	stored, err := record.Start(dir, "")
	if err != nil {
		log.Panic(err)
	}
	result := &record.Result{Command: []string{"make", "test"}, Workspace: dir, Status: record.Exited, ExitCode: 2}
	if err := errors.Join(stored.Finish(result), stored.Close()); err != nil {
		log.Panic(err)
	}

	home, err := record.Home()
	if err != nil {
		log.Panic(err)
	}
	for entry := range history.Entries(home, dir, 10) {
		fmt.Println(entry.Command, entry.Status, entry.ExitCode)
	}
	// Output: [make test] exited 2
}
