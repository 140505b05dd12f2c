package meter

func (r *reader) signature() {
	if r.byte() != functionType {
		r.fail("it has a type that is not of WebAssembly 2.0")
	}
	r.each(func(int) { r.valueType() })
	r.each(func(int) { r.valueType() })
}

func (r *reader) importedFunction() {
	if from, name := r.bytes(), r.bytes(); r.byte() != functionKind {
		r.fail("it imports %.80q from %.80q, and a transformer is given only functions", name, from)
	}
	r.number()
}

func (r *reader) limits() (least uint32) {
	flags, least := r.byte(), r.number()
	if flags == 1 {
		r.number()
	} else if flags != 0 {
		r.fail("it has a shared or 64-bit memory or table")
	}
	return least
}

func (r *reader) tables() {
	var entries uint64
	r.each(func(int) {
		r.valueType()
		if entries += 1 + uint64(r.limits()); entries > maxTableEntries {
			r.fail("its tables have more than %d entries", maxTableEntries)
		}
	})
}

func (r *reader) elements() {
	const passive, explicit, expressions = 1, 2, 4
	flags := r.number()
	if flags&(passive|explicit) == explicit {
		r.number()
	}
	if flags&passive == 0 {
		r.constant()
	}
	if flags&(passive|explicit) != 0 && flags&expressions != 0 {
		r.valueType()
	} else if flags&(passive|explicit) != 0 {
		r.byte()
	}
	r.each(func(int) {
		if flags&expressions != 0 {
			r.constant()
		} else {
			r.number()
		}
	})
}

func (r *reader) data() {
	const passive, explicit = 1, 2
	flags := r.number()
	if flags == explicit {
		r.number()
	}
	if flags != passive {
		r.constant()
	}
	r.bytes()
}
