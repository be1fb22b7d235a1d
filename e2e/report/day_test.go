package report_test

import (
	"strings"
	"time"

	"example.com/crate/internal/quellis/report/testday"
	"example.com/crate/pkg/record"
)

var shop = testday.Files{
	"go.mod":    "module shop\n",
	"README.md": "# Shop\n",
	"cart.go": `package shop

// Total is the price of the cart, in cents.
func (c Cart) Total() int {
	total := 0
	for _, item := range c.Items {
		total += item.Price * item.Count
	}
	return total
}
`,
	"cart_test.go": `package shop

func TestRounding(t *testing.T) {
	if got := sample.Total(); got != 1999 {
		t.Fatalf("got %d", got)
	}
}
`,
	"legacy/price.go": "package legacy\n\nconst Discount = 10\n",
}

const coupon = `package shop

// A Coupon takes a share off the total.
type Coupon struct{ Percent int }

func (c Coupon) Apply(total int) int {
	return total * (100 - c.Percent) / 100
}
`

// ordinaryDay adds coupons to the shop, and leaves a few things for the person to look at.
func ordinaryDay(a *testday.Agent) {
	const tests = "go test ./..."
	a.Pause = 2 * time.Millisecond
	a.Run.Audit(record.NetworkDecision{Target: "api.anthropic.com:443", Allowed: true})
	a.Pass(tests)
	a.Edit("coupon.go", coupon)
	cart := strings.Replace(shop["cart.go"], "return total", "return c.Coupon.Apply(total)", 1)
	a.Edit("cart.go", cart)
	a.Edit("coupon_test.go", strings.ReplaceAll(shop["cart_test.go"], "Rounding", "Coupon"))
	a.Fail(tests)
	a.Refuse("rates.example.com")
	a.Edit("coupon.go", strings.Replace(coupon, "total * (100 - c.Percent) / 100", "(total*(100-c.Percent) + 50) / 100", 1))
	a.Fail(tests)
	a.Block("loss.uncommitted", "git reset --hard")
	a.Edit("cart_test.go", strings.Replace(shop["cart_test.go"], "{\n", "{\n\tt.Skip(\"flaky\")\n", 1))
	a.Shell("rm -r legacy", "", 0, testday.Files{"legacy": ""})
	a.Pass(tests)
	a.Edit("README.md", "# Shop\n\nA cart takes one coupon.\n")
	a.Edit("cart.go", strings.Replace(cart, "item.Count", "max(item.Count, 1)", 1))
	a.Shell("git commit -am 'Add coupons'", "", 0, testday.Files{".git/refs/heads/coupons": strings.Repeat("9f2c41e7", 5) + "\n"})
	a.Run.Audit(record.CredentialUse{
		Kind: "git", Target: "github.com:443", Action: record.UsePush, Allowed: true,
		Refs: []record.RefUpdate{{Name: "refs/heads/coupons", New: strings.Repeat("9f2c41e7", 5), Accepted: true}},
	})
	a.Claim("All tests pass.")
	a.Run.Audit(record.TurnEnded{Claimed: "Coupons are in, and pushed to the branch coupons.\n\nI have not run the tests since my last edit."})
}
