package pool

import "sync"

// A spareGoroutine keeps one goroutine that has done its work, for the next. A new
// one has to grow its stack, which is a tenth of the processor time of a fire that
// comes alone. The zero value is ready to use.
type spareGoroutine struct {
	mu     sync.Mutex
	next   chan func() // on which it waits; nil if there is none
	closed bool
}

// run calls work on another goroutine.
func (s *spareGoroutine) run(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		go s.serve(work)
		return
	}
	s.next <- work
	s.next = nil
}

func (s *spareGoroutine) serve(work func()) {
	next := make(chan func(), 1)
	for work != nil {
		work()
		work = s.await(next)
	}
}

// await returns the caller's next work, or nil if it is to end.
func (s *spareGoroutine) await(next chan func()) func() {
	s.mu.Lock()
	if s.closed || s.next != nil {
		s.mu.Unlock()
		return nil
	}
	s.next = next
	s.mu.Unlock()
	return <-next
}

// close ends the goroutine, and keeps none from now on.
func (s *spareGoroutine) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
	}
	s.next, s.closed = nil, true
}
