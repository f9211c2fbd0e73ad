package relay_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"session-bridge/internal/doctor"
	"session-bridge/internal/peers"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/natsd"
)

// refused runs a relay that must fail, and returns all that it printed.
func refused(t *testing.T, url string, flags ...string) string {
	t.Helper()
	result := newHost(t, "laptop", url, append(flags, "--json")...).startRelay().Wait().Exits(1)
	return result.Stdout + result.Stderr
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestATokenComesFromFlagVariableOrSettingAndIsNeverShown(t *testing.T) {
	t.Parallel()
	const token, wrong = "right-s3cret", "wrong-s3cret"
	server := natsd.Start(t, fmt.Sprintf("authorization { token: %q }", token))
	for _, printed := range []string{
		refused(t, server.URL()), refused(t, server.URL(), "--token", wrong),
		refused(t, "nats://"+wrong+"@127.0.0.1:"+server.Port), refused(t, "nats://me:"+wrong+"@127.0.0.1:"+server.Port),
	} {
		testbed.Contains(t, printed, `"denied"`, "refused the credentials")
		testbed.Lacks(t, printed, wrong)
	}
	testbed.Lacks(t, refused(t, "nats://me:"+wrong+"%zz@127.0.0.1")+refused(t, "nats://me:1/"+wrong+"@127.0.0.1")+refused(t, server.URL(), "--creds", wrong), wrong)

	h := newHost(t, "laptop", server.URL())
	shown := h.Bridge(h.Root, "config", "relay.token", wrong).Exits(0).Stdout + h.Bridge(h.Root, "config", "relay.url", "nats://"+wrong+"@127.0.0.1:"+server.Port).Exits(0).Stdout
	shown += h.Bridge(h.Root, "config").Exits(0).Stdout + h.Bridge(h.Root, "config", "--json").Exits(0).Stdout
	h.Bridge(h.Root, "config", "relay.url", server.URL()).Exits(0)
	check := h.doctor()
	equal(t, "the check", check.Status, doctor.Failed)
	testbed.Contains(t, check.Detail, "refused the credentials")

	h.Bridge(h.Root, "config", "relay.token", token).Exits(0)
	testbed.Contains(t, h.doctor().Detail, "would let it in")
	connects := func(flags ...string) {
		h.flags = append([]string{"relay"}, flags...)
		h.connect()
		shown += h.doctor().Detail
		h.stopRelay()
		shown += h.relay.Stderr.String()
	}
	connects()
	h.Bridge(h.Root, "config", "relay.token", wrong).Exits(0)
	h.Setenv("BRIDGE_RELAY_TOKEN", token)
	connects()
	h.Setenv("BRIDGE_RELAY_TOKEN", wrong)
	connects("--token", token)
	testbed.Contains(t, h.Bridge(h.Root, "relay").Exits(1).Stderr, "refused the credentials")

	testbed.Must(t, filepath.WalkDir(h.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "config.toml" {
			shown += string(must(os.ReadFile(path)))
		}
		return err
	}))
	testbed.Lacks(t, shown, token, wrong)
}

func TestAnNKey(t *testing.T) {
	t.Parallel()
	bed, user := testbed.New(t), must(nkeys.CreateUser())
	server := natsd.Start(t, fmt.Sprintf("authorization { users: [{nkey: %s}] }", must(user.PublicKey())))
	join(t, server, "laptop", "--nkey", bed.Write("user.nk", string(must(user.Seed()))))
	testbed.Contains(t, refused(t, server.URL(), "--nkey", bed.Write("other.nk", string(must(must(nkeys.CreateUser()).Seed())))), "refused the credentials")
	testbed.Contains(t, refused(t, server.URL(), "--nkey", bed.Write("junk.nk", "junk")), "does not hold a user's nkey seed")
}

func TestACredentialsFile(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	operator, account, system := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, MemoryStorage: -1, Streams: -1, Consumer: -1}
	server := natsd.Start(t, fmt.Sprintf("operator: %q\nresolver: MEMORY\nsystem_account: %s\nresolver_preload { %[2]s: %q, %s: %q }",
		bed.Write("operator.jwt", must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator))),
		must(system.PublicKey()), must(jwt.NewAccountClaims(must(system.PublicKey())).Encode(operator)), claims.Subject, must(claims.Encode(operator))))
	creds := func(name string, signer nkeys.KeyPair) string {
		user := must(nkeys.CreateUser())
		return bed.Write(name, string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(signer)), must(user.Seed())))))
	}
	join(t, server, "laptop", "--creds", creds("good.creds", account))
	testbed.Contains(t, refused(t, server.URL(), "--creds", creds("stranger.creds", must(nkeys.CreateAccount()))), "refused the credentials")
	testbed.Contains(t, refused(t, server.URL(), "--creds", creds("system.creds", system)), "JetStream does not answer")
}

// selfSigned writes a certificate for loopback that is its own authority, and its key.
func selfSigned(bed *testbed.Bed) (cert, key string) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = "test"
	write := func(name, kind string, der []byte) string {
		return bed.Write(name, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return write("cert.pem", "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))),
		write("key.pem", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func TestTLS(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(testbed.New(t))
	server := natsd.Start(t, fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true }", cert, key))
	url := "tls://127.0.0.1:" + server.Port
	newHost(t, "laptop", url, "--ca", cert, "--cert", cert, "--key", key).connect()
	testbed.Contains(t, refused(t, url), "is not trusted", "--ca")
	testbed.Contains(t, refused(t, url, "--ca", cert), "--cert")
	testbed.Contains(t, refused(t, "tls://127.0.0.1:"+natsd.Start(t, "").Port), "offers no TLS")
}

func TestAServerOffLoopbackNeedsTLSOrPermission(t *testing.T) {
	t.Parallel()
	// The unspecified address is not loopback by name, yet it leads to the test's own server.
	url := "nats://0.0.0.0:" + natsd.Start(t, "").Port
	testbed.Contains(t, refused(t, url), "needs TLS", "--allow-plaintext")
	newHost(t, "laptop", url, "--allow-plaintext").connect()
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	t.Parallel()
	server, bed := natsd.Start(t, ""), testbed.New(t)
	testbed.Contains(t, bed.Bridge(bed.Root, "relay").Exits(2).Stderr, "--url")
	testbed.Lacks(t, bed.Bridge(bed.Root, "relay", "nats://me:s3cret@127.0.0.1").Exits(2).Stderr, "s3cret")
	testbed.Contains(t, refused(t, server.URL(), "--host", "build.example.com"), "can't be a host's name", "--host build.")
	testbed.Contains(t, refused(t, "http://127.0.0.1:"+server.Port), "not a NATS server's")
	server.Kill()
	testbed.Contains(t, refused(t, server.URL()), "nothing answers at "+server.URL())
}

// documentedUsers is the configuration in docs/relay.md, with its user repeated for each host.
func documentedUsers(t *testing.T, hosts ...string) string {
	page := string(must(os.ReadFile(filepath.Join(testbed.Checkout(), "docs", "relay.md"))))
	parts := regexp.MustCompile("(?s)```conf\n(.*?users: \\[\n)(.*)(\n  \\]\n}\n)```").FindStringSubmatch(page)
	if parts == nil {
		t.Fatal("docs/relay.md shows no permissions")
	}
	var users []string
	for _, name := range hosts {
		users = append(users, strings.NewReplacer("laptop", name, "$LAPTOP_PASSWORD", name+"-password").Replace(parts[2]))
	}
	return parts[1] + strings.Join(users, "\n") + parts[3]
}

func TestTheDocumentedPermissionsCarryEverythingButAnotherName(t *testing.T) {
	t.Parallel()
	server := natsd.Start(t, documentedUsers(t, "laptop", "build"))
	as := func(name string) []string { return []string{"--user", name, "--password", name + "-password"} }
	testbed.Contains(t, refused(t, server.URL(), as("build")...), `"denied"`, "--host must be the name")

	asker, lib := join(t, server, "laptop", as("laptop")...).session("app"), join(t, server, "build", as("build")...).session("lib")
	listening := lib.start("listen", "--exec", "cat")
	asker.host.sees("lib@build", peers.Listening)
	large := strings.Repeat("0123456789abcdef", 3<<16)
	equal(t, "the answer", asker.askLarge("lib@build", large, listening), large)
	testbed.Contains(t, asker.run("call", "browser_tabs", "peer=lib@build").Exits(1).Stderr, "relay.share")
	lib.host.stopRelay()
	listening.Kill()
	lib.run("stop").Exits(0)
	lib.host.connect()
	asker.host.sees("lib@build", "")
	for _, h := range []*host{asker.host, lib.host} {
		h.stopRelay()
		testbed.Lacks(t, h.relay.Stderr.String(), "Disconnected")
	}
}
