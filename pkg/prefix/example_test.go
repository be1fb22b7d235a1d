package prefix_test

import (
	"fmt"

	"example.com/crate/pkg/prefix"
)

// A program serves as the shell prefix only when it is started through the
// link that quellis init --sandbox makes. It then calls Exec with its arguments.
func ExampleInvoked() {
	fmt.Println(prefix.Invoked("/usr/local/bin/crate-plan"))
	fmt.Println(prefix.Invoked("/home/you/.local/state/crate/app/crate-shell"))
	// Output:
	// false
	// true
}
