package e2e

import (
	"strings"

	"codehands/cmd/internal/harness"
)

func suiteWriteAndRead(b suiteBed) {
	b.gives("fs_writeFile", harness.Args{"path": "new/a.txt", "content": "one\n<two>\n"},
		harness.Args{"path": b.Path("new/a.txt"), "written": true, "created": true, "bytes": 10})
	b.gives("fs_writeFile", harness.Args{"path": "new/a.txt", "content": "three", "append": true}, harness.Args{"created": false, "bytes": 5})
	b.holds("new/a.txt", "one\n<two>\nthree")
	b.gives("fs_readFile", harness.Args{"path": "new/a.txt", "fromLine": 2, "toLine": 2},
		harness.Args{"content": "<two>\n", "eof": false, "fromLine": 2, "toLine": 2, "totalLines": 3, "nextFromLine": 3})
	b.gives("fs_readFile", harness.Args{"path": b.Path("new/a.txt"), "fromLine": -1, "lineNumbers": true}, harness.Args{"content": "3\tthree", "eof": true})
	b.gives("fs_readFile", harness.Args{"path": "new/a.txt", "offset": 4, "maxBytes": 3}, harness.Args{"content": "<tw", "returnedBytes": 3, "nextOffset": 7})
	b.gives("fs_readFile", harness.Args{"path": "new/a.txt", "fromLine": 9}, harness.Args{"content": "", "eof": true, "totalLines": 3})
	b.gives("fs_readFile", harness.Args{"path": "new/a.txt", "offset": 99_999}, harness.Args{"content": "", "eof": true, "offset": 99_999})

	b.gives("fs_writeFile", harness.Args{"path": "empty", "content": ""}, harness.Args{"created": true})
	b.gives("fs_readFile", harness.Args{"path": "empty"}, harness.Args{"content": "", "eof": true, "totalLines": 0})

	euros := strings.Repeat("€", 100_000)
	b.Must("fs_writeFile", harness.Args{"path": "euros", "content": euros})
	b.holds("euros", euros)

	b.Write("journal.md", strings.Repeat("entry\n", 100))
	b.gives("fs_writeFile", harness.Args{"path": "journal.md", "content": "oops\n"}, harness.Args{"replacedLines": 100})
}

func suiteSplitCharacters(b suiteBed) {
	content := strings.Repeat("語", 5000)
	b.Write("long.txt", content)
	for _, args := range []harness.Args{{"maxChars": 700}, {"maxBytes": 1000}, {"fromLine": -1, "maxChars": 1999}} {
		if args["path"] = "long.txt"; b.readAll(args) != content {
			b.Errorf("the pages of %v do not join", args)
		}
	}
}

func suiteTextKeepsItsStyle(b suiteBed) {
	for name, c := range map[string]struct{ before, encoding, read, write, after string }{
		"crlf":   {"a\r\nb\r\n", "", "a\r\nb\r\n", "a\nc\n", "a\r\nc\r\n"},
		"bom":    {"\xef\xbb\xbfa\n", "", "a\n", "b\n", "\xef\xbb\xbfb\n"},
		"utf16":  {"\xff\xfeo\x00n\x00", "", "on", "off", "\xff\xfeo\x00f\x00f\x00"},
		"legacy": {"caf\xe9\n", "windows-1252", "café\n", "café!\n", "caf\xe9!\n"},
	} {
		b.Write(name, c.before)
		b.gives("fs_readFile", harness.Args{"path": name, "encoding": c.encoding}, harness.Args{"content": c.read, "validUtf8": nil})
		b.Must("fs_writeFile", harness.Args{"path": name, "content": c.write, "encoding": c.encoding})
		b.holds(name, c.after)
	}
	b.Must("fs_writeFile", harness.Args{"path": "crlf", "content": "d\n", "append": true})
	b.holds("crlf", "a\r\nc\r\nd\r\n")
	b.Must("fs_writeFile", harness.Args{"path": "crlf", "content": "a\n", "preserveLineEndings": false})
	b.holds("crlf", "a\n")

	lossy := b.gives("fs_readFile", harness.Args{"path": "legacy"}, harness.Args{"validUtf8": false}).String("results.0.content")
	b.refuses("fs_writeFile", harness.Args{"path": "legacy", "content": lossy}, "INVALID_ARGUMENT", "fs_edit")
	b.holds("legacy", "caf\xe9!\n")

	b.Shell("echo old > run.sh; chmod 755 run.sh; ln run.sh twin")
	b.Must("fs_writeFile", harness.Args{"path": "run.sh", "content": "new\n"})
	b.Shell("test -x run.sh")
	b.holds("twin", "new\n")
}

func suiteLargeFile(b suiteBed) {
	b.Shell("seq 1000000 > numbers")
	b.gives("fs_readFile", harness.Args{"path": "numbers", "toLine": 2}, harness.Args{"content": "1\n2\n", "nextFromLine": 3})
	b.gives("fs_readFile", harness.Args{"path": "numbers", "fromLine": 765432, "toLine": 765432}, harness.Args{"content": "765432\n"})
	b.gives("fs_readFile", harness.Args{"path": "numbers", "fromLine": -2}, harness.Args{"content": "999999\n1000000\n", "eof": true})
}
