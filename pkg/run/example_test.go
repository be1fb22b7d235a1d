package run_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"testing"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/planner"
	"example.com/crate/pkg/run"
)

// Execute starts this program again as the command's supervisor.
func TestMain(m *testing.M) {
	run.Supervise()
	os.Exit(m.Run())
}

func ExampleExecute() {
	_, leave := testtree.Project()
	defer leave()
	p, err := planner.Build(planner.Options{Profile: "build"})
	if err != nil {
		log.Panic(err)
	}
	file, err := os.Create("plan.json")
	if err != nil {
		log.Panic(err)
	}
	if err := errors.Join(p.Write(file), file.Close()); err != nil {
		log.Panic(err)
	}

	report, err := run.Execute(run.Options{PlanFile: "plan.json", Command: []string{"sh", "-c", "touch made; exit 3"}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("exit code:", report.Result.ExitCode)
	fmt.Println("files created:", report.Result.Changes.Created)
	// Output:
	// exit code: 3
	// files created: 1
}
