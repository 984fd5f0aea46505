"""Images, sequences, sites, class names and the simulator."""
