//go:build !linux

package shell

import "os"

// Only Linux can open a pipe again. Elsewhere, a command whose reader has died
// fails at its next write.

func reopenReadWrite(w *os.File) *os.File { return w }

func (*session) discardOutput() {}
