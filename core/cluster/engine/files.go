package engine

import (
	"context"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
)

// A File is a job file as one node has it.
type File struct {
	Path string
	// Local keeps the file's jobs on this host, as befits a crontab. They run only
	// on nodes that have the file, and their groups are named "group@host".
	Local bool
	// Note is stored with the file, for the program that loads it.
	Note        string
	Definitions core.Definitions
}

// A StoredFile is a file as the cluster remembers it.
type StoredFile struct {
	File
	// Owner is the name of the node that loaded it or, if it was given none, of its host.
	Owner string
	// InUse says that a running node has it.
	InUse bool
}

// SetFiles says which files this node has. They replace those that it had
// before, also in an earlier process of the same name or, with no name, on the
// same host. The files of other nodes stay.
//
// The cluster's schedule is the union of all nodes' files. Where two define the
// same key they count as versions of one file, and the version that the cluster
// saw last applies. A version that no running node has had for a minute gives
// way to one that some node has. So during a rolling deploy, a job goes only
// once no node defines it or it is renamed, and an old node that restarts changes nothing.
func (n *Node) SetFiles(ctx context.Context, files []File) error {
	request := loadRequest{Owner: n.owner(), Address: n.rpc.address, Contents: contents{}}
	var queues []string
	for _, f := range files {
		v, content, err := newFileVersion(f, request.Owner, n.config.Host, n.config.Boot)
		if err != nil {
			return err
		}
		request.Versions = append(request.Versions, v)
		request.Contents[v.Content] = content
		if f.Local {
			queues = append(queues, v.source())
		}
	}
	if _, err := loadFiles(ctx, n.callIdempotent, request); err != nil {
		return err
	}
	n.mu.Lock()
	n.localQueues = queues
	n.mu.Unlock()
	n.publishProfile()
	return nil
}

func (n *Node) owner() string {
	if n.config.unnamed {
		return n.config.Host
	}
	return n.Name()
}

// OwnFiles returns the files that [Node.SetFiles] would replace.
func (n *Node) OwnFiles(ctx context.Context) ([]StoredFile, error) {
	return listFiles(ctx, n.callIdempotent, n.owner())
}

// Files lists the files of all nodes, without their definitions.
func (c *leaderClient) Files(ctx context.Context) ([]StoredFile, error) {
	return listFiles(ctx, c.callIdempotent, "")
}

// Forget removes the files of an owner that no running node has, with the jobs
// that only they define, and returns their paths. It is for a node that has
// gone for good.
func (c *leaderClient) Forget(ctx context.Context, owner string) ([]string, error) {
	return forgetFiles(ctx, c.callOnce, owner)
}

// The leader's side of those calls.
var (
	loadFiles   = defineFilesCall("load-files", (*fileRegistry).replace)
	listFiles   = defineFilesCall("list-files", (*fileRegistry).list)
	forgetFiles = defineFilesCall("forget-files", (*fileRegistry).forget)
)

// defineFilesCall defines a call that has the registry to itself, and knows which nodes are running.
func defineFilesCall[In, Out any](name string, do func(*fileRegistry, context.Context, In) (Out, error)) func(context.Context, wire.Caller, In) (Out, error) {
	return wire.Define(leaderMethods, name, func(l *leadership, ctx context.Context, in In) (none Out, _ error) {
		if err := l.refreshMembers(ctx); err != nil {
			return none, err
		}
		l.files.mu.Lock()
		defer l.files.mu.Unlock()
		return do(&l.files, ctx, in)
	})
}
