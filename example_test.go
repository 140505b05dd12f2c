package moteql_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/moteql/moteql"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	db, err := moteql.Open("")
	must(err)
	defer func() { must(db.Close()) }()

	_, err = db.Exec(ctx, "CREATE STREAM fridge (ts TIMESTAMP, temp DOUBLE)")
	must(err)
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	must(db.AppendRows(ctx, "fridge",
		[]any{noon, 4.0},
		[]any{noon.Add(30 * time.Second), 5.0},
		[]any{noon.Add(70 * time.Second), 9.5}))

	rows, err := db.Query(ctx, "SELECT avg(temp) FROM fridge [TUMBLING 1 MINUTE]")
	must(err)
	for rows.Next() {
		for _, mean := range rows.RecordBatch().Column(0).(*array.Float64).Float64Values() {
			fmt.Println(mean)
		}
	}
	must(rows.Err())
	// Output:
	// 4.5
	// 9.5
}

func Example_databaseSQL() {
	db, err := sql.Open("moteql", "")
	must(err)
	defer func() { must(db.Close()) }()

	var mote int
	var peak float64
	must(db.QueryRow(`SELECT mote_id, temperature FROM 'examples/heat/data.csv'
		WHERE indoor = ? ORDER BY temperature DESC LIMIT 1`, 0).Scan(&mote, &peak))
	fmt.Println(mote, peak)
	// Output: 4 37.25
}

func ExampleRegisterScalar() {
	db, err := moteql.Open("")
	must(err)
	defer func() { must(db.Close()) }()

	must(moteql.RegisterScalar(db, "dew_point", func(air struct{ Temp, Humidity float64 }) (float64, error) {
		g := math.Log(air.Humidity/100) + 17.62*air.Temp/(243.12+air.Temp)
		return 243.12 * g / (17.62 - g), nil
	}))

	pool := sql.OpenDB(db.Connector())
	defer func() { must(pool.Close()) }()
	var dew float64
	must(pool.QueryRow("SELECT round(dew_point(20, 50), 1)").Scan(&dew))
	fmt.Println(dew)
	// Output: 9.3
}

func ExampleRegisterAggregate() {
	db, err := moteql.Open("")
	must(err)
	defer func() { must(db.Close()) }()

	// Sound levels in decibels are averaged by their power.
	type sound struct{ Power, N float64 }
	must(moteql.RegisterAggregate(db, "leq",
		func(s sound, dB float64) sound { return sound{s.Power + math.Pow(10, dB/10), s.N + 1} },
		func(a, b sound) sound { return sound{a.Power + b.Power, a.N + b.N} },
		func(s sound) (float64, error) { return 10 * math.Log10(s.Power/s.N), nil }))

	rows, err := db.Query(context.Background(), `
		CREATE TABLE noise (level DOUBLE);
		INSERT INTO noise VALUES (40), (80), (NULL);
		SELECT round(leq(level)) FROM noise`)
	must(err)
	for rows.Next() {
		fmt.Println(rows.RecordBatch().Column(0))
	}
	must(rows.Err())
	// Output: [77]
}
