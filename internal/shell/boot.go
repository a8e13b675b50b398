package shell

import "sync"

var bootID = sync.OnceValue(readBootID)

// BootID identifies this boot of the machine. It is empty if the system will not say.
func BootID() string { return bootID() }
