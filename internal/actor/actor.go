// Package actor says who asks a scheduler for a change, and why.
package actor

import (
	"context"
	"os"
	"os/user"
	"strconv"
	"sync"
)

// An Actor is who makes a change.
type Actor struct {
	User, Reason string
	// Outside is set if the change comes from another process.
	Outside bool
}

type key struct{}

// With returns a context that carries a.
func With(ctx context.Context, a Actor) context.Context { return context.WithValue(ctx, key{}, a) }

// Of returns the actor that ctx carries, or else this process's user.
func Of(ctx context.Context) Actor {
	if a, ok := ctx.Value(key{}).(Actor); ok {
		return a
	}
	return Actor{User: self()}
}

var self = sync.OnceValue(func() string { return UserName(os.Getuid()) })

// UserName returns the name of the user with that ID, or the ID if it has none.
func UserName(uid int) string {
	id := strconv.Itoa(uid)
	lookUp := func() (*user.User, error) { return user.LookupId(id) }
	if uid < 0 { // Windows has no such IDs
		lookUp = user.Current
	}
	u, err := lookUp()
	if err != nil {
		return id
	}
	return u.Username
}
