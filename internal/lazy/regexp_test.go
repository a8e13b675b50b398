package lazy

import "testing"

func TestRegexpIsCompiledOnce(t *testing.T) {
	digits := Regexp(`\d+`)
	first := digits()
	if got := first.FindString("run 42"); got != "42" {
		t.Errorf("found %q, want 42", got)
	}
	if digits() != first {
		t.Error("the second call compiled it again")
	}
}

func TestBadRegexpPanicsInATestThatNeverUsesIt(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	Regexp(`(`)
}
