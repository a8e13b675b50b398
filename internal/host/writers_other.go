//go:build !linux

package host

// A writerSearch cannot tell on this system who has a file open for writing.
type writerSearch struct{}

func newWriterSearch(*writeLog) *writerSearch { return nil }
func (*writerSearch) of(string) string        { return "" }

type writeLog struct{}

func openWriteLog() *writeLog   { return nil }
func (*writeLog) add([]string)  {}
func (*writeLog) catchUp()      {}
func (*writeLog) close()        {}
func (*writeLog) remove(string) {}
