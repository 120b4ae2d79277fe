package quick

// Go starts a goroutine that will encode or decode JSON. Its stack grows once,
// while it is empty, instead of being copied at each of several doublings.
func Go(work func()) {
	go func() {
		growStack(0)
		work()
	}()
}

//go:noinline
func growStack(at int) byte {
	var frame [12 << 10]byte // Go rounds the stack up to 16 KB
	return frame[at]
}
