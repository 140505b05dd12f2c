package pace

import (
	"context"
	"time"
)

// Sleep reports whether the time passed before the context's end.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
