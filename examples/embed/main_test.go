package main

func Example() {
	main()
	// Output:
	// 12:02 vaccines is too warm: 47 °F
	// 12:03 vaccines is too warm: 52 °F
}
