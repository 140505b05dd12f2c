package algebra

func mathScalars() []builtin {
	ofDouble := func(names, call, doc, example string) builtin {
		return builtin{names: names, forms: "DOUBLE > DOUBLE", usage: call, doc: doc, example: example}
	}
	const whole = "INT > INT, DOUBLE > DOUBLE"
	return []builtin{
		{names: "abs", forms: "INT > INT!, DOUBLE > DOUBLE, DURATION > DURATION",
			usage: "abs(x)", doc: "A number or duration without its sign.", example: "abs(-3.5)"},
		{names: "sign", forms: "DOUBLE > INT",
			usage: "sign(x)", doc: "-1, 0 or 1.", example: "sign(-3.5)"},
		{names: "round", forms: whole + ", INT INT > INT!, DOUBLE INT > DOUBLE",
			usage: "round(x [, digits])", doc: "Rounds, halves away from zero; negative digits round to tens, hundreds and so on.", example: "round(21.456, 1)"},
		{names: "floor", forms: whole, usage: "floor(x)", doc: "Rounds down.", example: "floor(-2.5)"},
		{names: "ceil, ceiling", forms: whole, usage: "ceil(x)", doc: "Rounds up.", example: "ceil(2.1)"},
		{names: "trunc", forms: whole, usage: "trunc(x)", doc: "Rounds towards zero.", example: "trunc(-2.7)"},
		ofDouble("sqrt", "sqrt(x)", "The square root, or NULL of a negative number.", "sqrt(2)"),
		ofDouble("cbrt", "cbrt(x)", "The cube root.", "cbrt(27)"),
		ofDouble("exp", "exp(x)", "e to the power x.", "exp(1)"),
		ofDouble("ln", "ln(x)", "The natural logarithm: minus infinity of zero, and NULL of a negative number.", "ln(10)"),
		ofDouble("log2", "log2(x)", "The logarithm to base 2.", "log2(1024)"),
		ofDouble("log10", "log10(x)", "The logarithm to base 10.", "log10(1000)"),
		{names: "log", forms: "DOUBLE > DOUBLE, DOUBLE DOUBLE > DOUBLE",
			usage: "log([base,] x)", doc: "The logarithm, by default to base 10.", example: "log(2, 8)"},
		{names: "pow, power", forms: "DOUBLE DOUBLE > DOUBLE",
			usage: "pow(x, y), x ^ y", doc: "x to the power y.", example: "pow(2, 10)"},
		{names: "pi", forms: "> DOUBLE", usage: "pi()", doc: "The ratio of a circle's circumference to its diameter.", example: "pi()"},
		ofDouble("degrees", "degrees(radians)", "An angle in degrees.", "degrees(pi())"),
		ofDouble("radians", "radians(degrees)", "An angle in radians.", "radians(180)"),
		ofDouble("sin", "sin(radians)", "The sine.", "sin(pi() / 2)"),
		ofDouble("cos", "cos(radians)", "The cosine.", "cos(0)"),
		ofDouble("tan", "tan(radians)", "The tangent.", "tan(1)"),
		ofDouble("cot", "cot(radians)", "The cotangent.", "cot(1)"),
		ofDouble("asin", "asin(x)", "The inverse sine, in radians.", "asin(1)"),
		ofDouble("acos", "acos(x)", "The inverse cosine, in radians.", "acos(0)"),
		ofDouble("atan", "atan(x)", "The inverse tangent, in radians.", "atan(1)"),
		ofDouble("sinh", "sinh(x)", "The hyperbolic sine.", "sinh(1)"),
		ofDouble("cosh", "cosh(x)", "The hyperbolic cosine.", "cosh(1)"),
		ofDouble("tanh", "tanh(x)", "The hyperbolic tangent.", "tanh(1)"),
		{names: "atan2", forms: "DOUBLE DOUBLE > DOUBLE",
			usage: "atan2(y, x)", doc: "The angle of the point (x, y), in radians.", example: "degrees(atan2(1, -1))"},
		{names: "isfinite", forms: "DOUBLE > BOOLEAN", usage: "isfinite(x)", doc: "Whether a number is not infinite.", example: "isfinite(1e308)"},
		{names: "isinf", forms: "DOUBLE > BOOLEAN", usage: "isinf(x)", doc: "Whether a number is infinite.", example: "isinf(1e308 * 10)"},
		{names: "distance_m", forms: "DOUBLE DOUBLE DOUBLE DOUBLE > DOUBLE",
			usage:   "distance_m(lat1, lon1, lat2, lon2)",
			doc:     "Metres between two points given in degrees, on a sphere of the Earth's mean radius; NULL for a latitude beyond a pole.",
			example: "distance_m(52.52, 13.405, 48.857, 2.352)"},
	}
}

func bitScalars() []builtin {
	const two = "INT INT > INT"
	return []builtin{
		{names: "bitand", forms: two, usage: "bitand(a, b)", doc: "The bits that are set in both.", example: "bitand(12, 10)"},
		{names: "bitor", forms: two, usage: "bitor(a, b)", doc: "The bits that are set in either.", example: "bitor(12, 10)"},
		{names: "xor, bitxor", forms: two, usage: "xor(a, b)", doc: "The bits that are set in just one.", example: "xor(12, 10)"},
		{names: "bitnot", forms: "INT > INT", usage: "bitnot(x)", doc: "All 64 bits turned over.", example: "bitnot(0)"},
		{names: "shift_left", forms: two + "!",
			usage: "shift_left(x, n)", doc: "x times 2 to the power n, which must not be negative.", example: "shift_left(1, 4)"},
		{names: "shift_right", forms: two,
			usage: "shift_right(x, n)", doc: "x without its lowest n bits, keeping its sign; 0 unless n is from 0 to 63.", example: "shift_right(256, 4)"},
		{names: "bit_count", forms: "INT > INT", usage: "bit_count(x)", doc: "How many bits are set.", example: "bit_count(7)"},
		{names: "bit_test", forms: "INT INT > BOOLEAN",
			usage: "bit_test(x, n)", doc: "Whether bit n is set, the lowest being 0; NULL if there is no such bit.", example: "bit_test(4, 2)"},
		{names: "bit_field", forms: "INT INT INT > INT",
			usage: "bit_field(x, first, count)", doc: "The number held in count bits from bit first upwards; NULL if there are no such bits.", example: "bit_field(180, 4, 4)"},
	}
}

func arrayScalars() []builtin {
	const summary = "DOUBLE[] > DOUBLE"
	return []builtin{
		{names: "list_sum", forms: summary, usage: "list_sum(array)", doc: "The sum of the elements, skipping NULL.", example: "list_sum([1, 2, 3])"},
		{names: "list_avg", forms: summary, usage: "list_avg(array)", doc: "The mean of the elements, skipping NULL.", example: "list_avg([1, 2, 3])"},
		{names: "list_min", forms: summary, usage: "list_min(array)", doc: "The smallest element.", example: "list_min([1, 2, 3])"},
		{names: "list_max", forms: summary, usage: "list_max(array)", doc: "The largest element.", example: "list_max([1, 2, 3])"},
		{names: "rms", forms: summary, usage: "rms(array)", doc: "The root mean square of the elements, skipping NULL.", example: "rms([3, -3, 3, -3])"},
		{names: "spectrum", forms: "DOUBLE[] > DOUBLE[]",
			usage:   "spectrum(array)",
			doc:     "One-sided amplitudes of n samples, untapered: element k + 1 is for k cycles in n samples, up to n / 2; NULL if a sample is.",
			example: "spectrum([1, 0, -1, 0])"},
	}
}
