package history

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

// A Policy says what Prune removes.
type Policy struct {
	// MaxAge is how long an unused run or cache stays.
	MaxAge time.Duration
	// MaxSize bounds, in bytes, the sum of all that may be removed.
	MaxSize int64
	// DryRun removes nothing and reports what would go.
	DryRun bool
	// unasked spares recent work, whatever its size.
	unasked bool
}

// The variables that change the default policy.
const (
	ageVar  = "CRATE_PRUNE_AGE"
	sizeVar = "CRATE_PRUNE_SIZE"
)

// NewPolicy reads an age such as 30d and a size such as 10G. An empty one
// comes from $CRATE_PRUNE_AGE or $CRATE_PRUNE_SIZE, or else is that default.
func NewPolicy(age, size string) (Policy, error) {
	const day = 24 * time.Hour
	maxAge, ok := quantity(cmp.Or(age, os.Getenv(ageVar), "30d"), map[string]int64{
		"s": int64(time.Second), "m": int64(time.Minute), "h": int64(time.Hour), "d": int64(day), "w": int64(7 * day),
	})
	if !ok {
		return Policy{}, fmt.Errorf("%s is not an age; write it like 12h, 30d or off", origin(age, ageVar))
	}
	units := map[string]int64{"b": 1}
	for i, prefix := range []string{"k", "m", "g", "t"} {
		for _, suffix := range []string{"", "b", "ib"} {
			units[prefix+suffix] = 1 << (10 * (i + 1))
		}
	}
	maxSize, ok := quantity(strings.ToLower(cmp.Or(size, os.Getenv(sizeVar), "10G")), units)
	if !ok {
		return Policy{}, fmt.Errorf("%s is not a size; write it like 500M, 10G or off", origin(size, sizeVar))
	}
	return Policy{MaxAge: time.Duration(maxAge), MaxSize: maxSize}, nil
}

func origin(given, variable string) string {
	if given != "" {
		return strconv.Quote(given)
	}
	return fmt.Sprintf("%s=%q", variable, os.Getenv(variable))
}

// quantity reads a number and its unit. Only 0 goes without one: to guess
// what "30" means could remove far more than was meant.
func quantity(s string, units map[string]int64) (int64, bool) {
	switch s = strings.TrimSpace(s); s {
	case "0":
		return 0, true
	case "off":
		return math.MaxInt64, true
	}
	unit := strings.TrimLeft(s, "0123456789.")
	n, err := strconv.ParseFloat(s[:len(s)-len(unit)], 64)
	scale, ok := units[strings.TrimSpace(unit)]
	return int64(min(n*float64(scale), math.MaxInt64/2)), ok && err == nil
}

func byteSize(n int64) string {
	size, unit := float64(n)/1024, 0
	for ; size >= 1000 && unit < 3; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGT"[unit])
}
