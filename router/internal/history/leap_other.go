//go:build !linux

package history

func leap(string) (_ handle, ok bool) { return handle{}, false }
