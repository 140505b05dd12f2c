// Package judge holds the tests that judge the engine from outside, by the
// language's definition and not by the engine's code. It has three judges:
//
//   - TestRandomQueries compares the engine with a brute-force evaluator, which
//     recomputes every window from scratch at every firing (model_*_test.go),
//     over random queries, data and settings (random_*_test.go).
//   - TestAgainstDuckDB compares generated plain SQL with DuckDB (duckdb_*_test.go).
//   - TestGoldens runs the scripts in the repository's testdata folder.
//
// The flags -seed and -cases choose what the first two generate, and
// MOTEQL_TEST_ALL=1 makes them generate more. The flag -rewrite updates the scripts.
package judge
