package human

import (
	"math"
	"testing"
	"time"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"备份 ✓": "备份 ✓", "a\tb\r\nc": "a b  c", "\x1b[2Jx": "�[2Jx", "a\u009bb": "a�b", "a\u202eb": "a�b", "a\xffb": "a�b",
	} {
		if got := Clean(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://me:p@ss@db/shop":             "postgres://me:xxxxx@db/shop",
		"http://localhost:8080/a?token=abc&n=1":  "http://localhost:8080/a?token=xxxxx&n=1",
		`PGPASSWORD="a b" pg_dump shop`:          "PGPASSWORD=xxxxx pg_dump shop",
		"curl -H 'Authorization: Bearer abc' up": "curl -H 'Authorization: xxxxx' up",
		"curl -H Authorization: Bearer abc up":   "curl -H Authorization: xxxxx up",
		"curl -fsS -u me:hunter2 up":             "curl -fsS -u me:xxxxx up",
		"sync --api-key abc --password 'a b' up": "sync --api-key xxxxx --password xxxxx up",
		"mysqldump -uroot -phunter2 shop":        "mysqldump -uroot -pxxxxx shop",
		"psql --no-password -h db; mkdir -pv a":  "psql --no-password -h db; mkdir -pv a",
		"find /srv/mysql -print":                 "find /srv/mysql -print",
		"/usr/bin/mysql -p'a b' shop":            "/usr/bin/mysql -pxxxxx shop",
		"docker run -u 1000:1000 app":            "docker run -u 1000:1000 app",
		"tar --file=a.tar /srv":                  "tar --file=a.tar /srv",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRoundedFigures(t *testing.T) {
	for want, got := range map[string]string{
		"0.0ms": Brief(-time.Second), "9.9ms": Brief(9999 * time.Microsecond), "120ms": Brief(120 * time.Millisecond),
		"9.9s": Brief(9999 * time.Millisecond), "42s": Brief(42 * time.Second), "4m05s": Brief(245 * time.Second),
		"10h26m": Brief(626 * time.Minute), "3d04h": Brief(76 * time.Hour), "100d": Brief(2400 * time.Hour),
		"1023 B": Bytes(1023), "12.5 MiB": Bytes(25 << 19), "8.0 EiB": Bytes(math.MaxInt64),
		"0 jobs": Count(0, "job"), "1 job": Count(1, "job"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
