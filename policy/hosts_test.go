package policy

import (
	"reflect"
	"testing"
)

func TestHostPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, host string
		want          bool
	}{
		{"example.com", "Example.COM.", true},
		{"example.com", "api.example.com", false},
		{"example.com", "example.com.evil.example", false},
		{"*.example.com", "a.b.example.com", true},
		{"*.example.com", "badexample.com", false},
		{"example.com:443", "example.com", true},
		{"example.com:8443", "example.com", false},
		{"2001:db8::1", "[2001:db8::1]", true},
		{"*", "anything.example", true},
		{"*", "localhost", false},
		{"*", "::ffff:127.0.0.2", false},
		{"0.0.0.0", "0.0.0.0", false},
	} {
		if got := HostAllowed([]string{c.pattern}, c.host, 443); got != c.want {
			t.Errorf("%s on %s: got %v", c.pattern, c.host, got)
		}
	}
}

func TestRegistriesKeepAddressesAndDropCredentials(t *testing.T) {
	const list = "https://me:pw@mirror.example/go?key=k|http://localhost:4873,direct"
	var got Registries
	for _, address := range SplitAddresses(list) {
		got.Add(address)
	}
	if want := (Registries{Hosts: []string{"mirror.example"}, HostPorts: []int{4873}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := WithoutCredentials(list); got != "https://mirror.example/go|http://localhost:4873,direct" {
		t.Errorf("got %s", got)
	}
}
