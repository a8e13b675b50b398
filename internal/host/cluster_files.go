package host

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/cluster/engine"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// clusterFiles is the [Target] of a node's job files. It shows a [fileSet] this
// node's files and workers as if they were the whole state's, and leaves it to
// the cluster to merge them with those of other nodes.
type clusterFiles struct {
	*clusterNode
	own []engine.File // each one's Note is its record, in JSON
}

// previousFiles returns the files that this node had before. It leaves out those
// that another node on the same host is running, unless they are given to this one too.
func previousFiles(ctx context.Context, n *clusterNode, given []FileSpec) (*clusterFiles, error) {
	stored, err := n.OwnFiles(ctx)
	c := &clusterFiles{clusterNode: n}
	for _, f := range stored {
		if !f.InUse || slices.ContainsFunc(given, func(spec FileSpec) bool { return spec.Path == f.Path }) {
			c.own = append(c.own, f.File)
		}
	}
	return c, err
}

func (c *clusterFiles) note() string {
	records := make([]json.RawMessage, len(c.own))
	for i, f := range c.own {
		records[i] = json.RawMessage(f.Note)
	}
	note, _ := json.Marshal(records) // if a record is damaged, the node starts with no files
	return string(note)
}

func (c *clusterFiles) Export(context.Context) (all core.Definitions, _ error) {
	files := make([]*jobfile.File, len(c.own))
	for i, f := range c.own {
		files[i] = &jobfile.File{Definitions: f.Definitions}
	}
	return Merge(files), nil
}

func (c *clusterFiles) Apply(ctx context.Context, change core.Change) error {
	records, err := parseRecords(change.Notes[filesNote])
	if err != nil {
		return err
	}
	contents := splitByFile(change.Definitions, change.Files)
	for i := range c.own {
		f := &c.own[i]
		if contents[f.Path] == nil {
			contents[f.Path] = &f.Definitions
		}
	}
	var next []engine.File
	for _, r := range records {
		if content, ok := contents[r.Path]; ok {
			next = append(next, r.inCluster(content))
		}
	}
	if err := c.SetFiles(ctx, next); err != nil {
		return err
	}
	c.own = next
	return nil
}

func (c *clusterFiles) Resize(ctx context.Context, workers int) error {
	return c.SetWorkers(ctx, workers)
}
