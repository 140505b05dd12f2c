package literal

// sameDay reads ISO timestamps that differ from a known one only in their time
// of day, as nearly all rows of a log differ from the row before.
type sameDay struct {
	known bool
	date  [2]uint64 // "YYYY-MM-DD" and the T or space
	// The zone is the last zoneLength bytes: those of the last word under zoneMask.
	zoneLength     int
	zone, zoneMask uint64
	midnight       int64
}

const (
	clockAt  = len("2006-01-02T")
	clockEnd = len("2006-01-02T15:04:05")
)

// learn takes a valid timestamp with no change of offset on its day.
func (d *sameDay) learn(b []byte, zoneLength int, midnight int64) {
	mask := ^(^uint64(0) >> (8 * zoneLength))
	*d = sameDay{true, [2]uint64{word(b, 0), word(b, clockAt-8)}, zoneLength, word(b, len(b)-8) & mask, mask, midnight}
}

func (d *sameDay) parse(b []byte) (int64, bool) {
	end := len(b) - d.zoneLength
	if end < clockEnd || len(b) < clockEnd || !d.known {
		return 0, false
	}
	// Adding the distance from each byte's limit to 0x7F shows any excess in the high bits.
	clock := word(b, clockAt) ^ 0x30303A30303A3030 // "00:00:00"
	wrong := (clock|(clock+0x767A7F767A7F767D))&highs | (word(b, 0) ^ d.date[0]) | (word(b, clockAt-8) ^ d.date[1]) | (word(b, len(b)-8)&d.zoneMask ^ d.zone)
	pairs := clock*10 + clock>>8
	hours := pairs & 0xFF
	ns := d.midnight + int64(hours*3600+(pairs>>24&0xFF)*60+(pairs>>48&0xFF))*second
	if end > clockEnd {
		digits := uint(end - clockEnd - 1)
		if digits == 9 && isDigit(b[end-1]) {
			ns, end, digits = ns+int64(b[end-1]-'0'), end-1, 8
		}
		if digits-1 > 7 || b[clockEnd] != '.' {
			return 0, false
		}
		fraction := (word(b, end-8) ^ Zeros) >> ((64 - 8*digits) & 63)
		wrong |= NonDigits(fraction)
		ns += 10 * EightDigits(fraction)
	}
	return ns, wrong == 0 && hours < 24
}
