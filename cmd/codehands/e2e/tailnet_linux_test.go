package e2e

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"tailscale.com/envknob"
	"tailscale.com/net/netns"
	"tailscale.com/tailcfg"
	"tailscale.com/tsnet"
	"tailscale.com/tstest/integration"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/logger"

	"codehands/cmd/internal/harness"
	"codehands/router/state"
)

const (
	tailnetDomain = "tailnet.test"
	tailnetName   = "codehands." + tailnetDomain
)

func tailnetMust[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func tailnetCheck(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tailnetIsolate runs the test again in namespaces whose only network is loopback,
// so that nothing can reach Tailscale. There, and only there, it returns true, with
// the node's public name leading to 127.0.0.1.
func tailnetIsolate(t *testing.T) bool {
	const marker = "TEST_IS_ISOLATED"
	if os.Getenv(marker) == "" {
		harness.Codex(t)
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=5m")
		again.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
			return strings.Contains(strings.ToLower(variable), "_proxy=") || strings.HasPrefix(variable, "TS_")
		})
		again.Env = append(again.Env, marker+"=1", "CODEHANDS_TEST_BINARY="+harness.Binary(t))
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:   syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			Unshareflags: syscall.CLONE_NEWNS,
			UidMappings:  []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings:  []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		output, err := again.CombinedOutput()
		t.Logf("%s", output)
		tailnetCheck(t, err)
		return false
	}
	socket := tailnetMust(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0))
	defer unix.Close(socket)
	loopback := tailnetMust(unix.NewIfreq("lo"))
	loopback.SetUint16(unix.IFF_UP)
	tailnetCheck(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
	hosts := filepath.Join(t.TempDir(), "hosts")
	tailnetCheck(t, os.WriteFile(hosts, []byte("127.0.0.1 localhost "+tailnetName+"\n"), 0o644))
	tailnetCheck(t, unix.Mount(hosts, "/etc/hosts", "", unix.MS_BIND, ""))
	return true
}

// tailnetStart runs Tailscale's test control server and a node that plays its
// Funnel relay on port 443. From then on a new node must log in. Call it before
// making the site, which inherits the variables that it sets.
func tailnetStart(t *testing.T) *testcontrol.Server {
	netns.SetEnabled(false)
	control := &testcontrol.Server{
		DERPMap:        integration.RunDERPAndSTUN(t, logger.Discard, "127.0.0.1"),
		DNSConfig:      &tailcfg.DNSConfig{Proxied: true},
		MagicDNSDomain: tailnetDomain,
		RequireAuth:    true,
		Logf:           logger.Discard,
	}
	control.HTTPTestServer = httptest.NewServer(control)
	noAuthority := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(noAuthority.Close)
	envknob.Setenv("TS_CONTROL_URL", control.BaseURL())
	envknob.Setenv("TS_ASSUME_NETWORK_UP_FOR_TEST", "1")
	envknob.Setenv("TS_DEBUG_ACME_DIRECTORY_URL", noAuthority.URL)

	relay := &tsnet.Server{Dir: t.TempDir(), Hostname: "relay", UserLogf: logger.Discard}
	client := tailnetMust(relay.LocalClient())
	t.Cleanup(func() { _ = relay.Close() })
	harness.Eventually(t, "the relay logs in", func() bool {
		return control.CompleteAuth(tailnetMust(client.Status(t.Context())).AuthURL)
	})
	tailnetMust(relay.Up(t.Context()))

	public := tailnetMust(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:443"))
	t.Cleanup(func() { _ = public.Close() })
	go func() {
		for caller, err := public.Accept(); err == nil; caller, err = public.Accept() {
			go func() {
				defer caller.Close()
				_ = tailnetRelay(t, control, relay, caller)
			}()
		}
	}()
	return control
}

// tailnetRelay hands a connection to the CodeHands node, as Tailscale's relays do.
func tailnetRelay(t *testing.T, control *testcontrol.Server, relay *tsnet.Server, caller net.Conn) error {
	var peerAPI netip.AddrPort
	for _, node := range control.AllNodes() {
		for _, service := range node.Hostinfo.Services().All() {
			if node.Hostinfo.Hostname() == "codehands" && service.Proto == tailcfg.PeerAPI4 {
				peerAPI = netip.AddrPortFrom(node.Addresses[0].Addr(), service.Port)
			}
		}
	}
	node, err := relay.Dial(t.Context(), "tcp", peerAPI.String())
	if err != nil {
		return err
	}
	defer node.Close()
	fmt.Fprintf(node, "POST /v0/ingress HTTP/1.1\r\nHost: %s\r\nTailscale-Ingress-Src: %s\r\nTailscale-Ingress-Target: %s:443\r\n\r\n",
		peerAPI, caller.RemoteAddr(), tailnetName)
	replies := bufio.NewReader(node)
	if _, err := http.ReadResponse(replies, nil); err != nil { //nolint:bodyclose // the body is the connection
		return err
	}
	go func() {
		defer node.Close()
		_, _ = io.Copy(node, caller)
	}()
	_, err = io.Copy(caller, replies)
	return err
}

// tailnetCertificate puts a certificate where the node keeps the one it was
// issued, and makes this process and the site's programs trust it.
func tailnetCertificate(t *testing.T, site *harness.Site) {
	newKey := func() *ecdsa.PrivateKey { return tailnetMust(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }
	save := func(name, kind string, content []byte) string {
		path := site.State.Path("tailscale", "certs", name)
		tailnetCheck(t, state.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content})))
		return path
	}
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(0, 3, 0)
	rootKey, key := newKey(), newKey()
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test root"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{DNSNames: []string{tailnetName}, NotBefore: from, NotAfter: until}
	save(tailnetName+".crt", "CERTIFICATE", tailnetMust(x509.CreateCertificate(rand.Reader, leaf, root, key.Public(), rootKey)))
	save(tailnetName+".key", "EC PRIVATE KEY", tailnetMust(x509.MarshalECPrivateKey(key)))
	trusted := save("root.pem", "CERTIFICATE", tailnetMust(x509.CreateCertificate(rand.Reader, root, root, rootKey.Public(), rootKey)))
	t.Setenv("SSL_CERT_FILE", trusted)
	site.Env = append(site.Env, "SSL_CERT_FILE="+trusted, "NODE_EXTRA_CA_CERTS="+trusted, "CODEX_CA_CERTIFICATE="+trusted)
}
