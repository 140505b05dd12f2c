package cluster

import (
	"errors"
	"strings"
	"testing"
)

func TestAddressesOfNATS(t *testing.T) {
	if got := hostsOf("localhost:4222, 127.0.0.1:1,tls://me:secret@localhost"); got != "localhost:4222, 127.0.0.1:1, localhost" {
		t.Errorf("got the hosts %q", got)
	}
	if _, err := dial(Access{URL: "http://localhost:8080"}, "w"); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "--cluster") {
		t.Errorf("got the error %v", err)
	}
}
