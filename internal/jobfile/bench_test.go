package jobfile_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// A shape is a file of any size. Its entry takes a number, a minute and an hour.
type shape struct{ name, path, head, entry, tail string }

var shapes = []shape{
	{name: "toml", path: "jobs.toml", entry: "[[job]]\nname = \"task-%[1]d\"\ngroup = \"etl\"\nrun = \"/opt/task %[1]d\"\ncron = \"%d %d * * *\"\ntimeout = \"30m\"\n\n"},
	{name: "crontab", path: "jobs", head: "PATH=/usr/bin\n", entry: "%[2]d %[3]d * * * /opt/task-%[1]d --all\n"},
	{name: "crontab-one-program", path: "jobs", entry: "%[2]d %[3]d * * * curl https://example.com/%[1]d\n"},
	{
		name: "xml", path: "jobs.xml", head: "<job-scheduling-data><schedule>\n", tail: "</schedule></job-scheduling-data>",
		entry: "<job><name>task-%[1]d</name><job-class>com.acme.ReportJob</job-class></job>\n" +
			"<trigger><cron><name>task-%[1]d</name><job-name>task-%[1]d</job-name><cron-expression>0 %d %d * * ?</cron-expression></cron></trigger>\n",
	},
}

// eachSize runs a benchmark on every shape, small and large.
func eachSize(b *testing.B, prepare func(f *jobfile.File, text []byte) (measured func() error)) {
	for _, s := range shapes {
		for _, jobs := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", s.name, jobs), func(b *testing.B) {
				text := []byte(s.head)
				for i := range jobs {
					text = fmt.Appendf(text, s.entry, i, i%60, i/60%24)
				}
				text = append(text, s.tail...)
				f, err := jobfile.Parse(s.path, text, mapped)
				if err != nil {
					b.Fatal(err)
				}
				measured := prepare(f, text)
				b.ReportAllocs()
				for b.Loop() {
					if err := measured(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func parser(path string, text []byte, opts jobfile.Options) func() error {
	return func() error {
		_, err := jobfile.Parse(path, text, opts)
		return err
	}
}

func BenchmarkParse(b *testing.B) {
	eachSize(b, func(f *jobfile.File, text []byte) func() error { return parser(f.Path, text, mapped) })
}

func BenchmarkReload(b *testing.B) {
	eachSize(b, func(f *jobfile.File, text []byte) func() error {
		opts := mapped
		opts.Previous = &f.Definitions
		return parser(f.Path, text, opts)
	})
}

func BenchmarkWrite(b *testing.B) {
	eachSize(b, func(f *jobfile.File, _ []byte) func() error {
		return func() error { return jobfile.Write(io.Discard, f.Definitions, nil) }
	})
}
