package main

import "os"

// The program runs twice in an empty folder, and the second run finds the first one's beacon.
func Example() {
	start, err := os.Getwd()
	check(err)
	dir, err := os.MkdirTemp("", "beacon")
	check(err)
	check(os.Chdir(dir))

	main()
	main()

	check(os.Chdir(start))
	check(os.RemoveAll(dir))
	// Output:
	// built block 1
	// the guest sees 1
	// built block 2
	// the guest sees 2
	// built block 3
	// the guest sees 3
	// built block 4
	// the guest sees 4
}
