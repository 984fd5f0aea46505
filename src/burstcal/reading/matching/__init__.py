"""Finding the sequences and the classes that the rows of a label file speak of."""
