package porttest

import "testing"

// Allocators share no memory, so each stands for a process.
func TestNoPortIsHandedOutTwice(t *testing.T) {
	allocators := make([]allocator, 30)
	seen := map[int]bool{}
	for range blockSize + 1 {
		for i := range allocators {
			port, err := allocators[i].free()
			if err != nil || seen[port] {
				t.Fatalf("got port %d (error: %v), want a new one", port, err)
			}
			seen[port] = true
		}
	}
	for i := range allocators {
		for _, listener := range allocators[i].reservations {
			_ = listener.Close()
		}
	}
}

func TestAPortIsFreeAfterCloseThoughACopyOfItsSocketIsOpen(t *testing.T) {
	port, err := Free()
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		listener, err := listen(port)
		if err != nil {
			t.Fatal(err)
		}
		inherited, err := listener.(freeing).File()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = inherited.Close() })
		if err := listener.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
