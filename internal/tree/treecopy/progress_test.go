package treecopy

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyLongCopiesShowProgress(t *testing.T) {
	for took, want := range map[time.Duration]string{
		500 * time.Millisecond: "",
		5 * time.Second:        "crate: copying: 3 files, 7 MB\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			p := Show(&out, "copying")
			p.Add(3, 7e6)
			time.Sleep(took)
			p.Stop()
			if out.String() != want {
				t.Errorf("after %v: got %q, want %q", took, &out, want)
			}
		})
	}
}
