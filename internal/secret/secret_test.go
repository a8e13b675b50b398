package secret

import (
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/core/job"
)

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func withSecret(ref job.Secret) *job.Command {
	return &job.Command{SecretEnv: map[string]job.Secret{"T": ref}}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error is %v, want %q and no value", err, part)
		}
	}
}

func TestASecretFileIsReadHoweverItWasSaved(t *testing.T) {
	for text, want := range map[string]string{
		"abc": "abc", "abc\n": "abc", "abc\r\n": "abc", "\uFEFFabc\r\n\r\n": "abc", "\xff\xfea\x00\r\x00\n\x00": "a",
		" a b \n": " a b ", "\nabc\n  \n": "abc", "abc\r": "abc", "a\r\nb\r\n": "a\nb",
	} {
		c, _, err := Command(t.Context(), withSecret(job.Secret{File: save(t, text)}), nil)
		if err != nil || c.Env["T"] != want {
			t.Errorf("%q: got %+v, %v", text, c, err)
		}
	}
}

func TestASecretThatCannotBeUsedIsNamed(t *testing.T) {
	t.Setenv("EMPTY", "")
	for ref, cause := range map[job.Secret]string{
		{Env: "BELFRY_TEST_UNSET"}:                         "not set",
		{Env: "EMPTY"}:                                     "empty",
		{File: save(t, "\n")}:                              "empty",
		{File: save(t, "") + ".absent"}:                    "no such file",
		{File: t.TempDir()}:                                "not a regular file",
		{File: save(t, "hunter2\xff")}:                     "not UTF-8",
		{File: save(t, strings.Repeat("hunter2", 20_000))}: "longer than 128 KiB",
		{File: save(t, strings.Repeat("hunter2", 1<<18))}:  "larger than 1 MiB",
	} {
		_, _, err := Command(t.Context(), withSecret(ref), nil)
		wantError(t, err, ref.String(), cause)
	}
	twoLines := job.Secret{File: save(t, "hunter2\nhunter2")}
	_, _, err := Request(&job.Request{SecretURL: twoLines})
	wantError(t, err, twoLines.String(), "not a full http")
	_, _, err = Request(&job.Request{SecretHeaders: map[string]job.Secret{"Key": twoLines}})
	wantError(t, err, "for Key", "one line")
}

func TestEnvFilesLieUnderEnvAndSecretsOverIt(t *testing.T) {
	t.Setenv("S", "secret")
	given := withSecret(job.Secret{Env: "S"})
	given.EnvFiles = []string{save(t, "A=1\nB=1\nC=1\nT=1"), save(t, "B=2\nC=2")}
	given.Env = map[string]string{"C": "own"}
	c, _, err := Command(t.Context(), given, nil)
	if want := map[string]string{"A": "1", "B": "2", "C": "own", "T": "secret"}; err != nil || !maps.Equal(c.Env, want) {
		t.Errorf("got %+v, %v", c, err)
	}
	if len(given.Env) != 1 {
		t.Errorf("the definition, which is stored, now holds %v", given.Env)
	}
}

func TestDotenvValuesAreTakenAsTheyAreWritten(t *testing.T) {
	for text, want := range map[string]string{
		"A=b": "b", "export A=b": "b", "  A = b  ": "b", "\uFEFF# note\r\n\r\nA=b\r\n": "b", "A=": "", "# note\rA=b\r": "b", "A=b=c": "b=c",
		"A=b # one # two": "b", "A= # note": "", "A=#fff": "#fff", "A=pa#ss": "pa#ss", `A="b # c" # note`: "b # c",
		"A=pa$SWORD": "pa$SWORD", `A="${HOME}$"`: "${HOME}$", `A='$2a$10$X'`: "$2a$10$X", `A="\$X"`: "$X",
		`A="say \"hi\""`: `say "hi"`, `A='C:\dir\'`: `C:\dir\`, `A="C:\\new\\"`: `C:\new\`, `A=C:\new`: `C:\new`,
		`A="b\nc"`: "b\nc", "A=\"b\r\nc\"": "b\nc", `A={"b": "c"}`: `{"b": "c"}`, "A=it's": "it's", "A=grüße": "grüße",
	} {
		c, _, err := Command(t.Context(), &job.Command{EnvFiles: []string{save(t, text)}}, nil)
		if err != nil || !maps.Equal(c.Env, map[string]string{"A": want}) {
			t.Errorf("%s: got %+v, %v, want %q", text, c, err, want)
		}
	}
}

func TestADotenvErrorNamesItsLineAndNoValue(t *testing.T) {
	for _, bad := range []string{"hunter2", `B="hunter2`, "B!=hunter2", "=hunter2", "set B=hunter2", "B='a' hunter2"} {
		for _, rest := range []string{"", "\nC=hunter2\n"} {
			path := save(t, "# it's a note\nA='two\nlines'\n"+bad+rest)
			_, _, err := Command(t.Context(), &job.Command{EnvFiles: []string{path}}, nil)
			wantError(t, err, path, "line 4 ")
		}
	}
}

func FuzzDotenv(f *testing.F) {
	f.Add("A=\"b\\\"\n$C\" # d\nexport E='f'\nG")
	f.Fuzz(func(t *testing.T, text string) {
		vars, ok := parseDotenv(text)
		if !ok && firstBadLine(text) > strings.Count(text, "\n")+2 {
			t.Errorf("the error is past the end")
		}
		for name, value := range vars {
			if strings.ContainsRune(name+value, 0) {
				t.Errorf("%q holds a NUL", name)
			}
		}
	})
}

func TestWhatGivesASecretAwayIsHidden(t *testing.T) {
	const password = `hunter2 "&/<x>`
	t.Setenv("PASSWORD", password)
	t.Setenv("ENCODED", "hunter2%23%3F")
	t.Setenv("HOOK", "https://hooks.example.com/services/T0hunter2/x?sig=a%2Bhunter2")
	_, hidden, err := Command(t.Context(), &job.Command{
		EnvFiles:  []string{save(t, "STAGE=production\nDB_PASSWORD=dotenv-hunter2\nDB=postgres://app:url-hunter2@db/app\nQ=amqp://app:p%40ss+hunter2@mq")},
		SecretEnv: map[string]job.Secret{"P": {Env: "PASSWORD"}, "E": {Env: "ENCODED"}, "H": {Env: "HOOK"}, "K": {File: save(t, "first-hunter2\nsecond-hunter2\n}")}},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		password, `hunter2 \"\u0026/\u003cx\u003e`, "hunter2+%22%26%2F%3Cx%3E", base64.StdEncoding.EncodeToString([]byte(password)),
		"/services/T0hunter2/x", "a+hunter2", "second-hunter2", "dotenv-hunter2", "url-hunter2",
		"hunter2#?", "p@ss+hunter2", "p%40ss+hunter2", "hunter2%20%22%26%2F%3Cx%3E", "hunter2%20%22%26/%3Cx%3E", "hunter2%20%22&%2F%3Cx%3E",
	} {
		if got := hidden.Hide("<" + text + ">"); got != "<xxxxx>" {
			t.Errorf("%s is shown as %s", text, got)
		}
	}
	if text := "production { }"; hidden.Hide(text) != text {
		t.Errorf("%s is shown as %s", text, hidden.Hide(text))
	}
}
