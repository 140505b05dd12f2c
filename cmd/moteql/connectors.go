package main

// Each connector registers itself.
import (
	_ "github.com/moteql/moteql/adapters/email"
	_ "github.com/moteql/moteql/adapters/file"
	_ "github.com/moteql/moteql/adapters/host"
	_ "github.com/moteql/moteql/adapters/http"
	_ "github.com/moteql/moteql/adapters/mqtt"
	_ "github.com/moteql/moteql/adapters/nats"
	_ "github.com/moteql/moteql/adapters/serial"
	_ "github.com/moteql/moteql/adapters/simulated"
	_ "github.com/moteql/moteql/adapters/sql"
	_ "github.com/moteql/moteql/adapters/tail"
	_ "github.com/moteql/moteql/adapters/udp"
)
