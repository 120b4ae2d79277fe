package router

import "testing"

func TestHostsAndOrigins(t *testing.T) {
	local := origins{local: "http://127.0.0.1:3100"}
	public := origins{local: local.local, public: "https://hands.example.ts.net"}
	for _, test := range []struct {
		at           origins
		host, origin string
		want         bool
	}{
		{local, "127.0.0.1:3100", "", true},
		{local, "LocalHost:8000", "http://localhost:8000", true},
		{local, "[::1]:3100", "http://127.0.0.1:3100", true},
		{local, "", "", false},
		{local, "rebound.example:3100", "", false},
		{local, "127.0.0.1.example:3100", "", false},
		{local, "hands.example.ts.net", "", false},
		{local, "127.0.0.1:3100", "http://localhost:5173", false},
		{local, "127.0.0.1:3100", "null", false},
		{local, "127.0.0.1:3100", "https://chatgpt.com", false},
		{public, "Hands.example.ts.net:443", "https://hands.example.ts.net", true},
		{public, "hands.example.ts.net", "https://claude.ai", true},
		{public, "hands.example.ts.net", "https://claude.ai.example", false},
		{public, "hands.example.ts.net", "http://hands.example.ts.net", false},
		{public, "hands.example.ts.net", "http://localhost", false},
		{public, "other.example.ts.net", "", false},
	} {
		if got := test.at.acceptsHost(test.host) && test.at.acceptsOrigin(test.origin, test.host); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
