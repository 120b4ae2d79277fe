package secrets

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"codehands/policy/fault"
	"codehands/router/state"
)

const envFile = "\ufeffPORT=3000\r\nNODE_ENV=development\nexport API_KEY=\"plum-Tree-8841\" # live\nDB_PASSWORD=postgres\n" +
	"DATABASE_URL=postgres://app:Wq7%21rr9zzT@db:5432/app\nCACHE_URL=redis://me:abc@cache\n# OLD_TOKEN=retired0token0value\n" +
	"COMMIT=0123456789abcdef0123456789abcdef01234567\nSIGNER=Zk3Jd9Qm2Lx8Vb7Nc4Rt6Yh1\nKEY_FILE=certs/server.key\nJWT_SECRET='first line of it\nsecond line of it'\n"

// Tokens are put together here so that no scanner takes this file for a leak.
func filler(n int) string { return strings.Repeat("aB3dE6gH9", n)[:n] }

func tokens() []string {
	return []string{
		"ghp_" + filler(36), "github_pat_" + filler(60), "sk-ant-api03-" + filler(80), "sk-" + filler(48), "sk_live_" + filler(24), "xoxb-1234-" + filler(24),
		"AKIA" + strings.ToUpper(filler(16)), "AIza" + filler(35), "npm_" + filler(36), "codehands_" + strings.Repeat("A2", 20),
		"eyJ" + filler(20) + ".eyJ" + filler(300) + "." + filler(43),
	}
}

func privateKey(size int) (block string, lines []string) {
	raw := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(raw)
	block = string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: raw}))
	lines = strings.Split(block, "\n")
	return block, lines[1 : len(lines)-2]
}

func learned() *Masker {
	m := New(Key{1})
	m.Learn([]byte(envFile))
	return m
}

func TestEnvValues(t *testing.T) {
	masked := New(Key{}).Mask([]byte(envFile), "/ws/api/.env.local")
	got := regexp.MustCompile(`\[secret:\w+]`).ReplaceAllString(string(masked), "*")
	want := "\ufeffPORT=3000\r\nNODE_ENV=development\nexport API_KEY=\"*\" # live\nDB_PASSWORD=*\n" +
		"DATABASE_URL=postgres://app:*@db:5432/app\nCACHE_URL=redis://me:*@cache\n# OLD_TOKEN=*\n" +
		"COMMIT=0123456789abcdef0123456789abcdef01234567\nSIGNER=*\nKEY_FILE=certs/server.key\nJWT_SECRET='*\n*'\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
	if got := learned().MaskString("key=plum-Tree-8841 pw=Wq7!rr9zzT"); strings.Count(got, placeholderStart) != 2 {
		t.Errorf("values show outside the file: %s", got)
	}
	for path, want := range map[string]bool{".env": true, `C:\a\prod.env`: true, ".env.example": false, "env.go": false, ".environment": false} {
		if IsEnvFile(path) != want {
			t.Errorf("IsEnvFile(%q) is not %v", path, want)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		`sql.Open("postgres", url) // abc on 3000 in development`, "sk-learn-for-complete-beginners", "task-" + filler(30), "npm_config_registry", "https://user:password@example.com",
		"Authorization: Bearer ${TOKEN}", "h1:" + filler(43) + "=", `if line == "-----BEGIN PRIVATE KEY-----" { return parse(rest) }`,
		"-----BEGIN CERTIFICATE-----\n" + filler(64) + "\n-----END CERTIFICATE-----\n",
	} {
		if got := learned().MaskString(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestTokenShapes(t *testing.T) {
	m := New(Key{})
	for _, token := range tokens() {
		for _, before := range []string{"", `x="`, `line\n`, "\x1b[31m", "t%3D", "-"} {
			if got, want := m.MaskString(before+token+`"`), before+m.placeholder([]byte(token))+`"`; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		if !regexp.MustCompile(m.Pattern()).MatchString(token) {
			t.Errorf("Pattern misses %s", token)
		}
	}
}

func TestPrivateKeysInEveryWrapping(t *testing.T) {
	der, _ := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, 32)))
	oneLine := base64.StdEncoding.EncodeToString(der)
	if got := New(Key{}).MaskString(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))); strings.Contains(got, oneLine) {
		t.Error("a key of one line shows")
	}
	block, lines := privateKey(1210)
	for name, text := range map[string]string{
		"plain": block, "CRLF": strings.ReplaceAll(block, "\n", "\r\n"), "JSON": strings.ReplaceAll(block, "\n", `\n`),
		"diff": "+" + strings.ReplaceAll(block, "\n", "\n+"), "grep": strings.ReplaceAll(block, "\n", "\nkeys/a.pem:1234:"),
		"code": strings.ReplaceAll(block, "\n", "\\n\" +\n\t\""), "head": block[:len(block)-30], "tail": block[32:], "spaces": strings.ReplaceAll(block, "\n", " "),
	} {
		m := New(Key{})
		got := m.MaskString(text)
		for _, line := range lines {
			if !strings.Contains(got, m.placeholder([]byte(line))) || !NeedsContext([]byte(line)) {
				t.Errorf("%s: line %s is not masked as itself", name, line)
			}
		}
		if strings.Count(got, "\n") != strings.Count(text, "\n") || len(m.Find([]byte(text), "")) != 1 {
			t.Errorf("%s: lines changed, or found %v", name, m.Find([]byte(text), ""))
		}
	}
}

func mixedText(t *rapid.T) []byte {
	block, _ := privateKey(rapid.IntRange(48, 3300).Draw(t, "key"))
	pieces := append(tokens(), block, "plum-Tree-8841", "DB_PASSWORD=postgres", "https://a:"+filler(12)+"@h", "語\xff", "sk-", "[secret:000000000000]", strings.Repeat("word ", 900))
	var text []byte
	for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces") {
		text = append(append(text, piece...), rapid.SampledFrom([]string{" ", "\n", `"`}).Draw(t, "gap")...)
	}
	return text
}

func TestWindowsJoinToTheMaskedWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, text := learned(), mixedText(t)
		var joined []byte
		for from := 0; from < len(text); {
			to := min(len(text), from+rapid.IntRange(7, 3000).Draw(t, "size"))
			start := max(0, from-Margin)
			joined = append(joined, m.MaskWindow(text[start:min(len(text), to+Margin)], from-start, to-start, "")...)
			from = to
		}
		if !bytes.Equal(joined, m.Mask(text, "")) {
			t.Fatalf("pages give %q", joined)
		}
	})
}

func TestLiveOutputSplitAnywhere(t *testing.T) {
	m := learned()
	block, _ := privateKey(130)
	for _, secret := range append(tokens(), block, "plum-Tree-8841", "DB_PASSWORD=postgres", "https://a:"+filler(12)+"@h") {
		text := []byte("got " + secret + " ok\n")
		for arrived := range text {
			shown := arrived - m.Holdback(text[:arrived])
			joined := slices.Concat(m.MaskWindow(text[:arrived], 0, shown, ""), m.MaskWindow(text, shown, len(text), ""))
			if !bytes.Equal(joined, m.Mask(text, "")) {
				t.Fatalf("cut at %d gives %q", arrived, joined)
			}
		}
	}
	for _, prompt := range []string{">>> ", "$ ", "Password:", "Continue? [y/N]", "tests", "done\n", "listening on http://localhost:3000"} {
		if held := m.Holdback([]byte(prompt)); held != 0 {
			t.Errorf("%d bytes of %q are held back", held, prompt)
		}
	}
}

func TestRestoreUndoesMaskAfterARestart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := mixedText(t)
		restored, err := learned().Restore(learned().Mask(text, "/ws/a"), Destination{Path: "/ws/a", Current: text})
		if err != nil || !bytes.Equal(restored, text) {
			t.Fatalf("got %q, %v", restored, err)
		}
	})
}

func TestWhereAPlaceholderMayGo(t *testing.T) {
	m := New(Key{})
	private, shared := m.Mask([]byte(tokens()[0]), "/ws/.env"), m.Mask([]byte(tokens()[1]), "/ws/fixture.go")
	printed := m.Mask([]byte(tokens()[2]), "")
	tracked := func(path string) bool { return path == "/ws/fixture.go" }
	for _, c := range []struct {
		text     []byte
		to, want string
	}{
		{private, "/ws/.env", tokens()[0]}, {shared, "/ws/new.go", tokens()[1]},
		{private, "/ws/fixture.go", ""}, {printed, "/ws/a", ""}, {[]byte("[secret:0123456789ab]"), "/ws/.env", ""},
	} {
		got, err := m.Restore(c.text, Destination{Path: c.to, Tracked: tracked})
		if string(got) != c.want || fault.Is(err, Misplaced) != (c.want == "") {
			t.Errorf("%s to %s: got %q, %v", c.text, c.to, got, err)
		}
	}
	if !fault.Is(Refuse("ok", "curl -H "+string(private)), Misplaced) || Refuse("grep '[secret:' log") != nil {
		t.Error("Refuse misjudges")
	}
}

func TestArgumentsInALog(t *testing.T) {
	m := New(Key{})
	for _, line := range []string{
		"deploy --token=hush -v", "deploy --api-key hush", `DB_PASSWORD="hush hush" make`, `curl -H 'Authorization: Basic hush' x`, "curl -u me:hush x",
		"https://h/p?a=1&access_token=hush&b=2", "psql postgres://me:hush@db/x", `curl -d '{"password": "hush"}'`,
	} {
		if got := m.MaskArguments(line); strings.Contains(got, "hush") || got != m.MaskArguments(got) {
			t.Errorf("got %s", got)
		}
	}
	for _, line := range []string{"git push -u origin main", "run --token=$T --max-tokens=5 --key-file a", `git commit -m "auth: fix the token check"`, "curl http://localhost:3000/a"} {
		if got := m.MaskArguments(line); got != line {
			t.Errorf("got %s", got)
		}
	}
}

func TestPlaceholdersAreStableForOneOwner(t *testing.T) {
	mask := func(dir string) string {
		key, err := LoadKey(state.Dir(dir))
		if err != nil {
			t.Fatal(err)
		}
		return New(key).MaskString(tokens()[0])
	}
	if dir := t.TempDir(); mask(dir) != mask(dir+"/.") || mask(dir) == mask(t.TempDir()) {
		t.Error("a placeholder must depend on the state folder's key, and on nothing else")
	}
}

// Run with -v for the figures in docs/secrets.md.
func TestFalsePositivesInGoSource(t *testing.T) {
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	m, files, size, keys, others := New(Key{}), 0, 0, 0, 0
	err = filepath.WalkDir(filepath.Join(strings.TrimSpace(string(root)), "src")+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		files, size = files+1, size+len(text)
		for _, finding := range m.Find(text, path) {
			t.Logf("%s:%d: %s", path, finding.Line, finding.Kind)
			if finding.Kind == "private-key" {
				keys++
			} else {
				others++
			}
		}
		return err
	})
	t.Logf("%d files, %d MB: %d private keys, %d other findings", files, size/1e6, keys, others)
	if err != nil || files < 1000 || others > 5 {
		t.Errorf("%d findings that are not keys in %d files; %v", others, files, err)
	}
}

func FuzzMask(f *testing.F) {
	block, _ := privateKey(100)
	for _, seed := range append(tokens(), envFile, block, `a --token="b" -u c:d e://f:g@h`) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m := New(Key{})
		masked := m.Mask(text, ".env")
		m.Holdback(text)
		m.MaskArguments(string(text))
		restored, err := m.Restore(masked, Destination{Path: ".env", Current: text})
		if err == nil && !bytes.Equal(restored, text) || bytes.Count(masked, []byte("\n")) != bytes.Count(text, []byte("\n")) {
			t.Errorf("masked %q, restored %q", masked, restored)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	source, err := os.ReadFile("masker.go")
	if err != nil {
		b.Fatal(err)
	}
	flood := func(piece string) []byte { return bytes.Repeat([]byte(piece), 1<<20/len(piece)) }
	for name, text := range map[string][]byte{
		"4KB": source[:4096], "log": flood("GET https://example.com/a 200 ok\n"), "tokens": flood(tokens()[0] + "\n"), "nearMisses": flood("-eyJ"), "markers": flood("-----END PRIVATE KEY"),
	} {
		b.Run(name, func(b *testing.B) {
			m := learned()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				m.Mask(text, "")
			}
		})
	}
}
