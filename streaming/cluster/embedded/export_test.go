package embedded

import "github.com/nats-io/nats-server/v2/server"

var ServerOptions = serverOptions

func (n *NATS) Server() *server.Server { return n.server }
