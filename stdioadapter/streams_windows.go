package stdioadapter

import "os"

// Streams returns this process's input and output for Relay.
func Streams() (in, out *os.File, restore func()) { return os.Stdin, os.Stdout, func() {} }
