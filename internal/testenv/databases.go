package testenv

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Database is a server that keeps its data on disk, in a directory of the test's own.
type Database struct {
	// Source is what a client opens: a data source name, or else the address.
	Source string

	server *Server
	crash  os.Signal
	ready  func() bool
}

// Restart crashes the server, starts it on the same data, and waits until it serves.
func (d *Database) Restart() {
	d.server.t.Helper()
	d.stop()
	d.server.Start()
	d.await()
}

func (d *Database) stop() {
	if d.crash != nil && d.server.process.Signal(d.crash) == nil {
		<-d.server.exited
	}
	d.server.Kill()
}

func (d *Database) await() *Database {
	t := d.server.t
	t.Helper()
	t.Cleanup(d.stop)
	if d.ready != nil {
		require.Eventually(t, d.ready, startTimeout, 20*time.Millisecond, "the server on %s does not serve", d.server.Addr)
	}
	return d
}

// DurableRedis starts a redis-server that syncs each write.
func DurableRedis(t testing.TB) *Database {
	t.Helper()
	server := Redis(t, "--appendonly", "yes", "--appendfsync", "always")
	return (&Database{Source: server.Addr, server: server, ready: answers(server.Addr, "PING\r\nQUIT\r\n", "+PONG")}).await()
}

// PostgreSQL starts a server whose Source suits pgx.
func PostgreSQL(t testing.TB) *Database {
	t.Helper()
	program := func(name string) string { return Program(t, name, "/usr/lib/postgresql/*/bin/"+name) }
	initdb, postgres, isReady := program("initdb"), program("postgres"), program("pg_isready")
	dir, command := unprivileged(t)
	addr := FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	run(t, command(initdb, "--pgdata", dir, "--username", "test", "--auth", "trust", "--no-sync", "--no-locale", "--encoding", "UTF8"))
	return (&Database{
		Source: "postgres://test@" + addr + "/postgres?sslmode=disable",
		server: StartServer(t, addr, func() *exec.Cmd { return command(postgres, "-D", dir, "-h", host, "-p", port, "-k", "") }),
		crash:  syscall.SIGQUIT, // a crash of every process, where SIGKILL would orphan the children
		ready:  func() bool { return exec.Command(isReady, "-h", host, "-p", port, "-U", "test").Run() == nil },
	}).await()
}

// MariaDB starts a server whose Source suits go-sql-driver/mysql.
func MariaDB(t testing.TB) *Database {
	t.Helper()
	mariadbd := Program(t, "mariadbd", "/usr/sbin/mariadbd")
	dir, command := unprivileged(t)
	addr := FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	server := func(args ...string) *exec.Cmd {
		// Without grant tables the server needs no installed system tables, which take seconds to make.
		return command(mariadbd, append([]string{"--no-defaults", "--datadir=" + dir, "--tmpdir=" + dir,
			"--skip-grant-tables", "--innodb-log-file-size=8M"}, args...)...)
	}
	bootstrap := server("--bootstrap")
	bootstrap.Stdin = strings.NewReader("CREATE DATABASE test;\n")
	run(t, bootstrap)
	return (&Database{
		Source: "root@tcp(" + addr + ")/test",
		server: StartServer(t, addr, func() *exec.Cmd {
			return server("--bind-address="+host, "--port="+port, "--socket="+filepath.Join(dir, "s"), "--skip-name-resolve")
		}),
	}).await()
}

// Etcd starts a cluster of one.
func Etcd(t testing.TB) *Database {
	t.Helper()
	etcd, dir, addr, peer := Program(t, "etcd"), t.TempDir(), FreeAddr(t), "http://"+FreeAddr(t)
	return (&Database{
		Source: addr,
		server: StartServer(t, addr, func() *exec.Cmd {
			return exec.Command(etcd, "--data-dir", filepath.Join(dir, "data"), "--heartbeat-interval", "20", "--election-timeout", "100",
				"--listen-client-urls", "http://"+addr, "--advertise-client-urls", "http://"+addr,
				"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
		}),
		ready: answers(addr, "GET /health HTTP/1.0\r\n\r\n", `"health":"true"`),
	}).await()
}

// ZooKeeper starts a standalone server from the jar of Debian's package, or the class path in ZOOKEEPER_CLASSPATH.
func ZooKeeper(t testing.TB) *Database {
	t.Helper()
	classPath := os.Getenv("ZOOKEEPER_CLASSPATH")
	if classPath == "" {
		classPath = Program(t, "zookeeper.jar", "/usr/share/java/zookeeper.jar")
	}
	java, dir, addr := Program(t, "java"), t.TempDir(), FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	config := filepath.Join(dir, "zoo.cfg")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"dataDir=%s\nclientPortAddress=%s\nclientPort=%s\nadmin.enableServer=false\npreAllocSize=1024\n",
		filepath.ToSlash(dir), host, port), 0o600))
	return (&Database{
		Source: addr,
		server: StartServer(t, addr, func() *exec.Cmd {
			return exec.Command(java, "-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp", classPath,
				"org.apache.zookeeper.server.ZooKeeperServerMain", config)
		}),
		ready: answers(addr, "srvr", "Mode: standalone"),
	}).await()
}

// answers returns a probe that sends a request, reads until the server hangs up, and looks for want.
func answers(addr, request, want string) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return false
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		_, _ = io.WriteString(conn, request)
		reply, _ := io.ReadAll(conn)
		return strings.Contains(string(reply), want)
	}
}

// unprivileged returns a directory, and a way to run in it the programs that refuse to run as root.
func unprivileged(t testing.TB) (dir string, command func(program string, args ...string) *exec.Cmd) {
	t.Helper()
	dir, err := os.MkdirTemp("", "opaqueid-db") // t.TempDir is closed to other users
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	attr := dropRoot(t, dir)
	return dir, func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.SysProcAttr = dir, attr
		return cmd
	}
}

func run(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
