package history

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// FolderName names the store of the workspace at root on a machine.
func FolderName(machine, root string) string {
	sum := sha256.Sum256([]byte(machine + "\x00" + root))
	return fmt.Sprintf("%x", sum[:12])
}

// Exists reports whether a history is stored in dir.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, journalName))
	return err == nil
}

// Abandoned lists the stores in dir to which nothing was added within age.
func Abandoned(dir string, age time.Duration) []string {
	stores, _ := os.ReadDir(dir) // none yet
	var names []string
	for _, store := range stores {
		journal, err := os.Stat(filepath.Join(dir, store.Name(), journalName))
		if err == nil && time.Since(journal.ModTime()) > age {
			names = append(names, store.Name())
		}
	}
	return names
}
