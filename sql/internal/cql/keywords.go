package cql

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/token"
)

const (
	// reservedWords need quotes to be names, except after a dot or AS and in lists of columns.
	reservedWords = `ALL AND AS BETWEEN CASE DISTINCT ELSE FALSE FROM HAVING ILIKE IN IS JOIN LIKE NOT NULL ON OR
		SELECT THEN TRUE UNION USING WHEN WHERE WITH`
	// clauseWords are names where a name is due, and keywords after a whole expression or FROM item.
	clauseWords = `CROSS DIV GROUP INNER LEFT LIMIT NATURAL OFFSET ORDER OUTER OVER QUALIFY RIGHT WINDOW`
	// foreignWords begin clauses of other dialects, which must not pass for aliases.
	foreignWords = `ANTI ASOF EXCEPT FETCH FULL INTERSECT INTO LATERAL POSITIONAL SEMI TABLESAMPLE`
	otherWords   = `ANALYZE AQL ASC BOTH BY CAST COPY CREATE CURRENT DATE DAY DESC DESCRIBE DROP DSTREAM END EXISTS EXPLAIN EXTRACT FILL
		FILTER FIRST FOLLOWING FOR HOUR IF IGNORE INSERT INTO ISTREAM LAST LEADING LINEAR MILLISECOND MINUTE MONTH NOW NULLS
		PARTITION PRECEDING PREVIOUS RANGE REPLACE RESPECT ROW ROWS RSTREAM SECOND SESSION SET SHOW SLIDE STREAM STREAMS
		TABLE TABLES TO TRAILING TRY_CAST TUMBLING UNBOUNDED UNNEST VALUES VIEW VIEWS WEEK YEAR
		DELAY EXPORT LINK LINKS NODE NODES PLACEMENT SIMULATE TYPE TYPES
		OF RETURNS TRANSFORMER TRANSFORMERS
		ADD ALTER BACKUP BEGINNING CHECKPOINT COLUMN DELETE KEY PRIMARY QUERIES QUERY REBALANCE REFRESH RESET SINK START STOP SUBSCRIBE UPDATE`
)

var (
	reserved   = wordSet(reservedWords)
	notAliases = wordSet(clauseWords + " " + foreignWords)

	// clauses are those of a query, in their order.
	clauses = []string{"FROM", "WHERE", "GROUP", "FILL", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "OFFSET"}
	// followers can stand after a whole expression or FROM item.
	followers = slices.Concat(clauses, strings.Fields("UNION JOIN LEFT RIGHT INNER CROSS USING AND BETWEEN LIKE OVER FILTER DESC NULLS"))
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Keywords lists the words of the language, in upper case and sorted.
func Keywords() []string {
	words := strings.Fields(reservedWords + " " + clauseWords + " " + otherWords)
	for _, name := range batch.TypeNames() {
		words = append(words, strings.TrimSuffix(name, "[]"))
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// QuoteName returns a name as it can be written wherever a name is due, in quotes only if it needs them.
func QuoteName(name string) string {
	if token.IsWord(name) && !reserved[strings.ToUpper(name)] {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
