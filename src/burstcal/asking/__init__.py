"""What to ask next: at random, aimed, or as an audit."""
