package secrets

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNoWayOfWritingASettingShowsItsSecret(t *testing.T) {
	const secret = "plum-Tree-8841"
	for _, form := range []string{
		"export  API_KEY=%",
		"export\tAPI_KEY=%",
		"exportKey=%",
		"DBPASS=%",
		"GREETING='tis\nAPI_KEY=%\nTITLE='a'",
		"# NOTE=\"cut off\nAPI_KEY=\"%\"",
		"DB_PASSWORD=${DB_PASSWORD:-%}",
		`DB="Server=db;User Id=sa;Password=%;"`,
		`DB="host=db password=% dbname=app"`,
		"DB_URL=jdbc:sqlserver://db:1433;user=sa;password=%",
		"DB=root:%@tcp(db:3306)/app",
		`JAVA_OPTS="-Xmx1g -Ddb.password=%"`,
		`OTLP_HEADERS="Authorization=Bearer %"`,
		`SERVICE={"password":"%"}`,
		`CREDENTIALS='{"a":"%","url":"https://example.test/a"}'`,
	} {
		file := []byte(strings.Replace(form, "%", secret, 1) + "\n")
		masked := New(Key{}).Mask(file, ".env")
		if strings.Contains(string(masked), secret) {
			t.Errorf("shown: %s", masked)
		}
		if restored, err := New(Key{}).Restore(masked, Destination{Path: ".env", Current: file}); string(restored) != string(file) {
			t.Errorf("%q came back as %q, %v", file, restored, err)
		}
	}
}

func TestSettingsThatNameNoSecretStayVisible(t *testing.T) {
	const file = "DB=\"Server=db;User Id=sa;Password=${PW}\"\nPORT=${PORT:-3000}\nAPI_KEY=${A:-$B}\nTOKEN_HOST=https://example.test/a\nOPTS=--key-file=certs/a1.key\n"
	if masked := New(Key{}).Mask([]byte(file), ".env"); string(masked) != file {
		t.Errorf("got %s", masked)
	}
}

func TestAValueIsMaskedInJSON(t *testing.T) {
	const secret = `a"b\c&plum-Tree-8841`
	masker := New(Key{})
	masker.Learn([]byte("API_KEY='" + secret + "'\n"))
	byGo, _ := json.Marshal(secret)
	for _, text := range []string{string(byGo), `"a\"b\\c&plum-Tree-8841"`} {
		if masked := masker.MaskString(text); strings.Contains(masked, "plum") {
			t.Errorf("shown: %s", masked)
		}
	}
}

func TestALineOfAKeyFromAnEnvFileIsMaskedAlone(t *testing.T) {
	block, lines := privateKey(300)
	masker := New(Key{})
	masker.Learn([]byte(`SIGNING="` + block + "\"\n"))
	if masked := masker.MaskString(lines[1]); masked == lines[1] {
		t.Errorf("shown: %s", masked)
	}
}

func TestSeeingAValuesFirstLineAloneChangesNoPlaceholder(t *testing.T) {
	const first = `API_KEY="plum-Tree-8841`
	file, masker := []byte(first+"\npear-Tree-1770\"\n"), New(Key{})
	before := string(masker.Mask(file, ".env"))
	masker.Mask([]byte(first), ".env")
	if after := string(masker.Mask(file, ".env")); after != before {
		t.Errorf("%q became %q", before, after)
	}
}

func TestAPrintedEnvironmentShowsNoSecret(t *testing.T) {
	masker := New(Key{})
	masker.Learn([]byte("JWT_SECRET=keyboardcat\nSMTP_PASS='keyboard$x/+=9!'\n"))
	for _, text := range []string{
		`declare -x JWT_SECRET="keyboardcat"`,
		`export JWT_SECRET='keyboardcat'`,
		`  JWT_SECRET: keyboardcat`,
		`  JWT_SECRET: 'keyboardcat',`,
		`{"JWT_SECRET":"keyboardcat"}`,
		`  "JWT_SECRET": "keyboardcat",`,
		`environ({'JWT_SECRET': 'keyboardcat'})`,
		`declare -x SMTP_PASS="keyboard\$x/+=9!"`,
		`GET /send?p=keyboard%24x%2F%2B%3D9%21`,
		`GET /send?p=keyboard%24x%2F%2B%3D9!`,
	} {
		if masked := masker.MaskString(text); strings.Contains(masked, "keyboard") {
			t.Errorf("shown: %s", masked)
		}
	}
	if code := "JWT_SECRET: string; import keyboardcat"; masker.Holds([]byte(code)) {
		t.Errorf("masked: %s", masker.MaskString(code))
	}
}
