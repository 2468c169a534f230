"""Reading and writing files, as plain words and arrays."""
