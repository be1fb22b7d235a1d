package scrub_test

import (
	"fmt"

	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/scrub"
)

func ExampleEnv() {
	env := scrub.Env([]string{"CC=clang", "DEPLOY_TOKEN=open-sesame"}, plan.Environment{})
	fmt.Println(env.Kept, env.Removed)
	fmt.Println(env.Redactor.String("logging in with open-sesame"))
	// Output:
	// [CC=clang] [DEPLOY_TOKEN]
	// logging in with [redacted]
}
