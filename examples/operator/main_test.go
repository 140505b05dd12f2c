package main

func Example() {
	main()
	// Output:
	// Piped vaccines 2.5
	// Piped vaccines 3
	// Graphed vaccines 2.5
	// Graphed vaccines 3
	// Selected vaccines 2.5
	// Selected vaccines 3
}
