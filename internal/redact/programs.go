package redact

import (
	"slices"
	"strings"
)

// A program takes secrets in options whose names do not give them away.
type program struct {
	names string // separated by spaces
	// subcommand, if set, is the word after which the options count: "docker login -p"
	// takes a password, and "docker run -p" a port.
	subcommand string
	options    []option
	// valueFlags is set for a program that runs another, whose options are not
	// its own. It lists all the options that are followed by a value.
	valueFlags []string
	// positional has the words after which operands are secret, each with how many
	// harmless ones come first: "rabbitmqctl add_user NAME PASSWORD".
	positional map[string]int
}

// endsAt reports whether word begins the command that p runs.
func (p *program) endsAt(previous, word string) bool {
	return p.valueFlags != nil && !strings.HasPrefix(word, "-") && !slices.Contains(p.valueFlags, previous)
}

// harmlessAfter reports whether word is one of p's positional ones, and how many harmless operands follow it.
func (p *program) harmlessAfter(word string) (operands int, found bool) {
	for marker, harmless := range p.positional {
		inCluster := marker[0] == '-' && isCluster(word) && strings.Contains(word, marker[1:])
		if word == marker || inCluster {
			return harmless, true
		}
	}
	return 0, false
}

type option struct {
	flag      string
	attached  bool   // the value is never a word of its own: "mysql -p shop" prompts
	separator string // the value is a user, this, and a password
}

// operand is the flag of a secret that follows no option.
const operand = ""

func flags(names ...string) []option {
	options := make([]option, len(names))
	for i, name := range names {
		options[i] = option{flag: name}
	}
	return options
}

func logins(separator string, names ...string) []option {
	options := flags(names...)
	for i := range options {
		options[i].separator = separator
	}
	return options
}

var attachedP = []option{{flag: "-p", attached: true}}

var programs = []program{
	{names: "sshpass", options: flags("-p"), valueFlags: []string{"-p", "-P", "-f", "-d"}},
	{names: "curl", options: append(logins(":", "-u", "--user", "-U", "--proxy-user", "-E", "--cert"), flags("-b")...)},
	{names: "http https xh", options: logins(":", "-a")},
	{names: "lftp", options: logins(",", "-u")},
	{names: "ncftp ncftpget ncftpput", options: flags("-p")},
	{names: "smbclient smbget rpcclient", options: logins("%", "-U", "--user")},

	{names: "mysql mysqldump mysqlcheck mysqlimport mysqlshow mysqlbinlog mysqlpump mysqlslap mysqlsh mysql_upgrade", options: attachedP},
	{names: "mariadb mariadb-dump mariadb-check mariadb-import mariadb-binlog mariadb-backup", options: attachedP},
	{names: "mysqladmin mariadb-admin", options: attachedP, positional: map[string]int{"password": 0}},
	{names: "xtrabackup mariabackup innobackupex mydumper myloader", options: flags("-p")},
	{names: "redis-cli valkey-cli keydb-cli redis-benchmark", options: flags("-a"), positional: map[string]int{"auth": 0, "AUTH": 0}},
	{names: "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongofiles", options: flags("-p")},
	{names: "cqlsh cypher-shell couchbase-cli cbbackupmgr rabbitmqadmin", options: flags("-p")},
	{names: "rabbitmqctl", positional: map[string]int{"add_user": 1, "change_password": 1, "authenticate_user": 1}},
	{names: "sqlcmd bcp osql tsql ipmitool", options: flags("-P")},
	{names: "mosquitto_pub mosquitto_sub", options: flags("-P")}, //nolint:misspell // the MQTT clients are spelled so
	{names: "sqlplus rman exp imp expdp impdp sqlldr", options: logins("/", operand)},
	{names: "etcdctl", options: logins(":", "--user")},
	{names: "influx", options: flags("-t")},
	{names: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", options: flags("-w")},
	{names: "snmpget snmpwalk snmpbulkwalk snmpset snmptrap", options: flags("-c", "-A", "-X")},

	{names: "docker podman nerdctl buildah skopeo oras helm az oc cf", subcommand: "login", options: flags("-p")},
	{names: "kubectl", subcommand: "create", options: logins("=", "--from-literal")},
	{names: "vault bao", options: flags("login", "unseal")},
	{names: "mc mcli", subcommand: "alias", positional: map[string]int{"set": 2}},
	{names: "rclone", positional: map[string]int{"obscure": 0}},

	{names: "zip unzip", options: flags("-P")},
	{names: "7z 7za 7zr 7zz rar unrar", options: append([]option{{flag: "-hp", attached: true}}, attachedP...)},
	{names: "openssl", options: flags("-k", "-K", "-hmac"), positional: map[string]int{"passwd": 0}},
	{names: "ssh-keygen", options: flags("-N", "-P")},
	{names: "htpasswd mosquitto_passwd", positional: map[string]int{"-b": 1}}, //nolint:misspell // as above
	{names: "useradd usermod", options: flags("-p")},
	{names: "swaks", options: flags("-ap")},
	{names: "sendemail sendEmail", options: flags("-xp")},
}

var programsByName = func() map[string]*program {
	byName := map[string]*program{}
	for i := range programs {
		for name := range strings.FieldsSeq(programs[i].names) {
			byName[name] = &programs[i]
		}
	}
	return byName
}()

// beforeData are the words after which a program's name is that of a user, a
// container or a folder: "sudo -u mysql mkdir -pv", "find /srv/mysql -print".
var beforeData = []string{"-u", "--user", "-user", "-g", "-name", "--name", "find"}

// programNamed returns the program that word may run, or nil.
func programNamed(previous, word string) *program {
	if slices.Contains(beforeData, previous) {
		return nil
	}
	base := word[strings.LastIndexAny(word, `/\`)+1:]
	return programsByName[strings.TrimSuffix(base, ".exe")]
}
