package review_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/review"
	"example.com/crate/pkg/snapshot"
)

func ExampleReview_Show() {
	dir, leave := testtree.Project("notes.txt", "old\n")
	defer leave()
	if err := recordRun(dir, func() error { return os.Remove("notes.txt") }); err != nil {
		log.Panic(err)
	}

	// With no arguments, Open takes the latest run in the current folder.
	var shown strings.Builder
	r, err := review.Open(nil, review.Console{Out: &shown, Err: io.Discard})
	if err != nil {
		log.Panic(err)
	}
	if err := errors.Join(r.Show(review.ShowOptions{Summary: true}), r.Close()); err != nil {
		log.Panic(err)
	}
	for line := range strings.Lines(shown.String()) {
		if strings.Contains(line, "notes.txt") {
			fmt.Println(strings.Fields(line)[:2])
		}
	}
	// Output: [deleted notes.txt]
}

// recordRun stores what work changes in dir, as crate-exec does for a command.
func recordRun(dir string, work func() error) error {
	before, err := snapshot.Take(dir, snapshot.Options{})
	if err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	after, err := before.Again()
	if err != nil {
		return err
	}
	stored, err := record.Start(dir, "")
	if err != nil {
		return err
	}
	return errors.Join(
		stored.Write(record.DiffFile, snapshot.Compare(before, after).Write),
		stored.Finish(&record.Result{Workspace: dir, Status: record.Exited}),
		stored.Close(),
	)
}
