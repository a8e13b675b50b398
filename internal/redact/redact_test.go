package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// In these tests, «this» is a secret.
var marked = regexp.MustCompile(`«[^»]*»`)

func plain(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }

func masked(text string) string { return marked.ReplaceAllString(text, Mask) }

// The tokens are made up, and none has the length of a real one.
var withSecrets = []string{
	// Logins.
	`postgres://me:«p@ss»@db/shop`,
	`postgres://me:«p/s#s?»@db/shop`,
	`redis://:«hunter2»@cache:6379/0`,
	`git clone https://«hunter2»@github.com/a/b.git`,
	`https://«hunter2»:«x-oauth-basic»@github.com/a/b`,
	`https://«hunter2»:@api.example.com/v1`,
	`https://«0a1b2c3d4e5f6a7b8c9d»:«other»@example.com/`,
	`mongodb://me:«hunter2»@a:1,b:2/db`,
	`http://proxy/?to=https://me:«hunter2»@example.com/`,
	`postgres://me:«p%40ss%2F1»@db/shop postgres://«me%3Ahunter2»@db/shop`,
	`http://proxy/?to=postgres%3A%2F%2Fme%3A«p%2540ss»%40db%2Fshop&n=1`,
	`dsn=redis%3a%2f%2f%3a«hunter2»%40cache`,
	`cannot read "postgres://me:«hunt»"`,
	`app --dsn 'me:«hunter2»@tcp(db:3306)/shop'`,

	// Paths.
	`curl -d @a https://hooks.slack.com/services/«T01/B02/abc» -s`,
	`Post "https://hooks.slack.com/triggers/«T01/123/abc»": EOF`,
	`https://discord.com/api/webhooks/«123/abc-DEF_g»?wait=true`,
	`https://discordapp.com/api/v10/webhooks/«123/abc»`,
	`https://shop.webhook.office.com/webhookb2/«a@b/IncomingWebhook/c/d»`,
	`https://prod-1.westus.logic.azure.com/workflows/1/triggers/manual/paths/invoke?api-version=2016-06-01&sig=«abc»`,
	`https://chat.googleapis.com/v1/spaces/AAAA/messages?key=«abc»&token=«d%3D»`,
	`https://api.telegram.org/bot«123:AAb-c»/sendMessage?chat_id=1`,
	`backup && curl -fsS https://hc-ping.com/«5f1e0c3a-1111-4222-8333-944445555666»/start`,
	`curl hc-ping.com/«pingkey»/backup`,
	`curl -d done ntfy.sh/«ourtopic»`,
	`https://cronitor.link/p/«abc»/backup`,
	`https://maker.ifttt.com/trigger/done/with/key/«abc»`,
	`https://checks.example.com/ping/«5f1e0c3a-1111-4222-8333-944445555666»`,
	`https://chat.example.com/hooks/«xkqjzmwpdnrtbvhgfcslyaeiou»`,
	`https://kuma.example.com/api/push/«Ab3dEf9hIj»?status=up`,
	`https://example.com/cron/«9f86d081884c7d65»/run`,
	`GET https://example.com/t/«Zk_Qw-ErTy-UiOp_AsDfG»: 500`,

	// Queries.
	`http://localhost:8080/a?token=«abc»&n=1`,
	`https://app.azurewebsites.net/api/run?code=«abc==»&n=1`,
	`curl 'app.azurewebsites.net/api/run?n=1&code=«abc»'`,
	`https://example.com/?n=1&SID=«abc»#access_token=«def»`,
	`https://example.com/cron.php?«9f86d081884c7d659a2feaa0»`,
	`https://b.example.com/a?X-Amz-Signature=«abc»&X-Amz-Expires=60`,

	// Names.
	`PGPASSWORD=«"a b"» pg_dump shop`,
	`export API_KEY_2=«ab"c d"e»; run`,
	`TOKEN=«$(cat /etc/token)» run`,
	`SSHPASS=«a\ b» sshpass -e ssh -p 22 db`,
	`docker run -e 'DB_PASS=«a b&c»' -p 80:80 app`,
	`sh -c 'TOKEN=«abc» ./backup --full'`,
	`java -Ddb.password=«abc» -jar a.jar`,
	`sync --api-key «abc» --password «'a b'» --secret=«c» -token «d» up`,
	`aws configure set aws_secret_access_key «abc»`,
	`curl -d 'user[password]=«abc»&n=1' up`,
	`psql "host=db password=«'a b'» user=me"`,
	`psql "host=db password = «abc» user=me"`,
	`app "Server=db;User Id=me;Password=«a b»;Encrypt=true"`,
	`app 'Driver=x;PWD=«{a;b}»;UID=me'`,
	`app "AccountName=a;AccountKey=«ab+c/d==»;EndpointSuffix=e"`,
	`jdbc:sqlserver://db:1433;user=me;password=«abc»;a=b`,
	`mount -o username=me,password=«abc» //nas/a /mnt`,

	// Headers and bodies.
	`curl -H 'Authorization: «Bearer abc»' up`,
	`curl -H Authorization: «Bearer abc» up`,
	`curl -H "X-Api-Key:«abc»" -H 'Cookie: «a=b; c=d»' -H 'Accept: text/plain' up`,
	`curl -H PRIVATE-TOKEN:«abc» up`,
	`wget --header="Authorization: «Basic abc»" up`,
	`curl -d '{"user":"me","password":"«a \"b»", "n": 1, "api_key": «1234»}' up`,
	`curl -d "{\"token\": \"«a b»\",\"n\":1}" up`,
	`{'client_secret': '«abc»', "tokens": [«"a", "b"»]}`,
	"{\n  \"accessToken\" : \"«abc»\"\n}",
	`<login><password>«abc»</password></login>`,
	`psql -c "ALTER ROLE me PASSWORD '«a b»'"`,
	`mysql -e "CREATE USER me IDENTIFIED BY '«abc»'"`,
	`401: bad api_key: «a1b2c3d4e5», try again`,
	`login failed with password: «hunter»`,
	`sent Bearer «abc123» in vain`,

	// Shapes.
	`deploy «ghp_abcdefghij12» «xoxb-1234-5678-abc» now`,
	`rejected «eyJhbGciOiJub25lIn0.e30.abc»`,
	"-----BEGIN EC PRIVATE KEY-----«\nabc\n»-----END EC PRIVATE KEY-----",

	// Programs.
	`sshpass -p «hunter2» ssh -p 22 db mkdir -p a`,
	`sshpass -p«hunter2» scp -p a db:`,
	`timeout 5 /usr/bin/sshpass -v -p «'a b'» rsync -a a b`,
	`redis-cli -h cache -p 6379 -a «hunter2» save; cp -a a b`,
	`docker exec cache redis-cli --pass «hunter2» save`,
	`mysqldump -uroot -p«hunter2» shop | gzip`,
	`/usr/bin/mysql -p«'a;b'» shop`,
	`sudo -u mysql mariadb-dump -p«hunter2» shop`,
	"mysqldump \\\n  -p«hunter2» shop",
	`n=$(mysql -p«hunter2» -e 'select 1')`,
	`ssh -p 22 db "sh -c 'mysqldump -p«hunter2» shop'"`,
	`exec "sshpass -p «\"a b\"» ssh db": not found`,
	`can't run sshpass -p «'a b'» ssh db`,
	`curl -fsS -u me:«hunter2» up`,
	`curl -fsSu 'me:«a b»' --proxy-user=you:«abc» -b «s=1» up`,
	`curl 'up?a=1&b=2' -ume:«hunter2»`,
	`curl -u «hunter2»: up`,
	`docker login -u me -p «hunter2» hub && docker run -p 80:80 app`,
	`docker --config /etc/d login -p «hunter2»; vault login «hunter2»; redis-cli AUTH «hunter2»`,
	`nice ~/tools/sshpass -p «hunter2» ssh db; sudo /opt/mysqldump -p«hunter2»`,
	`helm registry login hub -p «hunter2»`,
	`echo «hunter2» | docker login -u me --password-stdin`,
	`sudo -S reboot <<< «hunter2»`,
	`mongodump -u me -p «hunter2»`,
	`sqlcmd -S db -U sa -P «hunter2»`,
	`sqlplus -s scott/«tiger@db» @/opt/a.sql`,
	`ldapsearch -xw «hunter2» -b dc=a`,
	`smbclient //nas/a -U me%«hunter2»`,
	`lftp -u me,«hunter2» nas`,
	`zip -r -P «hunter2» a.zip a; 7z a -p«hunter2» a.7z a; rar a -hp«hunter2» a`,
	`openssl enc -aes256 -k «hunter2»; openssl rsa -passin pass:«hunter2»`,
	`kubectl create secret generic a --from-literal=db=«hunter2»`,
	`ssh-keygen -t ed25519 -N «'a b'» -f id; vault operator unseal «hunter2»`,

	// Operands.
	`mysqladmin -u root password «'a b'» > /dev/null 2>&1`,
	`redis-cli AUTH «me» «hunter2»; redis-cli CONFIG SET requirepass «hunter2»`,
	`sudo rabbitmqctl add_user me «hunter2» && rabbitmqctl change_password -q me «-hunter2»`,
	`htpasswd -nbB me «hunter2» >> users; htpasswd -bc users «me» «hunter2»`,
	`mc alias set store https://example.com «me» «hunter2»`,
	`openssl passwd -6 «hunter2»; rclone obscure «hunter2»`,
}

var withoutSecrets = []string{
	``,
	`psql --no-password -h db -p 5432; mkdir -pv a; cp -a a b; ssh -p 22 db; scp -P 22 a db:`,
	`find /srv/mysql -print; find / -name mysql -prune; sudo -u mysql mkdir -pv a`,
	`mysql -u root -p shop`,
	`mysqldump shop | tar -pcf a; redis-cli save && ls -a b`,
	`docker run -u 1000:1000 -p 80:80 --name mysql -p3306:3306 app; ssh login -p 22`,
	`tar --file=a.tar /srv; sort --key=2,2n a; git log --author=me; timeout --signal=KILL 5 a`,
	`ssh -o StrictHostKeyChecking=no -o PasswordAuthentication=no db`,
	`restic --password-file /etc/pw backup; SSH_AUTH_SOCK=/run/a TOKEN_FILE=/etc/t run --keyspace=shop`,
	`aws s3api get-object --key a/b.txt; aws s3 cp a s3://b/9f86d081884c7d659a2feaa0c55ad015`,
	`curl -u me -fsS http://localhost:8080/health?full=1&country_code=DE`,
	`curl http://[::1]:8080/a http://db:$PORT/a http://db:80/mail/me@example.com`,
	`https://example.com/api/v2/getUserAccountDetails/backup-20270301T020000Z.tar.gz`,
	`https://example.com/hooks/deploy https://example.com/reports/monthly-sales-summary-2027`,
	`ssh://git@example.com/a.git postgres://belfry@db/belfry git@example.com:a/b.git`,
	`dial http://localhost:8080: connection refused`,
	`echo hello | sudo tee a; cat a | docker login --password-stdin`,
	`{"user": "me", "secret": false, "auth": {"n": 1}}`,
	`rake "tokens:prune[30]"; az storage ls --auth-mode login`,
	`mysqladmin flush-logs; htpasswd -D users me; rabbitmqctl set_user_tags me a; mc anonymous set download store/a b`,
	`http://proxy/?to=https%3A%2F%2Fexample.com%3A8080%2Fa`,
	`exit code=3`,
	`write Authorization = { env = "NAME" }`,
	`run 3 of auth/refresh-token: failed: invalid token: unexpected end`,
	`secrets.toml:4: job "rotate-key": "5" is not a duration`,
	`unknown key "evry"; did you mean "every"?`,
	`the job's file can't be read: it isn't there`,
	`备份 ✓`,
}

func TestText(t *testing.T) {
	for _, c := range slices.Concat(withSecrets, withoutSecrets) {
		want := masked(c)
		if got := Text(plain(c)); got != want {
			t.Errorf("%s\n got %s\nwant %s", plain(c), got, want)
		}
		// A reason is redacted when it is recorded, and again when it is shown.
		if again := Text(want); again != want {
			t.Errorf("%s\nbecomes %s", want, again)
		}
	}
}

func TestArgs(t *testing.T) {
	for _, args := range [][]string{
		{"sshpass", "-p", "«a b;c»", "ssh", "-p", "22", "db"},
		{"redis-cli", "-a", "«it's»", "save"},
		{"mysqldump", "-p«a b»", "shop"},
		{"env", "PGPASSWORD=«a b&c»", "pg_dump", "shop"},
		{"sync", "--password=«a 'b»", "--token", "«c d»", "up"},
		{"curl", "-H", "Authorization: «Custom a b»", "-u", "me:«a b»", "-d", `{"token":"«a b»"}`, "https://hc-ping.com/«abc»"},
		{"sh", "-c", "TOKEN=«abc» mysql -p«def» shop; mkdir -p a"},
		{"mkdir", "-p", "a b"},
		{"cp", "-a", "", "b"},
		{},
	} {
		want := masked(strings.Join(args, " "))
		for i := range args {
			args[i] = plain(args[i])
		}
		if got := Args(args); got != want {
			t.Errorf("%q\n got %s\nwant %s", args, got, want)
		}
	}
}

func TestSecrets(t *testing.T) {
	got := Secrets("https://me:o%40n+e@example.com/hooks/a1b2c3d4?code=two&n=1")
	if want := []string{"o%40n+e", "o@n+e", "o@n e", "a1b2c3d4", "two"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHost(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:pw@chat.example.com:8443/plain?a=b#c": "chat.example.com:8443", "no url": Mask, "https://a b/c": Mask, "": Mask,
	} {
		if got := Host(address); got != want {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}

func FuzzOnlySecretsChange(f *testing.F) {
	for _, c := range slices.Concat(withSecrets, withoutSecrets) {
		f.Add(plain(c))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, want := Text(text), len(text)
		for _, s := range find(text) {
			want += len(Mask) - (s.end - s.start)
		}
		if len(got) != want {
			t.Errorf("%q became %q by hiding %q", text, got, Secrets(text))
		}
		for _, got := range []string{got, Args(strings.Split(text, ","))} {
			if utf8.ValidString(text) && !utf8.ValidString(got) {
				t.Errorf("%q became %q", text, got)
			}
		}
	})
}

func FuzzAnyPasswordIsHidden(f *testing.F) {
	f.Add(`a b'c"d\;|&$(=:`)
	f.Fuzz(func(t *testing.T, middle string) {
		const edge = "EDGE"
		password := edge + middle + edge
		quoted := "'" + strings.ReplaceAll(password, "'", `'\''`) + "'"
		for _, got := range []string{
			Text("sshpass -p " + quoted + " ssh db"),
			Text("mysql -p" + quoted + " shop"),
			Text("PGPASSWORD=" + quoted + " psql"),
			Text(fmt.Sprintf(`{"password": %q}`, password)),
			Args([]string{"redis-cli", "-a", password, "save"}),
			Args([]string{"env", "PGPASSWORD=" + password, "psql"}),
			Args([]string{"sync", "--password=" + password}),
		} {
			if strings.Contains(got, edge) {
				t.Errorf("%q shows in %q", password, got)
			}
		}
	})
}

// BenchmarkText repeats fragments that each rule must not read twice. The rate
// is the same at both sizes if the cost is linear.
func BenchmarkText(b *testing.B) {
	for _, fragment := range []string{
		"exit 3 ", "://", "a://b:c", "token=", "token:", "token=no", `,"token":`, `"token":"`, "key:$(", "$(", `'"`, "curl -u ", "a:", "Bearer ", "sudo -S|", "/bot1",
		"%3A%2F%2Fa%3A", "htpasswd -b ",
	} {
		for _, size := range []int{10_000, 1_000_000} {
			text := strings.Repeat(fragment, size/len(fragment)) + "@tcp("
			b.Run(fmt.Sprintf("%s/%d", fragment, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Text(text)
				}
			})
		}
	}
}
