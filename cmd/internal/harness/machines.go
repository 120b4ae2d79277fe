package harness

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// Remote is a second machine in all but hardware: another home, reached only
// through a link. Its Site starts no core; it is there to set up and inspect files.
type Remote struct {
	*Site
	// Machine is its entry for the config's "machines".
	Machine Args
}

func newRemote(t T) Remote {
	t.Helper()
	site := New(t)
	bin := filepath.Join(site.Home, "bin")
	site.Write(filepath.Join(site.Home, ".profile"), fmt.Sprintf("PATH=%s:%s\n", bin, os.Getenv("PATH")))
	site.Shell(fmt.Sprintf("mkdir %[1]s; ln -s '%[2]s' %[1]s/codehands; ln -s '%[3]s' %[1]s/codex", bin, Binary(t), Codex(t).Binary))
	return Remote{Site: site}
}

// BehindPrefix returns a machine that is reached by a command prefix.
func BehindPrefix(t T) Remote {
	t.Helper()
	remote := newRemote(t)
	remote.Machine = Args{"command": []string{"env", "-i", "HOME=" + remote.Home, "SHELL=/bin/sh", "PATH=/usr/bin:/bin"}}
	return remote
}

// BehindSSH returns a machine that is reached through a real sshd on loopback.
func BehindSSH(t T) Remote {
	t.Helper()
	remote := newRemote(t)
	keys, port := filepath.Join(remote.Home, ".ssh"), strconv.Itoa(remote.Port)
	remote.Write(filepath.Join(keys, "sshd_config"), fmt.Sprintf(
		"ListenAddress 127.0.0.1:%s\nHostKey %[2]s/host\nAuthorizedKeysFile %[2]s/id.pub\nSetEnv HOME=%s\nStrictModes no\nPidFile none\nPasswordAuthentication no\n",
		port, keys, remote.Home))
	remote.Shell(fmt.Sprintf(`cd %s; for key in host id; do ssh-keygen -q -t ed25519 -N '' -f $key; done
		echo "[127.0.0.1]:%s $(cat host.pub)" >known_hosts; [ "$(id -u)" != 0 ] || mkdir -p /run/sshd`, keys, port))
	sshd := exec.CommandContext(context.Background(), "/usr/sbin/sshd", "-D", "-f", filepath.Join(keys, "sshd_config"))
	remote.check(sshd.Start())
	t.Cleanup(func() {
		_ = sshd.Process.Kill()
		_ = sshd.Wait()
	})
	Eventually(t, "sshd to listen", func() bool {
		conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	remote.Machine = Args{"ssh": "127.0.0.1", "sshArgs": []string{
		"-F", "none", "-p", port, "-i", keys + "/id", "-o", "IdentitiesOnly=yes", "-o", "UserKnownHostsFile=" + keys + "/known_hosts",
	}}
	return remote
}

// Attach approves the remote's workspace, as "far" on the machine "box", after the site's own.
func (s *Site) Attach(remote Remote) {
	s.t.Helper()
	s.Configure(Args{
		"machines":   Args{"box": remote.Machine},
		"workspaces": []any{s.Workspace, Args{"path": remote.Workspace, "machine": "box", "name": "far"}},
	})
}
