package console

import "testing"

func TestCtrlZInEachKeyboardProtocol(t *testing.T) {
	for keys, want := range map[string]bool{
		"ab\x1a": true, "\x1b[122;5u": true, "\x1b[122;5:3u": true, "\x1b[122:90;133u": true, "\x1b[A\x1b[27;5;122~": true,
		"z": false, "\x1b[122u": false, "\x1b[122;3u": false, "\x1b[99;5u": false, "122;5u": false, "\x1b[122;5": false, "\x1b[27;5~": false,
	} {
		if got := holdsCtrlZ([]byte(keys)); got != want {
			t.Errorf("%q gives %v", keys, got)
		}
	}
}
