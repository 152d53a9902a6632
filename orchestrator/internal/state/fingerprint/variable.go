package fingerprint

// OfVariable returns the hash that Each gives a variable of the user's with this value, if that names no file.
func OfVariable(value any) string {
	const length = 12
	hash := Of(value, map[string]string{})
	return hash[:min(length, len(hash))]
}
