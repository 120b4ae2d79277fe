package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"
	"time"

	"codehands/router/state"
)

const (
	callersFormat = 1
	maxCallers    = 2000
	maxNotices    = 20
	// sharedFor is how long another chat may still rely on a caller's workspace.
	sharedFor = 12 * time.Hour
	// saveEvery bounds how stale a stored time of use can be.
	saveEvery = 10 * time.Minute
)

// Caller is who makes a call.
type Caller struct {
	Credential string // names it; never the secret itself
	// Connection tells stdio adapters apart. One may still carry several chats.
	Connection string
	// Conversation is the chat's id, if the client sends one.
	Conversation string
	// Default is the path of the workspace that it brought along, if any.
	Default   string
	Client    string // a name for people
	Transport string
	ReadOnly  bool
}

// ID tells callers apart in stored state and logs.
func (c Caller) ID() string {
	sum := sha256.Sum256([]byte(c.Credential + "\x00" + c.Connection + "\x00" + c.Conversation))
	return hex.EncodeToString(sum[:8])
}

// callers remembers each caller's active workspace and what it has been told.
type callers struct {
	file string

	mu      sync.Mutex
	known   map[string]*caller
	notices []notice
	count   uint64
}

type caller struct {
	// Active is the key of the workspace that it chose.
	Active string `json:"active,omitempty"`
	// Used is when it last chose its active or default workspace, or worked there.
	Used time.Time `json:"used"`
	// Shared marks a caller that must name its workspace, as it may be several chats.
	Shared bool `json:"shared,omitempty"`

	fallback string // the default that it has relied on
	seen     time.Time
	saved    time.Time
	told     uint64
	visited  []*site
}

type notice struct {
	number uint64
	site   *site // nil for all
	text   string
}

func loadCallers(dir state.Dir) (*callers, error) {
	c := &callers{file: dir.Path("callers.json"), known: map[string]*caller{}}
	stored, err := state.Load[map[string]caller](c.file, callersFormat)
	for id, record := range stored {
		record.seen, record.saved = record.Used, record.Used
		c.known[id] = &record
	}
	return c, err
}

// with runs use on a caller's record, and stores the records if it says so.
func (c *callers) with(id string, use func(*caller) (save bool)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	record := c.known[id]
	if record == nil {
		c.makeRoom()
		record = &caller{told: c.count}
		c.known[id] = record
	}
	if time.Since(record.seen) > sharedFor {
		record.Shared, record.fallback = false, ""
	}
	record.seen = time.Now()
	if !use(record) {
		return nil
	}
	record.saved = record.seen
	stored := map[string]*caller{}
	for id, record := range c.known {
		if !record.saved.IsZero() {
			stored[id] = record
		}
	}
	return state.Save(c.file, callersFormat, stored)
}

// makeRoom forgets the caller that has been away longest, sparing those who
// chose a workspace while there are others.
func (c *callers) makeRoom() {
	if len(c.known) < maxCallers {
		return
	}
	var oldestID string
	var oldest *caller
	for id, record := range c.known {
		if oldest == nil || record.worthLessThan(oldest) {
			oldestID, oldest = id, record
		}
	}
	delete(c.known, oldestID)
}

func (r *caller) worthLessThan(other *caller) bool {
	if (r.Active == "") != (other.Active == "") {
		return r.Active == ""
	}
	return r.seen.Before(other.seen)
}

// announce queues a notice for the callers that have worked in a site, or for all.
func (c *callers) announce(site *site, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	c.notices = slices.DeleteFunc(c.notices, func(n notice) bool { return n.text == text })
	c.notices = append(c.notices[max(0, len(c.notices)+1-maxNotices):], notice{c.count, site, text})
}

// news returns the notices that a caller has not had yet.
func (c *callers) news(id string) (texts []string) {
	_ = c.with(id, func(record *caller) bool { // stores nothing, so cannot fail
		for _, n := range c.notices {
			if n.number > record.told && (n.site == nil || slices.Contains(record.visited, n.site)) {
				texts = append(texts, n.text)
			}
		}
		record.told = c.count
		return false
	})
	return texts
}
