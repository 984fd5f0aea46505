"""Images, sequences, labels, class names and the simulator."""
