package prompt

// keepRunningInBackground has nothing to do: Windows stops no job for reading.
func keepRunningInBackground() {}
